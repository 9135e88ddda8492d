"""What a network makes of every place in the plane: its boundary, and each unit's picture.

Grids include the plane's edges, and their first row is its top.
"""

from dataclasses import replace

import numpy as np
from pydantic import BaseModel, Field, NonNegativeInt

from ...data.builtin.points import REACH
from ...data.dataset import Dataset
from ...errors import GlassnetError
from ...nn.layer import Array
from ...nn.loss import score, softmax
from ...system.machine import one_blas_thread
from ...training.config import RunConfig
from ...training.model import Model
from ..budget import TRACING, batches
from ..snapshot import training_sample
from .inlining import inlined
from .layout import Layout
from .packing import Payload, number, pack
from .stages import stages

BOUNDARY_SIDE, UNIT_SIDE = 61, 21
MOST_POINTS = 2000
LARGEST_WEIGHT = 1000


def grid(side: int) -> Array:
    """(side², 2) points."""
    x, y = np.meshgrid(*np.linspace([-REACH, REACH], [REACH, -REACH], side, dtype=np.float32).T)
    return np.stack([x.ravel(), y.ravel()], axis=1)


def scatter(dataset: Dataset, config: RunConfig | None = None) -> Payload:
    """Lists of [x, y, label]: the points that those settings train on, and those of validation."""
    return {
        name: np.column_stack([dataset.images[rows], dataset.labels[rows]]).round(3).tolist()
        for name, rows in _parts(dataset, config or RunConfig()).items()
    }


def nearest(points: Array, x: float, y: float) -> int:
    return int(np.linalg.norm(points - (x, y), axis=1).argmin())


def boundary(model: Model) -> Payload:
    """(classes − 1, side, side): each later class's logit, less that of the first."""
    Z = _logits(model, grid(BOUNDARY_SIDE)) / model.temperature
    with np.errstate(all="ignore"):
        return pack((Z[:, 1:] - Z[:, :1]).T.reshape(-1, BOUNDARY_SIDE, BOUNDARY_SIDE))


def as_one_neuron(layout: Layout) -> Layout:
    """Softmax over two classes is one sigmoid neuron, whose weights are the two's difference."""
    if layout.network.classes > 2:
        return layout
    return replace(layout, columns=(*layout.columns[:-1], replace(layout.columns[-1], units=(1,))))


def plane_frame(layout: Layout, model: Model, dataset: Dataset | None = None) -> Payload:
    """Each column's pictures, weights and biases. With a dataset, the boundary and scores too."""
    network, last = layout.network, layout.columns[-1]
    arrays, columns = network.unpack(model.weights), []
    with one_blas_thread, np.errstate(all="ignore"):
        x = model.scaling(grid(UNIT_SIDE))
        values = [x, *network.trace(model.weights, x)]
        for place, column in enumerate(layout.columns):
            stage, units, own = column.stage, list(column.units), arrays[column.stage.start]
            y, single = values[stage.active], column is last and len(units) == 1
            if column is last:
                y = 2 * softmax(y) - 1 if single else softmax(y)
            pictures = y[:, units].T.reshape(-1, UNIT_SIDE, UNIT_SIDE)
            # A unit that hardly responds stays pale.
            largest = abs(pictures).max(axis=(1, 2), keepdims=True).clip(1)
            described = {"pictures": pack(pictures / largest)}
            if stage.kind == "dense":
                W, b = (own[name] - single * own[name][..., :1] for name in ("W", "b"))
                sources = list(layout.columns[place - 1].units)
                described |= {"weights": pack(W[sources][:, units]), "biases": pack(b[units])}
            columns.append(described)
        if dataset is None:
            return {"columns": columns}
        scores = {
            name: [*map(number, score(_logits(model, dataset.images[rows]), dataset.labels[rows]))]
            for name, rows in _parts(dataset, model.config).items()
            if len(rows)
        }
    return {"columns": columns, "boundary": boundary(model), "scores": scores}


class Drag(BaseModel, frozen=True):
    """A weight set by hand: that from `source` to `unit`, or with no source, the unit's bias."""

    stage: NonNegativeInt
    unit: NonNegativeInt
    source: NonNegativeInt | None = None
    value: float = Field(ge=-LARGEST_WEIGHT, le=LARGEST_WEIGHT)

    def applied_to(self, model: Model) -> Model:
        every, weights = stages(model.network), model.weights.copy()
        try:
            own = inlined(model.network).unpack(weights)[every[self.stage].start]
            row = own["b"] if self.source is None else own["W"][self.source]
            if self.stage == len(every) - 1 and len(row) == 2:
                row[:] = row.mean() + np.array([-0.5, 0.5]) * self.value
            else:
                row[self.unit] = self.value
        except LookupError:
            raise GlassnetError("The network changed before that weight was set.") from None
        return Model(model.config, model.info, weights)


def _parts(dataset: Dataset, config: RunConfig) -> dict[str, Array]:
    training = training_sample(config, dataset, MOST_POINTS)
    return {"training": training, "validation": dataset.validation[:MOST_POINTS]}


def _logits(model: Model, points: Array) -> Array:
    """By the textbook code: each of a film's models is used too little to be worth recording."""
    network = model.network
    with one_blas_thread, np.errstate(all="ignore"):
        pieces = batches(network, model.scaling(points), TRACING)
        return np.concatenate([network.trace(model.weights, x)[-1] for x in pieces])
