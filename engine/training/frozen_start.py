"""Frozen first layers make the same features of an image in every epoch. So those are worked out
once, and only the rest of the network, its head, is trained on them."""

import hashlib
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from math import prod
from pathlib import Path

import numpy as np

from ..data.augment import Augmentation
from ..data.dataset import TEST, Dataset, DatasetInfo
from ..fast.large_images import FirstLayers
from ..nn.blocks import Frozen
from ..nn.layer import Array
from ..nn.network import Network
from ..nn.notation import format_layers
from ..nn.pooling import GlobalAveragePool
from ..nn.scaling import Scaling
from ..system.files import atomic_file, home
from .batches import Examples
from .config import RunConfig

MOST_BYTES = 600_000_000
"""Of features. With more, every epoch goes through the whole network."""
KEPT = 4
"""Files of features, so that a resumed run and another on the same dataset need not wait."""
UNSCALED = Scaling((0.0,), (1.0,))


def frozen_depth(config: RunConfig, network: Network, info: DatasetInfo) -> int:
    """How many of the first layers need to see each image only once."""
    fixed = (type(layer) in (Frozen, GlobalAveragePool) for layer in network.layers)
    depth = [*fixed].index(False)
    varied = config.augmentation != Augmentation() or (config.pen_styles and info.digits)
    size = 4 * sum(info.sizes[:TEST]) * prod(network.shapes[depth])
    worthwhile = any(network.parameters[:depth]) and size <= MOST_BYTES
    return depth if worthwhile and not (varied or config.user_kinds) else 0


def head_of(network: Network, depth: int) -> Network:
    return Network(network.layers[depth:-1], network.shapes[depth], network.classes)


def head_places(network: Network, head: Network) -> Array:
    """Whether each of the network's weights is the head's. They lie in the same order in both."""
    own = np.ones(network.size, bool)
    own[network.unfrozen : network.unfrozen + network.size - head.size] = False
    return own


@dataclass(frozen=True, eq=False)
class FrozenStart:
    network: Network
    weights: Array
    scaling: Scaling
    depth: int

    def features(
        self,
        dataset: Dataset,
        extra: Examples | None,
        cores: int,
        progress: Callable[[float], object],
    ) -> tuple[Dataset, Examples | None]:
        """The training and validation parts, and any extra examples, as the head sees them."""
        layers = FirstLayers(self.network, self.weights, self.scaling, self.depth)
        rows = np.flatnonzero(dataset.parts != TEST)
        path = self._path(dataset, rows)
        try:
            features = np.load(path, allow_pickle=False)
        except (OSError, ValueError, EOFError):
            progress(0)
            features = np.empty((len(rows), *layers.shape), np.float32)
            for done in layers.fill(features, dataset.images, rows, cores):
                progress(done)
            _keep(features, path)
        seen = Dataset(dataset.info, features, dataset.labels[rows], dataset.parts[rows])
        return seen, extra and (layers(extra[0], cores), extra[1])

    def _path(self, dataset: Dataset, rows: Array) -> Path:
        layers = format_layers(self.network.layers[: self.depth])
        digest = hashlib.sha256(f"{dataset.info.digest} {layers} {self.scaling}".encode())
        digest.update(rows.data)
        digest.update(self.weights[self.network.unfrozen :].data)
        return home() / "cache" / "features" / f"{digest.hexdigest()[:32]}.npy"


def _keep(features: Array, path: Path) -> None:
    """Training can do without the file, so a full disk is no fault here."""
    with suppress(OSError):
        path.parent.mkdir(parents=True, exist_ok=True)
        for old in sorted(path.parent.glob("*.npy"), key=lambda p: -p.stat().st_mtime)[KEPT - 1 :]:
            old.unlink()
        with atomic_file(path) as file:
            np.save(file, features)
