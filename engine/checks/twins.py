"""What the path that training really takes makes of a check's numbers."""

from dataclasses import replace
from typing import Any

import numpy as np

from ..fast.layers.context import Mode, TwinContext
from ..fast.layers.layout import from_engine, to_engine
from ..fast.layers.network import all_have_twins, sequence
from ..fast.parallel.job import Job
from ..fast.parallel.plan import plan_training
from ..fast.replay import Recording, play
from ..nn.layer import Array, Shape
from ..nn.optimizers import GradientDescent
from ..nn.scaling import Scaling
from ..nn.training import UpdateRule
from ..training.trainer import team_for, update_rule
from .samples import RATE, STEPS, Arrays, NetworkSample, Sample, pattern, steady_generator

TOLERANCE = 1e-6


def _pattern_draws(rng: np.random.Generator, shape: Shape, kind: type[np.integer[Any]]) -> Array:
    """`pattern`, as the twins' whole numbers in their layout."""
    batch = from_engine(np.empty(shape, kind))
    batch[:] = pattern(batch.shape[1:]) * (np.iinfo(kind).max + 1)
    return to_engine(batch)


def by_twin(sample: Sample) -> Arrays:
    """One layer's twin, recorded and played. Empty if it has none."""
    if not all_have_twins([sample.layer]):
        return {}
    recording = Recording()
    watch, parameters = recording.watch, sample.context().parameters
    like = {"y": sample.dy, "dx": sample.x} | {f"d{n}": parameters[n] for n in sample.learned}
    found = {
        name: np.full_like(array, np.nan) for name, array in like.items()
    }  # none may be missed
    context = TwinContext(
        {name: watch(array) for name, array in parameters.items()},
        {name: watch(found[f"d{name}"]) for name in sample.learned},
        Mode(sample.training, draw=_pattern_draws),
    )
    x, dy = (watch(to_engine(batch).copy()) for batch in (sample.x, sample.dy))
    y, backward = sequence([sample.layer], sample.x.shape[1:], [context])(x)
    watch(found["y"])[...] = from_engine(y)
    watch(found["dx"])[...] = from_engine(backward(dy))
    play(recording.stages()[0])
    return found


def by_training(trial: NetworkSample) -> list[Arrays]:
    """The whole network, as a trainer runs it: fused, recorded, and cut into lanes."""
    network, n, rule = trial.network, len(trial.x), update_rule(trial.config, trial.network)
    job = Job(
        network, Scaling(deviation=(1.0,)), rule, plan_training(network, n), n,
        trial.config.label_smoothing, input_type=np.float64, precision=np.float64,
        draws=_pattern_draws, generator=lambda seed: steady_generator(),
    )  # fmt: skip
    # One step of plain descent at α = 1 is the gradient.
    Z, gradient, _ = _steps(trial, replace(job, rule=UpdateRule(GradientDescent(), 0)), [1.0])
    return trial.by_layer(Z, gradient, _steps(trial, job, [RATE] * STEPS)[2] - trial.weights)


def _steps(trial: NetworkSample, job: Job, rates: list[float]) -> tuple[Array, Array, Array]:
    """The last logits and the last step, and the weights."""
    team, n = team_for(job, cores=1), len(trial.x)
    team.weights[:] = trial.weights
    for step, rate in enumerate(rates):
        team.images[:n], team.labels[:n] = trial.x, trial.labels[step]
        Z = team.train(n, step, np.array([rate]))
    team.close()
    return Z, team.last_step, team.weights
