"""Checking backpropagation by finite differences: nudge the weights, and see what JCE does.

    gradient · v  ≈  (JCE(θ + h·v) − JCE(θ − h·v)) / 2h

A random direction v tests every number of an array at once, so the cost is a few forward passes
for each array, however large. docs/maths.md gives the reasoning in full.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ..errors import GlassnetError
from ..fast.layers.layout import from_engine, to_engine
from ..fast.parallel.plan import training_bytes
from ..nn.activations import LeakyReLU, ReLU
from ..nn.layer import Array, Context, Mode, Shape
from ..nn.loss import jce, targets
from ..nn.network import Network
from ..nn.notation import format_layer
from ..nn.pooling import MaxPool
from ..nn.training import backpropagate
from ..system.machine import usable_memory
from ..training.config import RunConfig

TOLERANCE = 1e-6
PICTURES = 8
"""Enough for convolutions to take the same way as in training."""
DIRECTIONS = 4
NUDGES = 1e-5 / 4.0 ** np.arange(8)
"""h. The next is tried when one crosses a kink, or when JCE is too far from straight."""
MOST_BEND = 1e-8
ROUNDING = 8 * np.finfo(np.float64).eps


@dataclass(frozen=True, eq=False)
class Trial:
    """A network with random weights, and a batch of random pictures, all in float64."""

    config: RunConfig
    network: Network
    weights: Array
    x: Array
    y: Array

    @cached_property
    def parameters(self) -> list[dict[str, Array]]:
        return self.network.unpack(self.weights)

    def through(self, index: int, x: Array, **nudged: Array) -> Array:
        """One layer's output in training, with any of its arrays replaced."""
        context = Context(self.parameters[index] | nudged, mode=_mode(index))
        return self.network.layers[index].forward(x, context)[0]

    def backpropagate(self, weights: Array, y: Array) -> tuple[Array, Array]:
        """The logits and the gradient, by the very path that training takes."""
        gradient = np.full(self.network.trainable, np.nan)  # so that none can be left out unseen
        contexts = self.network.contexts(weights, gradient)
        for index, context in enumerate(contexts):
            context.mode = _mode(index, keeps_statistics=True)
        return backpropagate(self.network.bind(contexts), self.x, y, len(y)), gradient

    def name(self, index: int) -> str:
        return f"{index + 1}. {format_layer(self.network.layers[index])}"


def _mode(index: int, *, keeps_statistics: bool = False) -> Mode:
    """Training, with a dropout mask that depends on the layer alone."""
    return Mode(True, np.random.default_rng(index), keeps_statistics=keeps_statistics)


def make_trial(config: RunConfig, shape: Shape, classes: int) -> Trial:
    """The config's own starting weights are not used: at zero, a wrong gradient is zero too."""
    network, rng = config.network(shape, classes), np.random.default_rng(config.seed)
    if 4 * training_bytes(network, PICTURES, PICTURES) > usable_memory():
        raise GlassnetError("This network is too large to check in the memory that is free.")
    weights = network.initial_weights("he", rng).astype(np.float64)
    weights[network.weight_count :] += rng.uniform(-0.3, 0.3, network.size - network.weight_count)
    x = to_engine(rng.standard_normal((PICTURES, *shape)))
    y = targets(rng.integers(classes, size=PICTURES), classes, config.label_smoothing, np.float64)
    # Keras rounds these to float32 even in float64, which would cost Adam four digits.
    betas = {name: float(np.float32(getattr(config, name))) for name in ("beta1", "beta2")}
    trial = Trial(config.model_copy(update=betas), network, weights, x, y)
    _balance(trial, rng)
    return trial


def _balance(trial: Trial, rng: np.random.Generator) -> None:
    """Scales each W so that a small change of the input keeps its size, and centres the outputs.

    Otherwise the gradient of a deep network would vanish, or explode, beyond measuring.
    """
    size = 1e-6
    x, near = trial.x, trial.x + size * rng.standard_normal(trial.x.shape)
    for index, own in enumerate(trial.parameters):
        if "W" in own:
            y = trial.through(index, x)
            growth = np.sqrt(np.mean((trial.through(index, near) - y) ** 2)) / size
            units = from_engine(y).reshape(-1, len(own["b"])) - own["b"]
            scale = 1 / max(growth, units.std(axis=0).max() / 2, 0.01)  # and none saturates
            own["W"] *= scale
            own["b"] -= scale * units.mean(axis=0)
        x, near = trial.through(index, x), trial.through(index, near)


def relative_error(a: Array, b: Array, floor: float) -> float:
    """‖a − b‖ / max(‖a‖, ‖b‖, floor). The floor stops rounding in two zeros from counting."""
    error = np.linalg.norm(a - b) / np.max([np.linalg.norm(a), np.linalg.norm(b), floor])
    return float(error) if np.isfinite(error) else 1.0


def finite_difference_errors(
    trial: Trial, progress: Callable[[float], object] = lambda done: None
) -> dict[str, float]:
    """The relative error of the gradient, for each layer that has parameters."""
    network, rng = trial.network, np.random.default_rng(0)
    gradients = network.unpack(trial.backpropagate(trial.weights.copy(), trial.y)[1])
    errors, x = {}, trial.x
    for index, own in enumerate(gradients):
        if own:
            ours, measured, blur = np.transpose(list(_slopes(trial, index, x, own, rng)))
            floor = float(np.linalg.norm(blur)) / TOLERANCE
            errors[trial.name(index)] = relative_error(ours, measured, floor)
        x = trial.through(index, x)
        progress((index + 1) / len(gradients))
    return errors


def _slopes(
    trial: Trial, index: int, x: Array, gradients: dict[str, Array], rng: np.random.Generator
) -> Iterator[tuple[float, float, float]]:
    """Along each direction: backpropagation's slope, the measured one, and its rounding error."""
    middle, piece = _jce_from(trial, index, x, {})
    for name, gradient in gradients.items():
        theta = trial.parameters[index][name]
        for _ in range(DIRECTIONS):
            v = rng.standard_normal(theta.shape)
            v /= np.linalg.norm(v)
            for h in NUDGES:
                above, piece_above = _jce_from(trial, index, x, {name: theta + h * v})
                below, piece_below = _jce_from(trial, index, x, {name: theta - h * v})
                bend = abs(above + below - 2 * middle)
                if piece_above == piece == piece_below and bend < MOST_BEND:
                    break
            blur = ROUNDING * max(middle, 1)
            yield float(np.vdot(gradient, v)), (above - below) / (2 * h), blur / (2 * h)


def _jce_from(
    trial: Trial, first: int, x: Array, nudged: dict[str, Array]
) -> tuple[float, list[bytes]]:
    """JCE, from the input x of layer `first`, and the smooth piece of JCE that this lies on.

    A piece is which ReLUs are open and which numbers win their pools. Kinks lie between pieces.
    """
    piece = []
    for index, layer in enumerate(trial.network.layers[first:], first):
        y = trial.through(index, x, **(nudged if index == first else {}))
        if isinstance(layer, ReLU | LeakyReLU):
            piece.append((x > 0).tobytes())
        elif isinstance(layer, MaxPool):
            largest = y.repeat(layer.size, 0).repeat(layer.size, 2)
            tiles = x[: len(largest), :, : largest.shape[2]]
            piece.append((tiles > largest - 1e-13).tobytes())  # a tie stays one despite rounding
        x = y
    return jce(x, trial.y), piece
