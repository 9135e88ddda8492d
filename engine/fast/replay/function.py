"""A function of one array, played from a recording."""

from collections.abc import Callable
from typing import Any

import numpy as np

from ...nn.layer import Array, Shape
from .memory import Scratch
from .recording import Calls, Recording, play


class Replayed:
    """Records `function` once for each shape of input. For one thread at a time."""

    def __init__(
        self, function: Callable[[Recording, Array], Array], scratch: Scratch | None = None
    ) -> None:
        self._function, self._scratch = function, scratch or Scratch()
        self._recorded: dict[tuple[Shape, np.dtype[Any]], tuple[Array, Calls, Array]] = {}

    def __call__(self, x: Array) -> Array:
        key = x.shape, x.dtype
        given, calls, result = self._recorded.get(key) or self._record(*key)
        given[...] = x
        play(calls)
        return result.copy()

    def _record(self, shape: Shape, dtype: np.dtype[Any]) -> tuple[Array, Calls, Array]:
        recording, given = Recording(), np.zeros(shape, dtype)
        output = self._function(recording, recording.watch(given))
        result = np.empty(output.shape, output.dtype)
        recording.watch(result)[...] = output
        self._recorded[shape, dtype] = given, recording.stages(self._scratch)[0], result
        return self._recorded[shape, dtype]


def kept_result(make: Callable[[Callable[[Array], Array]], Array]) -> tuple[Array, Calls]:
    """What `make(watch)` gives, as a real array, and the calls that work it out afresh."""
    recording = Recording()
    kept: list[Array] = []
    recording.hand_over(kept.append, make(recording.watch))
    *calls, hand_over = recording.stages()[0]  # in memory of their own, which nothing else reuses
    hand_over()
    return kept[0], calls
