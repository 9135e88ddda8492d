"""Marking an exercise: a student's layer beside the definition, array by array."""

import inspect
from collections.abc import Iterator
from dataclasses import replace
from unittest.mock import patch

import numpy as np

from ..nn.layer import Array, Layer, Shape
from ..nn.notation import LAYERS, parse_layers
from ..training.layer_guard import UserLayerError
from .finite_differences import TOLERANCE
from .samples import Arrays, Sample, relative_errors

EXAMPLES = 4
CASES: dict[str, list[tuple[str, Shape]]] = {
    "dense": [("5", (6,)), ("4", (4,))],
    "maxpool": [("2", (6, 10, 7)), ("3", (7, 11, 5))],
    "conv": [
        ("5", (9, 8, 2)),
        ("4 2", (5, 5, 4)),
        ("5 3 2 1", (9, 8, 2)),
        ("2 4 1 same", (7, 6, 3)),
    ],
}
"""Settings and shapes: with all axes unlike, and with equal ones, where a transpose still runs."""
ANY_SHAPE = [("", (6,)), ("", (7, 9, 3))]


def mark(kind: type[Layer], name: str) -> tuple[dict[str, float], str]:
    """The worst error of each array, and what is wrong with those that are."""
    errors: dict[str, float] = {}
    slips: dict[str, str] = {}
    if inspect.unwrap(kind.forward) is LAYERS[name].forward:
        _not_allowed()
    for right in _samples(name):
        expected = right.by_definition()
        with patch.object(LAYERS[name], "forward", _not_allowed):
            found = replace(right, layer=kind(**vars(right.layer))).by_definition()
        for array in expected:
            error = relative_errors({array: found[array]}, expected)[array]
            errors[array] = max(errors.get(array, 0), error)
            if error >= TOLERANCE and not slips.get(array):
                slips[array] = _slip(array, found[array], expected[array], right)
    findings = [f"{a} is wrong by {100 * errors[a]:.3g}%{slip}." for a, slip in slips.items()]
    return errors, " ".join(findings) or "The output and every gradient are right."


def _samples(name: str) -> Iterator[Sample]:
    rng = np.random.default_rng(0)
    for settings, shape in CASES.get(name, ANY_SHAPE):
        yield Sample.of(parse_layers(f"{name} {settings}")[0], shape, rng, EXAMPLES)


def _not_allowed(*arguments: object) -> None:
    raise UserLayerError("It uses the engine's own forward, which is the thing to write.")


def _slip(array: str, found: Array, expected: Array, right: Sample) -> str:
    """The classic slip that would give just these numbers, if there is one."""
    n, places = len(right.x), right.dy.size // right.dy.shape[-1]
    first_only = replace(right, dy=np.concatenate([right.dy[:1], 0 * right.dy[1:]]))
    suspects: Arrays = {
        "its sign is reversed": -expected,
        f"it is a factor of n = {n} too small: take a sum, not a mean, as dy holds the 1/n": (
            expected / n
        ),
        f"it is a factor of n = {n} too large": expected * n,
        "it is a mean over examples and places, where a sum is needed": expected / places,
        "a sum over the batch is missing: it is the first example's alone": (
            first_only.by_definition()[array]
        ),
        "it is transposed": expected.T,
    }
    if (W := right.parameters.get("W")) is not None:
        turned = W[::-1, ::-1] if W.ndim == 4 else W.T
        cause = "the kernel is not turned by 180°" if array == "dx" else "the kernel is flipped"
        if turned.shape == W.shape:
            other = replace(right, parameters=right.parameters | {"W": turned}).by_definition()
            suspects[cause if W.ndim == 4 else "W is transposed"] = other[array]
        if array == "dW" and W.ndim == 4:
            suspects[cause] = expected[::-1, ::-1]
    for cause, suspect in suspects.items():
        if suspect.shape == found.shape and np.allclose(found, suspect, 1e-6, 1e-9):
            return f": {cause}"
    return ""
