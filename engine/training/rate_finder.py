"""The learning-rate finder: train briefly while α climbs, and watch the JCE.

It stays flat while α is too small, falls where α suits, and rises when α is too large.
"""

from collections.abc import Callable
from math import log
from typing import NamedTuple

import numpy as np

from ..nn.layer import Array
from ..nn.loss import score
from .config import RunConfig
from .trainer import Trainer

RATES = np.geomspace(1e-5, 100, 141)
"""One for each step: twenty to a decade."""
SMOOTHING = np.hanning(13)[1:-1]


class RateCurve(NamedTuple):
    rates: Array
    jce: Array
    """Of each step's batch, smoothed. It ends where training blew up."""
    suggestion: float | None
    """None if the JCE never fell."""


def find_rate(
    config: RunConfig, progress: Callable[[float], object] = lambda done: None
) -> RateCurve:
    """Uses training images only, and stores nothing."""
    losses: list[float] = []
    with Trainer(config, cores=1) as trainer, np.errstate(all="ignore"):
        team, size = trainer.team, trainer.batch_size
        for step in range(len(RATES)):
            epoch, batch = divmod(step, len(trainer.feed) // size)
            trainer.feed.load(epoch, batch * size, (batch + 1) * size, team.images, team.labels)
            jce = score(team.train(size, step, RATES[step : step + 1]), team.labels[:size])[0]
            if not jce < 4 * max(losses[0] if losses else jce, log(trainer.network.classes)):
                break
            losses.append(jce)
            progress(step / len(RATES))
    return _read_off(np.array(losses or [np.nan]))


def _read_off(losses: Array) -> RateCurve:
    padded = np.pad(losses, len(SMOOTHING) // 2, mode="edge")
    smooth = np.convolve(padded, SMOOTHING / SMOOTHING.sum(), "valid")
    rates, start, lowest = RATES[: len(smooth)], smooth[:10].mean(), smooth.min()
    if not lowest < 0.9 * start:
        return RateCurve(rates, smooth, None)
    # The lowest point wanders along the valley's floor from seed to seed, but its sides stay put.
    fallen = (start - smooth) / (start - lowest)
    half_way_down, turning_up = rates[fallen >= 0.5][0], rates[fallen >= 0.85][-1]
    return RateCurve(rates, smooth, float(f"{(half_way_down * turning_up) ** 0.5:.1g}"))
