"""Random float64 numbers to check a layer or a network on, and the definition's results."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from ..errors import GlassnetError
from ..fast.parallel.plan import image_cost, training_bytes
from ..nn import training
from ..nn.initialisation import draw_weights
from ..nn.layer import Array, Context, Layer, Parameter, Shape
from ..nn.loss import jce_gradient, targets
from ..nn.network import Network
from ..system.machine import usable_memory
from ..training.config import RunConfig
from ..training.trainer import update_rule

Arrays = dict[str, Array]
"""By their names in the equations: y, dx, dW, db, …"""
EXAMPLES = 8
"""Enough for convolutions to take the same way as in training."""
STEPS = 3
RATE = 2.0**-17
"""Small, since large steps would blow rounding errors up; a power of two, so exact in float32."""
MOST_WORK, MOST_BYTES = 1e10, 5e8


def pattern(shape: Shape) -> Array:
    """The random numbers in 0..1 that dropout gets for every example, on every side of a check."""
    return (np.random.default_rng(shape).integers(0, 64, shape) + 0.999) / 64


class _PatternGenerator(np.random.Generator):
    def random(self, size: Any = None, *more: Any, **options: Any) -> Any:
        if isinstance(size, tuple) and len(size) > 1 and not (more or options):
            return np.array(np.broadcast_to(pattern(size[1:]), size))
        return super().random(size, *more, **options)


def steady_generator() -> np.random.Generator:
    return _PatternGenerator(np.random.PCG64(0))


def relative_errors(ours: Arrays, theirs: Arrays, floor: float = 0.0) -> dict[str, float]:
    """‖a − b‖ / max(‖a‖, ‖b‖) for each array that both have.

    A bias just before batch normalisation has a true gradient of zero, and rounding in two zeros
    must not count. So no array is taken for smaller than a thousandth of the largest beside it.
    """
    names = [name for name in ours if name in theirs]
    sizes = {
        name: np.max([np.linalg.norm(side[name]) for side in (ours, theirs)]) for name in names
    }
    floor = max(floor, 1e-3 * np.nanmax([1e-300, *sizes.values()]))
    with np.errstate(all="ignore"):
        errors = {n: np.linalg.norm(ours[n] - theirs[n]) / max(sizes[n], floor) for n in names}
    return {name: float(error) if np.isfinite(error) else 1.0 for name, error in errors.items()}


@dataclass(frozen=True, eq=False)
class Sample:
    """One layer, with an input and a gradient from above. That is random: ones hide a transpose."""

    layer: Layer
    parameters: Arrays
    x: Array
    dy: Array
    training: bool = True

    @classmethod
    def of(
        cls, layer: Layer, shape: Shape, rng: np.random.Generator, n: int = EXAMPLES
    ) -> "Sample":
        x, dy = (rng.standard_normal((n, *each)) for each in (shape, layer.output_shape(shape)))
        return cls(layer, random_parameters(layer, shape, rng), 2 * x, dy)

    @property
    def learned(self) -> list[str]:
        return [name for name, p in self.layer.parameters(self.x.shape[1:]).items() if p.learned]

    def context(self) -> Context:
        own = {name: array.copy() for name, array in self.parameters.items()}
        return Context(own, self.training, steady_generator())

    def moved(self, name: str, by: Array) -> "Sample":
        if name == "x":
            return replace(self, x=self.x + by)
        return replace(self, parameters=self.parameters | {name: self.parameters[name] + by})

    def output(self) -> Array:
        return self.layer.forward(self.x, self.context())[0]

    def by_definition(self) -> Arrays:
        y, backward = self.layer.forward(self.x, context := self.context())
        dx = backward(self.dy)
        return {"y": y, "dx": dx} | {f"d{name}": context.gradients[name] for name in self.learned}


def _signs(parameter: Parameter, rng: np.random.Generator) -> Array | int:
    """Training can take a learned scale below zero, but not a running variance."""
    return rng.choice([-1, 1], parameter.shape) if parameter.role == "bias" else 1


def random_parameters(layer: Layer, shape: Shape, rng: np.random.Generator) -> Arrays:
    """Never a config's own starting weights: at zero, a wrong gradient is zero too."""
    return {
        name: np.array(
            draw_weights("he", p.shape, rng)
            if p.role == "weight"
            else p.start * _signs(p, rng) + rng.uniform(-0.3, 0.3, p.shape),
            np.float64,
        )
        for name, p in layer.parameters(shape).items()
    }


@dataclass(frozen=True, eq=False)
class NetworkSample:
    """A whole network, with one batch, and labels for each of a few steps on it.

    The labels change, since under a steady gradient a wrong β in Adam would not show.
    """

    config: RunConfig
    network: Network
    weights: Array
    x: Array
    labels: list[Array]
    samples: list[Sample]

    def y(self, step: int) -> Array:
        smoothing = self.config.label_smoothing
        return targets(self.labels[step], self.network.classes, smoothing, np.float64)

    def by_layer(self, Z: Array, gradient: Array, change: Array) -> list[Arrays]:
        """The first step's logits and gradient, and the change in each layer after all steps."""
        found = [{f"d{n}": d for n, d in own.items()} for own in self.network.unpack(gradient)]
        found[-1]["y"] = Z
        for arrays, own in zip(found, self.network.unpack(change / RATE), strict=True):
            arrays |= {"step": np.concatenate(list(own.values()), axis=None)} if own else {}
        return found

    def by_definition(self) -> list[Arrays]:
        network, weights, rng = self.network, self.weights.copy(), steady_generator()
        contexts = network.contexts(weights.copy(), training=True, rng=rng)
        Z, backward = network.forward(self.x, contexts)
        backward(jce_gradient(Z, self.y(0)))
        rule = update_rule(self.config, network)
        moments = np.zeros((rule.optimizer.moment_count, network.trainable))
        for step in range(STEPS):
            batch = self.x, self.y(step), RATE
            next(training.train(network, weights, [batch], rule, moments, steady_generator(), step))
        return self.by_layer(Z, network.gradient(contexts), weights - self.weights)


def make_trial(config: RunConfig, shape: Shape, classes: int) -> NetworkSample:
    """With the config's own batch size, unless that would take long."""
    network, rng = config.network(shape, classes), np.random.default_rng(config.seed)
    if 4 * training_bytes(network, EXAMPLES, 1, plain=True) > usable_memory():
        raise GlassnetError("This network is too large to check in the memory that is free.")
    n = min(config.batch_size, max(int(MOST_WORK / image_cost(network)), EXAMPLES))
    while n > EXAMPLES and training_bytes(network, n, 1, plain=True) > MOST_BYTES:
        n //= 2
    samples = [Sample.of(a, s, rng) for a, s in zip(network.layers, network.shapes, strict=False)]
    weights = np.empty(network.size)
    for sample, arrays in zip(samples, network.unpack(weights), strict=True):
        for name, array in arrays.items():
            array[...] = sample.parameters[name]
    # Keras rounds these to float32 even in float64, which would cost Adam four digits.
    betas = {name: float(np.float32(getattr(config, name))) for name in ("beta1", "beta2")}
    x, labels = rng.standard_normal((n, *shape)), list(rng.integers(classes, size=(STEPS, n)))
    return NetworkSample(config.model_copy(update=betas), network, weights, x, labels, samples)
