"""Starting a run from the hidden layers of another."""

from ..data.dataset import DatasetInfo
from ..training.config import RunConfig
from ..training.pretrained import is_pretrained
from ..training.recipes import from_scratch, recipe
from .run import Run
from .store import list_runs


def starting_points(info: DatasetInfo) -> list[Run]:
    """The trained runs whose hidden layers fit this dataset's pictures."""
    return [
        run
        for run in list_runs()
        if run.record.dataset.shape == info.shape
        and run.record.dataset.name != info.name
        and run.config.layers
        and run.state().best_step is not None
    ]


def recipe_from(info: DatasetInfo, source: Run | None) -> RunConfig:
    """The dataset's recipe, with the layers of `source` if there is one."""
    if source is None:
        return recipe(info)
    theirs = source.config
    own = recipe(info) if is_pretrained(theirs) else from_scratch(info)
    return own.replace(layers=theirs.layers, inputs=theirs.inputs, start_from=source.id)
