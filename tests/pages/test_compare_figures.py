import csv
import io
import json

import numpy as np
import pytest
from PIL import Image

from engine.runs.comparison import differences, summarise, with_repeats
from engine.runs.run import CURVE
from engine.runs.store import create_run
from engine.runs.worker import train
from engine.training.presets import preset
from pages.components.compare.comparison_figures import difference_rows, group_labels
from pages.components.compare.run_files import metrics_csv, weights_png
from pages.components.figures.overlay import overlay
from pages.components.text import plain


def curve(epochs, accuracies):
    points = np.zeros(len(epochs), CURVE)
    points["epoch"], points["val_accuracy"] = epochs, accuracies
    return points


def test_repeats_are_drawn_as_their_mean_from_worst_to_best():
    repeats = [curve([0, 1, 2], [0.1, 0.5, 0.9]), curve([0, 2, 4], [0.3, 0.7, 1.0])]
    worst, best, mean = overlay({"<b>": repeats})["data"]
    assert (mean["name"], mean["x"], mean["y"]) == ("&lt;b&gt;", [0, 1, 2], [0.2, 0.5, 0.8])
    assert (worst["y"], best["y"]) == ([0.1, 0.5, 0.7], [0.3, 0.5, 0.9])


def test_long_empty_and_unscored_curves_stay_small_and_valid():
    long = curve(np.arange(5000), np.linspace(0, 1, 5000))
    figure = overlay({"long": long, "empty": long[:0], "unscored": curve([0], [np.nan])})
    assert [len(trace["y"]) for trace in figure["data"]] == [300, 0, 0]
    json.dumps(figure, allow_nan=False)


def test_seeds_are_averaged_but_copies_of_one_seed_are_not():
    base = preset("linear", epochs=1, train_images=500)
    configs = {"a": base, "copy": base, "b": base.replace(seed=1), "l2": base.replace(l2=0.1)}
    scores = {name: train(create_run(c, name)).val_accuracy for name, c in configs.items()}
    runs = summarise()[0][::-1]
    rows = difference_rows(group_labels(with_repeats(runs, runs)))
    best = [" :orange-badge[★ best]" in row["Run"] for row in rows]
    assert best == [scores["b"] > scores["a"], False, scores["b"] < scores["a"]]
    assert "2 seeds" in rows[0]["Run"] and rows[1]["Run"] == "l2"
    assert rows[1]["Settings that differ"] == ":gray[L2 regularisation] 0\\.1"
    pair = [scores["a"], scores["b"]]
    spread = f"{100 * np.std(pair, ddof=1):.2f}"
    assert rows[0]["Validation"].split() == [f"{np.mean(pair):.2%}", "±", spread]
    assert [[each.name for each in group] for group in with_repeats(runs[2:3], runs[2:3])] == [
        ["b"]
    ]


def test_a_line_joins_only_points_of_one_kind():
    points = curve([0, 0.5, 1, 1.5, 2], [0.1, 0.6, 0.9, 0.7, 0.95])
    points["whole"] = [0, 0, 1, 0, 1]
    line, dots = overlay({"a": points})["data"]
    assert (line["y"], dots["y"], dots["mode"]) == ([0.1, 0.6, 0.7], [0.9, 0.95], "markers")


def test_an_extended_run_differs_by_all_its_epochs():
    base = preset("linear", epochs=2)
    assert differences([base, base.replace(cycles=[(2, 2)])])["epochs"] == [2, 4]


def test_the_run_that_one_started_from_goes_by_its_name(trained):
    source = trained("mlp", epochs=1)
    create_run(source.config.replace(start_from=source.id), "copy")
    rows = difference_rows({each.name: [each] for each in summarise()[0]})
    assert rows[0]["Settings that differ"].endswith(plain(source.name))


def test_metrics_and_weights_as_files(trained):
    run = trained("linear", epochs=1)
    rows = list(csv.DictReader(io.StringIO(metrics_csv(run).decode("utf-8-sig"))))
    assert (rows[0]["step"], rows[0]["train_jce"]) == ("0", "")
    assert float(rows[-1]["val_accuracy"]) == pytest.approx(run.state().val_accuracy)
    width, height = Image.open(io.BytesIO(weights_png(run.model()))).size
    assert (width, height) == (8 * (5 * 29 - 1), 8 * (2 * 29 - 1))  # ten 28×28 templates
