"""One member's share of updating the weights, in blocks that stay in the cache.

Most of a gradient is the sum of the lanes' own. A large dense layer's dW = xᵀ·dZ is instead worked
out here, for the whole batch, a tile of its rows at a time. The tiles come from the plan, so any
number of members can share them out and get the same bits.
"""

from collections.abc import Callable, Iterator
from functools import partial

from ...nn.layer import Array
from ..layers.matmul import LINE, product
from ..replay import Calls, Recording, play
from ..update import update
from .job import Job
from .plan import cut

BLOCK = 60_000
"""An optimizer makes ten passes over its arrays; this many numbers stay in cache for them."""
Fill = Callable[[], object]


class Updates:
    def __init__(self, job: Job, shared: dict[str, Array], rank: int, members: int) -> None:
        self.job, self.shared, self.rank, self.members = job, shared, rank, members
        self._blocks: dict[int, list[tuple[Fill, Array, Array, Array, int]]] = {}

    def apply(self, n: int, alpha: float, t: int) -> None:
        """For a batch of n. The step taken is left in the first lane's gradient."""
        if n not in self._blocks:
            weights, g, moments = (
                self.shared[name] for name in ("weights", "gradients", "moments")
            )
            self._blocks[n] = [
                (fill, weights[block], g[0, block], moments[:, block], block.start)
                for block, fill in (*self._tiles(n), *self._sums(len(self.job.parts(n))))
            ]
        for fill, theta, g, moments, start in self._blocks[n]:
            fill()
            update(self.job.rule, theta, g, moments, alpha, t, start)

    def _sums(self, lanes: int) -> Iterator[tuple[slice, Fill]]:
        for stretch in self.job.summed:
            own = cut(stretch.start, stretch.stop, self.members, LINE)[self.rank]
            for block in cut(own.start, own.stop, (own.stop - own.start) // BLOCK + 1, LINE):
                yield block, partial(_add_up, *self.shared["gradients"][:lanes, block])

    def _tiles(self, n: int) -> Iterator[tuple[slice, Fill]]:
        lanes = self.job.plan.lanes
        for index in self.job.plan.tiled:
            x, dZ = self.shared[f"x{index}"][:n], self.shared[f"dZ{index}"][:n]
            start, inputs, units = (
                self.job.network.places[index]["W"].start,
                x.shape[1],
                dZ.shape[1],
            )
            tiles = cut(0, inputs, -(-inputs * units // (lanes * BLOCK)) * lanes, 4)
            for rows in tiles[cut(0, len(tiles), self.members)[self.rank]]:
                block = slice(start + rows.start * units, start + rows.stop * units)
                if rows.start < rows.stop:
                    dW = self.shared["gradients"][0, block].reshape(-1, units)
                    yield block, partial(play, _recorded_product(x[:, rows].T, dZ, dW))


def _add_up(total: Array, *others: Array) -> None:
    for other in others:
        total += other


def _recorded_product(*arrays: Array) -> Calls:
    recording = Recording()
    product(*map(recording.watch, arrays))
    return recording.stages()[0]
