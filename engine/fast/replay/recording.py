"""The list of calls that stand-ins write, and how it is made ready to play."""

from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple, cast

import numpy as np

from ...nn.layer import Array, Shape
from .memory import Buffer, BufferView, Scratch
from .standin import StandIn, assign

Calls = list[Callable[[], object]]


def play(calls: Calls) -> None:
    for call in calls:
        call()


class Call(NamedTuple):
    """function(*arguments, out=out). An array is a `BufferView` if it is an intermediate result."""

    function: Any
    arguments: list[Any]
    out: Any
    stage: int

    @property
    def buffers(self) -> list[Buffer]:
        return [each.buffer for each in (*self.arguments, self.out) if isinstance(each, BufferView)]

    @property
    def elementwise(self) -> bool:
        return isinstance(self.function, np.ufunc) and self.function.signature is None

    def ready(self) -> Callable[[], object]:
        """The call on real arrays, in the form that NumPy is quickest to accept."""
        *arguments, out = (
            each.array() if isinstance(each, BufferView) else each
            for each in (*self.arguments, self.out)
        )
        if self.function is assign:
            return partial(out.__setitem__, ..., *arguments)
        if self.elementwise:
            shape, out = out.shape, out.squeeze()
            arguments = [_alike(np.asarray(x), shape, out) for x in arguments]
        if isinstance(self.function, np.ufunc) and self.function not in (np.maximum, np.minimum):
            return partial(self.function, *arguments, out)  # those two insist on the keyword
        return partial(self.function, *arguments, out=out)


def _alike(x: Array, shape: Shape, out: Array) -> Array:
    """x as a single number, as `out` itself, or at least in the shape of `out`."""
    x = x.squeeze() if x.size == 1 else np.broadcast_to(x, shape).squeeze()
    same = (x.ctypes.data, x.strides, x.dtype) == (out.ctypes.data, out.strides, out.dtype)
    return out if same else x


class Recording:
    """Arrays that are not watched count as constants: what follows from them is worked out once."""

    def __init__(self) -> None:
        self._calls: list[Call] = []
        self.stage = 0

    def watch(self, array: Array) -> Array:
        """A stand-in for an array whose numbers change between plays, or are changed by them."""
        return cast(Array, StandIn(self._note, array, None))

    def anew(self, make: Callable[[], Array], shape: Shape, dtype: type) -> Array:
        """A stand-in for what `make` gives, which is called again in every play."""
        out = StandIn.new(self._note, np.empty(shape, dtype))
        self._note(lambda out: assign(make(), out), out=out)
        return cast(Array, out)

    def hand_over(self, take: Callable[..., object], *arrays: Array) -> None:
        """In every play, calls `take` here with the real arrays. It must copy what it keeps."""
        self._note(lambda *real, out: take(*real), *arrays, out=self.watch(np.empty(1)))

    def pause(self) -> None:
        """Starts a new stage. Other recordings may be played between two stages."""
        self.stage += 1

    def stages(self, scratch: Scratch | None = None, own: Scratch | None = None) -> list[Calls]:
        """Results that must outlast a pause go in `own`, and all others in `scratch`."""
        calls = _needed(self._calls)
        buffers = _lifetimes(calls)
        passing = {b: calls[b.first].stage == calls[b.last].stage for b in buffers}
        (scratch or Scratch()).place([buffer for buffer in buffers if passing[buffer]])
        (own or Scratch()).place([buffer for buffer in buffers if not passing[buffer]])
        return [[c.ready() for c in calls if c.stage == stage] for stage in range(self.stage + 1)]

    def _note(self, function: Any, *arguments: Any, out: Any) -> None:
        if not isinstance(out, StandIn):
            raise TypeError("A recording can write only to arrays that it watches or made.")
        if out.size:
            places = [each.place() if isinstance(each, StandIn) else each for each in arguments]
            self._calls.append(Call(function, places, out.place(), self.stage))


def _needed(calls: list[Call]) -> list[Call]:
    """The calls that lead to a watched array. In prediction, those for `backward` do not."""
    kept, read = [], set[Buffer]()
    for call in reversed(calls):
        if not isinstance(call.out, BufferView) or call.out.buffer in read:
            kept.append(call)
            read.update(call.buffers)
    return kept[::-1]


def _lifetimes(calls: list[Call]) -> list[Buffer]:
    """The buffers that need a place. A result overwrites an input that nothing else will read."""
    buffers = []
    for index, call in enumerate(calls):
        for buffer in call.buffers:
            if buffer.first < 0:
                buffer.first = index
                buffers.append(buffer)
            buffer.last = index
    for buffer in buffers:
        call = calls[buffer.first]
        for given in call.arguments if call.elementwise else ():
            if isinstance(given, BufferView) and given[1:] == call.out[1:]:
                home = given.buffer.overwrites or given.buffer
                if home.last == buffer.first and home.size == buffer.size:
                    buffer.overwrites, home.last = home, buffer.last
                    break
    return [buffer for buffer in buffers if not buffer.overwrites]
