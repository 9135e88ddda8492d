"""The images that a run trains on, in each epoch's order."""

from functools import cached_property

import numpy as np

from ..data.dataset import SPLIT_SEED, Dataset
from ..nn.layer import Array
from .config import RunConfig

Examples = tuple[Array, Array]
"""Images and their labels."""


class Feed:
    """The dataset's training part, with generated digits and any `extra` examples mixed in."""

    def __init__(self, config: RunConfig, dataset: Dataset, extra: Examples | None = None) -> None:
        self.dataset, self.seed = dataset, config.seed
        rows = dataset.train
        if config.train_images:
            rows = np.random.default_rng(SPLIT_SEED).permutation(rows)[: config.train_images]
        self._extra = extra
        self._generated = config.pen_styles if dataset.info.digits else 0
        added = self._generated + (len(extra[1]) if extra else 0)
        self.rows = np.concatenate([rows, np.arange(-added, 0)])
        """Rows of the dataset; negative ones count back from the end of the additions."""
        self._epoch, self._order = -1, self.rows

    def __len__(self) -> int:
        return len(self.rows)

    def load(self, epoch: int, start: int, stop: int, images: Array, labels: Array) -> int:
        """Copies that stretch of the epoch into `images` and `labels`; returns its length."""
        if epoch != self._epoch:
            self._epoch = epoch
            self._order = np.random.default_rng([self.seed, 2, epoch]).permutation(self.rows)
        rows = self._order[start:stop]
        self.dataset.images.take(rows, axis=0, out=images[: len(rows)], mode="clip")
        self.dataset.labels.take(rows, out=labels[: len(rows)], mode="clip")
        if len(added := np.flatnonzero(rows < 0)):
            images[added], labels[added] = (each[rows[added]] for each in self._additions)
        return len(rows)

    @cached_property
    def _additions(self) -> list[Array]:
        """Made when first needed, so that the curves' first point does not wait for them."""
        parts = [self._extra] if self._extra else []
        if self._generated:
            from ..data.builtin.synthetic_digits import generated_digits

            parts.append(generated_digits(self._generated))
        return [np.concatenate(arrays) for arrays in zip(*parts, strict=True)]
