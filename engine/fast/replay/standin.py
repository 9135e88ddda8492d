"""An array's stand-in: it has the array's shape, and writes down what is done with it.

Its numbers are not known yet, so whatever would depend on them raises TypeError. It can be changed
only by assignment or by a ufunc's `out`.
"""

import operator
from collections.abc import Callable
from functools import partial, partialmethod
from typing import Any, NoReturn

import numpy as np
from numpy.lib.mixins import NDArrayOperatorsMixin

from ...nn.layer import Array
from .memory import Buffer, BufferView

Note = Callable[..., None]
"""note(function, *arguments, out=result) writes one call down."""
COPIES = (np.ndarray.copy, np.ndarray.astype, np.ndarray.reshape)


def assign(values: Any, out: Array) -> None:
    out[...] = values


class StandIn(NDArrayOperatorsMixin):
    """Stands for `array` itself or, given a buffer, for one laid out like it in that buffer."""

    def __init__(self, note: Note, array: Array, buffer: Buffer | None, origin: int = 0) -> None:
        self._note, self._array, self._buffer, self._origin = note, array, buffer, origin

    @classmethod
    def new(cls, note: Note, like: Array) -> "StandIn":
        return cls(note, like, Buffer(like.nbytes), like.ctypes.data)

    def place(self) -> Array | BufferView:
        if self._buffer is None:
            return self._array
        offset = self._array.ctypes.data - self._origin
        return BufferView(self._buffer, offset, self.shape, self.strides, self.dtype)

    def __len__(self) -> int:
        return len(self._array)

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_"):
            raise AttributeError(name)
        found = getattr(self._array, name)
        if callable(found):
            return partial(self._call, getattr(np.ndarray, name), self)
        return self._view(found) if isinstance(found, np.ndarray) else found

    def __getitem__(self, index: Any) -> Any:
        return self._call(operator.getitem, self, index)

    def __setitem__(self, index: Any, values: Any) -> None:
        part = self._array[index]
        if part.size and not np.may_share_memory(part, self._array):
            raise TypeError("A recording can assign only to slices.")
        layout = isinstance(values, StandIn) and values._array.__array_interface__
        if layout != part.__array_interface__:  # x[i] += 1 ends by assigning x[i] to itself
            self._note(assign, values, out=self._view(part))

    def __array_ufunc__(self, ufunc: np.ufunc, method: str, *inputs: Any, **options: Any) -> Any:
        function = ufunc if method == "__call__" else getattr(ufunc, method)
        (out,) = options.pop("out", [None])
        if out is None:
            out = StandIn.new(self._note, _sample(function, inputs, options))
        # NumPy would turn a Python number into an array anew at every call.
        kind = np.result_type(*map(_plain, inputs))
        arrays = [np.array(x, kind) if isinstance(x, int | float) else x for x in inputs]
        self._note(partial(function, **options) if options else function, *arrays, out=out)
        return out

    def _reduce(self, ufunc: np.ufunc, axis: int, **options: Any) -> Any:
        return ufunc.reduce(self, axis=axis, **options)

    sum = partialmethod(_reduce, np.add)
    max = partialmethod(_reduce, np.maximum)

    def __array_function__(self, function: Any, types: Any, arguments: Any, options: Any) -> Any:
        if not any(each is self for each in arguments):
            raise TypeError("A recording cannot follow arrays in lists or keywords.")
        return self._call(function, *arguments, **options)

    def __array__(self, *arguments: Any, **options: Any) -> NoReturn:
        raise TypeError("A recording cannot look at an array's numbers.")

    __bool__ = __array__

    def _view(self, array: Array) -> "StandIn":
        return StandIn(self._note, array, self._buffer, self._origin)

    def _call(self, function: Any, *arguments: Any, **options: Any) -> Any:
        """Any other function or method. A view of this array needs no call at all."""
        result = _sample(function, arguments, options)
        if not result.size or np.may_share_memory(result, self._array):
            return self._view(result)
        out = StandIn.new(self._note, result)
        if function in COPIES:
            out.reshape(self.shape)[...] = self
        elif function is not np.empty_like:
            self._note(
                lambda *given, out: assign(function(*given, **options), out), *arguments, out=out
            )
        return out


def watched(value: Any) -> Array | None:
    """The real array that it stands for, unless it is an intermediate result."""
    place = value.place() if isinstance(value, StandIn) else None
    return place if isinstance(place, np.ndarray) else None


def _plain(value: Any) -> Any:
    return value._array if isinstance(value, StandIn) else value


def _sample(function: Any, arguments: tuple[Any, ...], options: dict[str, Any]) -> Array:
    """Makes the call on meaningless numbers, to learn the shape and layout of its result."""
    with np.errstate(all="ignore"):
        result = function(*map(_plain, arguments), **options)
    if not isinstance(result, np.ndarray):
        raise TypeError("A recording can follow only calls that give an array.")
    return result
