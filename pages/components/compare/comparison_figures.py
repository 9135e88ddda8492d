"""Tables and figures that compare runs."""

from typing import Any

import numpy as np

from engine.runs.comparison import Summary, differences, mean_and_deviation
from engine.runs.store import list_runs
from engine.sweeps.space import TITLES
from engine.sweeps.sweep import Trial

from ..figures.colours import GREY, SERIES
from ..text import chart_text, plain

BEST = "★"
COSTS = ("Parameters", "Training time")
CHANGES = {"rate_changes": "Rate changes (step, α)", "cycles": "Added (after epoch, epochs)"}


def in_percent(share: float | None) -> float | None:
    return None if share is None else round(100 * share, 4)


def run_row(each: Summary, best: bool = False) -> dict[str, Any]:
    config, state = each.record.config, each.state
    return {
        "Name": each.name,
        "Best": BEST if best else "",
        "Status": Trial(each.run, config, state).status,
        "Validation": in_percent(state.val_accuracy),
        "Test": in_percent(state.test_accuracy),
        "Epochs done": state.epoch,
        "Parameters": each.parameters,
        "Seconds": state.train_seconds,
        "Dataset": config.dataset,
        "Learning rate": config.learning_rate,
        "Batch": config.batch_size,
        "Made": f"{each.record.created.astimezone():%Y-%m-%d %H:%M}",
    }


def result_record(each: Summary) -> dict[str, Any]:
    """For CSV: results and every setting."""
    shown = {"status", "epoch", "val_accuracy", "val_jce", "test_accuracy", "train_seconds"}
    about = {"run": each.run.id, "name": each.name, "parameters": each.parameters}
    return about | each.state.model_dump(include=shown) | each.record.config.model_dump(mode="json")


def group_labels(groups: list[list[Summary]]) -> dict[str, list[Summary]]:
    labelled: dict[str, list[Summary]] = {}
    for group in groups:
        name = (
            group[0].name
            if len(group[0].name) <= 40
            else f"{group[0].name[:25]}…{group[0].name[-14:]}"
        )
        label = f"{name} ({len(group)} seeds)" if len(group) > 1 else name
        labelled[f"{label} ({group[0].run.id})" if label in labelled else label] = group
    return labelled


def difference_rows(groups: dict[str, list[Summary]]) -> list[dict[str, str]]:
    """In Markdown. Repeats show as mean ± standard deviation.

    The settings share one cell, which wraps: columns of their own would run off the page.
    """
    differing = differences([group[0].record.config for group in groups.values()])
    if "start_from" in differing:
        names = {run.id: run.name for run in list_runs()}
        differing["start_from"] = [names.get(each, each) for each in differing["start_from"]]
    means = [(mean_and_deviation(group, "val_accuracy") or (-1,))[0] for group in groups.values()]
    rows = []
    for index, (label, group) in enumerate(groups.items()):
        best = len(groups) > 1 and means[index] == max(means) >= 0
        row = {"Run": f"**{plain(label)}** :orange-badge[{BEST} best]" if best else plain(label)}
        row |= {"Validation": _score(group, "val_accuracy"), "Test": _score(group, "test_accuracy")}
        settings = [
            f":gray[{CHANGES.get(name, TITLES[name])}] "
            + ("several" if name == "seed" and len(group) > 1 else plain(_text(values[index])))
            for name, values in differing.items()
        ]
        rows.append(row | ({"Settings that differ": " · ".join(settings)} if settings else {}))
    return rows


def _score(group: list[Summary], score: str) -> str:
    mean, deviation = mean_and_deviation(group, score) or (None, None)
    spread = "" if deviation is None else f"\u00a0±\u00a0{100 * deviation:.2f}"
    return "–" if mean is None else f"{mean:.2%}{spread}"


def _text(value: object) -> str:
    if isinstance(value, tuple):
        return ", ".join(map(str, value)) or "–"
    return f"{value:g}" if isinstance(value, float) else str(value) or "–"


def cost_figure(groups: list[list[Summary]], runs: list[Summary], cost: str) -> dict[str, Any]:
    """Validation accuracy against cost. The other `runs` are grey."""
    shown = {each.run for group in groups for each in group}
    others = [each for each in runs if each.run not in shown]
    markers = [{"color": GREY, "size": 6, "opacity": 0.5}]
    markers += [
        {"color": SERIES[n % len(SERIES)], "size": 11, "symbol": n % 6} for n in range(len(groups))
    ]
    traces = []
    xs: list[float] = []
    ys: list[float] = []
    for group, marker in zip([others, *groups], markers, strict=True):
        scored = [each for each in group if each.state.val_accuracy is not None]
        scored = [each for each in scored if each.parameters or cost != COSTS[0]]
        x = [e.parameters or 0 if cost == COSTS[0] else e.state.train_seconds for e in scored]
        y, names = [e.state.val_accuracy or 0 for e in scored], [chart_text(e.name) for e in scored]
        hover = {"text": names, "hovertemplate": "%{text}<br>%{y:.2%}, %{x:,.4~r}<extra></extra>"}
        traces.append(
            {"type": "scatter", "mode": "markers", "x": x, "y": y, "marker": marker, **hover}
        )
        xs, ys = xs + x, ys + y
    wide = bool(xs) and np.max(xs) > 20 * np.min(xs)
    x_axis = {"type": "log", "dtick": 1} if wide else {"rangemode": "tozero"}
    alike = {"range": [ys[0] - 0.02, ys[0] + 0.02]} if len(set(ys)) == 1 else {}
    title = "Parameters" if cost == COSTS[0] else "Seconds of training"
    layout = {
        "uirevision": cost,
        "showlegend": False,
        "xaxis": {
            "title": {"text": title},
            "tickformat": "~s" if cost == COSTS[0] else "~g",
            **x_axis,
        },
        "yaxis": {
            "title": {"text": "Validation accuracy"},
            "tickformat": ".4~%",
            "maxallowed": 1.002,
            **alike,
        },
    }
    return {"data": traces, "layout": layout}
