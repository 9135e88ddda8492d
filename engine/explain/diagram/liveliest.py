"""A steady choice of each wide layer's units, such that every image lights some of them."""

from functools import lru_cache

import numpy as np

from ...errors import GlassnetError
from ...nn.layer import Array
from ...system.machine import one_blas_thread
from ..budget import TRACING, affordable, batches
from ..snapshot import Snapshot, default_part, sample
from .inlining import inlined
from .layout import MOST_UNITS, Favoured
from .stages import stages

IMAGES, SECONDS = 60, 0.1


@lru_cache(8)
def liveliest(snapshot: Snapshot) -> Favoured:
    """Judged on a sample of the run's dataset. Without that, no unit is favoured."""
    model = snapshot.run.model(snapshot.step)
    network, every = model.network, stages(model.network)
    try:
        dataset = snapshot.run.dataset()
    except GlassnetError:
        return ()
    rows = sample(default_part(dataset)[1], affordable(network, IMAGES, SECONDS, TRACING, fewest=1))
    activity: list[list[Array]] = [[] for _ in every]
    for some in batches(network, rows, TRACING):
        x = model.scaling(dataset.images[some])
        with one_blas_thread, np.errstate(all="ignore"):
            values = [x, *inlined(network).trace(model.weights, x)]
            for found, stage in zip(activity, every, strict=True):
                y = values[stage.stop].reshape(len(x), -1, stage.count)
                found.append(y.std(axis=1) if y.shape[1] > 1 else abs(y[:, 0]))
    return tuple(_covering(np.nan_to_num(np.concatenate(found), posinf=0)) for found in activity)


def _covering(activity: Array) -> tuple[int, ...]:
    """Of (images, units): each unit is the one that adds most, to the images least lit so far."""
    shares = activity / activity.max(axis=1, keepdims=True).clip(1e-30)
    lit, chosen = np.full(len(shares), 0.1), list[int]()
    for _ in range(min(MOST_UNITS, shares.shape[1])):
        gains = (1 / lit) @ shares
        gains[chosen] = -1
        chosen.append(int(gains.argmax()))
        lit += shares[:, chosen[-1]]
    return tuple(chosen)
