import csv
import io

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from engine import RunConfig, preset
from engine.runs.run import CURVE
from engine.training.presets import PRESETS
from engine.training.progress import Progress
from pages.components.figures import curves, images
from pages.components.state.address import from_query, to_query
from pages.components.text import JOINER, csv_bytes, plain

changes = st.fixed_dictionaries(
    {},
    optional={
        "dataset": st.text(min_size=1),
        "layers": st.sampled_from(["", "conv 3 stride=2 padding=same, dropout 0.5"]),
        "learning_rate": st.floats(1e-9, 10),
        "train_images": st.integers(0, 100),
        "pen_styles": st.sampled_from([0, 20_000]),
        "flip": st.booleans(),
        "seed": st.integers(0, 2**32 - 1),
        "rate_changes": st.lists(st.tuples(st.integers(0, 99), st.floats(1e-9, 1)), max_size=2),
    },
)


@given(st.sampled_from(PRESETS), changes)
def test_settings_survive_the_url(name, changed):
    config = preset(name, **changed)
    assert from_query(to_query(config)) == (config, [])


@given(st.sampled_from(list(RunConfig.model_fields)), st.text())
def test_a_bad_value_in_a_link_is_reported_and_the_rest_are_kept(name, value):
    config, faults = from_query({name: value, "patience": "7"})
    assert config.patience == 7
    label = RunConfig.model_fields[name].title or name
    assert len(faults) <= 1 and all(label.lower() in fault.lower() for fault in faults)


def test_csv_text_is_never_a_formula():
    text = csv_bytes([{"=name": "=1+1", "number": -2, "other": "数,字"}]).decode("utf-8-sig")
    assert list(csv.reader(io.StringIO(text))) == [
        ["'=name", "number", "other"],
        ["'=1+1", "-2", "数,字"],
    ]


def test_names_stay_text_in_html():
    name = '"><img src=x>'
    assert name not in images.gallery([np.zeros((2, 2), np.uint8)], [name])


def test_the_diverging_scale_is_centred_on_zero():
    low, zero, high = images.diverging(np.array([-3.0, 0, 1])).tolist()
    assert zero == [138, 147, 160, 31] and low[2] > low[0] and high[0] > high[2]


def test_a_long_curve_is_thinned_but_keeps_its_best_epoch():
    curve = np.ones(5000, CURVE)
    curve["step"] = curve["epoch"] = np.arange(5000)
    figure = curves.training_curves(curve, RunConfig(), Progress(best_step=1234), "")
    training, _, _, best = figure["data"][:4]
    assert len(training["x"]) <= curves.MOST_POINTS + 1 and training["x"][-1] == 4999
    assert best["x"] == [1234]


def test_the_validation_sample_and_the_whole_set_are_separate_lines():
    curve = np.zeros(6, CURVE)
    curve["epoch"], curve["whole"] = np.arange(6) / 2, np.arange(6) % 2
    lines = curves.training_curves(curve, RunConfig(), Progress(), "")["data"]
    epochs = {line["name"]: line["x"] for line in lines}
    assert (epochs["Validation sample"], epochs["Validation"]) == ([0, 1, 2], [0.5, 1.5, 2.5])


def test_a_name_can_be_copied_from_the_page_but_makes_no_arrow():
    assert JOINER not in plain("linear-1") and plain("a -> b -- c").count(JOINER) == 2
