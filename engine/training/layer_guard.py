"""A user's layer may be written in any way: it gets arrays of its own, and its slips are named."""

import traceback
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import wraps
from pathlib import Path
from typing import Any

import numpy as np

from ..errors import GlassnetError
from ..nn.layer import Array, Backward, Context, Layer, Shape


class UserLayerError(GlassnetError):
    """A fault in a user's file. `array` names the result that is wrong, if it is one."""

    def __init__(self, message: str, array: str = "") -> None:
        super().__init__(message)
        self.array = array


@contextmanager
def blamed_on(path: Path) -> Iterator[None]:
    """Turns an exception into one line, with the place in that file where it arose."""
    try:
        yield
    except UserLayerError:
        raise
    except (Exception, SystemExit) as error:
        frames = traceback.extract_tb(error.__traceback__)
        lines = [frame.lineno for frame in frames if frame.filename == str(path)]
        cause = str(error)
        if isinstance(error, SyntaxError) and error.filename == str(path):
            lines, cause = [error.lineno], error.msg
        place = f"{path}, line {lines[-1]}" if lines else str(path)
        raise UserLayerError(f"{place}: {type(error).__name__}: {cause}".rstrip(": ")) from error


class _Gradients(dict[str, Array]):
    """`gradients["W"] = …`, `gradients["W"][:] = …` and `gradients["W"] += …` all work."""

    def __init__(self, parameters: dict[str, Array]) -> None:
        self._parameters = parameters

    def __missing__(self, name: str) -> Array:
        return self.setdefault(name, np.zeros_like(self._parameters[name]))


def guard(kind: type[Layer], path: Path) -> None:
    """Wraps the class's methods, in place."""
    for name in ("__init__", "output_shape", "parameters"):
        setattr(kind, name, blamed_on(path)(getattr(kind, name)))
    setattr(kind, "forward", _guarded(kind.forward, kind, path))  # noqa: B010


def _guarded(written: Callable[..., Any], kind: type[Layer], path: Path) -> Callable[..., Any]:
    def checked(value: Any, name: str, shape: Shape, like: Array, hint: str = "") -> Array:
        if value is None or np.shape(value) != shape:
            got = "is missing" if value is None else f"has the shape {np.shape(value)}"
            if np.shape(value) == shape[::-1]:
                hint = ": it is transposed"
            elif np.ndim(value) > len(shape) and np.shape(value)[-len(shape) :] == shape:
                hint = ": a sum over the batch is missing"
            message = f"{path}: in {kind.kind}, {name} {got}, and should be {shape}{hint}"
            raise UserLayerError(message, name)
        return np.array(value, like.dtype)

    @wraps(written)
    def forward(layer: Layer, x: Array, context: Context) -> tuple[Array, Backward]:
        if type(layer) is not kind:  # a subclass, which has its own guard, called super()
            return written(layer, x, context)  # type: ignore[no-any-return]
        own = Context(dict(context.parameters), context.training, context.rng)
        own.gradients = _Gradients(context.parameters)
        parameters = layer.parameters(x.shape[1:])
        with blamed_on(path):
            result = written(layer, x.copy(), own)
            if not (isinstance(result, tuple) and len(result) == 2 and callable(result[1])):
                raise TypeError("forward must return the output and a backward function")
            shape = (len(x), *layer.output_shape(x.shape[1:]))
            y = checked(result[0], "y", shape, x, ", unless output_shape says otherwise")
            for name, array in context.parameters.items():
                if own.parameters[name] is not array and context.training:
                    array[...] = own.parameters[name]  # a statistic that was replaced whole

        def backward(dy: Array) -> Array:
            with blamed_on(path):
                dx = checked(result[1](dy.copy()), "dx", x.shape, x)
                for name in (name for name, p in parameters.items() if p.learned):
                    gradient, shape = own.gradients.pop(name, None), parameters[name].shape
                    hint = f', in context.gradients["{name}"]'
                    context.gradients[name] = checked(gradient, f"d{name}", shape, x, hint)
            return dx

        return y, backward

    return forward
