"""Chapter 7: overfitting, and three remedies."""

from collections.abc import Sequence
from typing import Any

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from engine.lessons import generalisation as lesson
from engine.nn.dropout import Dropout
from engine.nn.loss import score
from engine.nn.training import UpdateRule, train
from engine.training.model import Model

from ...figures.plane import plane
from ...state.choices import kept
from ..screen import explain, halves


def overfitting() -> None:
    to_do = "Train for longer, and watch both accuracies."
    _, model, right = _fit(to_do, "Steps of training", "steps", lesson.STEPS)
    with right:
        explain(
            "These points are noisy: some lie among the other colour by chance. A large network, "
            "trained for long, bends round every one. That is *overfitting*.\n\nTo notice it, we "
            "keep some points out of training, for *validation* (the hollow ones). Only they "
            "show how it does on points that it has never seen, which is called *generalising*.",
            r"\text{accuracy} = \text{right answers} / \text{points}",
            lesson.worked_accuracy(model), score, since="surprise =",
        )  # fmt: skip


def l2() -> None:
    to_do = "Raise λ until the boundary is smooth. Then go too far."
    _, model, right = _fit(to_do, "L2 strength λ", "l2", lesson.PENALTIES)
    with right:
        explain(
            "Sharp bends need large weights. *L2* adds a penalty to JCE: $\\lambda$ times the sum "
            "of all the squared weights. Its slope, $2\\lambda W$, pulls each weight towards 0. A "
            "bend must now help many points to be worth its cost. Too much, and none is.",
            r"\text{penalty} = \lambda \cdot \textstyle\sum W^2",
            [lesson.worked_penalty(model), *lesson.worked_accuracy(model)], UpdateRule.apply,
        )  # fmt: skip


def dropout() -> None:
    to_do = "Switch more units off during training."
    rate, model, right = _fit(to_do, "Dropout rate", "dropout", lesson.DROPOUTS)
    with right:
        explain(
            "*Dropout* sets a random share of the units to 0, afresh at every step. No unit can "
            "rely on another, so it is harder to learn one point by heart. The rest are scaled up "
            "to keep the same average. In prediction, all are on.",
            r"y = 0 \quad \text{or} \quad y = x / (1 - \text{rate})",
            [lesson.worked_dropout(rate), *lesson.worked_accuracy(model)],
            Dropout.forward, part="forward",
        )  # fmt: skip


def augmentation() -> None:
    to_do = "Shake the training points a little. Then too much."
    shake, model, right = _fit(to_do, "Shake", "shake", lesson.SHAKES)
    with right:
        explain(
            "The best cure is more examples. *Augmentation* makes them from those you have: at "
            "every step each is changed a little, and keeps its class. Here points are moved; "
            "pictures are shifted and turned. The training loop just gets new batches.",
            r"x \leftarrow x + \text{shake} \cdot \text{a random number}",
            [lesson.worked_shake(shake), *lesson.worked_accuracy(model)], train, since="for t,",
        )  # fmt: skip


def _fit(
    to_do: str, label: str, setting: str, options: Sequence[float]
) -> tuple[float, Model, DeltaGenerator]:
    """Draws the left half. Gives the setting's value, the network fitted with it, and the right."""
    left, right = halves(to_do)
    with left:
        choice = f"learn.fit-{setting}"
        value: Any = kept(st.select_slider, label, choice, options[0], options=options)
        model = lesson.fitted(**{setting: value})
        plane("fitted", model, lesson.few_points(), height=380)
    return value, model, right
