"""Calling a function in a child process that has TensorFlow, which is too big to keep loaded."""

import io
import os
import pickle
import subprocess
import sys
from collections.abc import Callable
from contextlib import suppress
from importlib import import_module
from importlib.util import find_spec
from typing import Any

from ...errors import GlassnetError, describe
from ...system.machine import usable_cores
from ...system.processes import ENGINE, start_child, when_parent_ends

OnProgress = Callable[[float], object]


def has_tensorflow() -> bool:
    return find_spec("tensorflow") is not None


def require_tensorflow() -> None:
    if not has_tensorflow():
        raise GlassnetError(
            "This needs TensorFlow, which is not installed. It comes with the extra `tensorflow`: "
            'in Glassnet\'s folder, run pip install ".[tensorflow]". It has no release for Python '
            "3.15 or Intel Macs, and on Windows it needs a short path: see docs/install.md."
        )


def in_keras(target: str, *arguments: object, progress: OnProgress | None = None) -> Any:
    """The result of `target`, a "module:function" of the engine.

    With `progress`, the function gets a stand-in for it as a last argument. An error raised by
    `progress` ends the child, which is how a caller cancels.
    """
    require_tensorflow()
    pipes: dict[str, Any] = {"stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
    with start_child("export.keras.process", **pipes) as child:
        assert child.stdin and isinstance(child.stdout, io.RawIOBase)
        replies = io.BufferedReader(child.stdout)
        try:
            with suppress(OSError):  # if the child has died, reading says so
                child.stdin.write(pickle.dumps((target, arguments, progress is not None)))
            while (reply := pickle.load(replies))[0] == "progress" and progress:
                progress(reply[1])
        except (EOFError, pickle.UnpicklingError):
            raise GlassnetError("TensorFlow ended early, perhaps for lack of memory.") from None
        finally:
            child.kill()
    if reply[0] == "error":
        raise GlassnetError(reply[1])
    return reply[1]


def _serve() -> None:
    replies = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)  # whatever TensorFlow prints must not mix with the replies

    def send(kind: str, value: object) -> None:
        pickle.dump((kind, value), replies)
        replies.flush()

    try:
        target, arguments, reports = pickle.load(sys.stdin.buffer)
        when_parent_ends()
        _load_keras()
        module, _, name = target.partition(":")
        function = getattr(import_module(f"{ENGINE}.{module}"), name)
        report = [lambda done: send("progress", done)] if reports else []
        send("result", function(*arguments, *report))
    except GlassnetError as error:
        send("error", str(error))
    except Exception as error:
        send("error", f"TensorFlow failed. {describe(error)[:300]}")


def _load_keras() -> None:
    """On the CPU, with the cores that the engine gets, whatever the user's keras.json says."""
    os.environ.update(KERAS_BACKEND="tensorflow", CUDA_VISIBLE_DEVICES="-1")
    import keras
    import tensorflow as tf

    tf.config.threading.set_intra_op_parallelism_threads(usable_cores())
    keras.config.set_floatx("float32")
    keras.config.set_image_data_format("channels_last")


if __name__ == "__main__":
    _serve()
