import sys
import time

import pytest

from engine.training.presets import preset


@pytest.fixture
def small():
    """Settings that train in a moment."""
    return preset("mlp", layers="dense 16, relu", epochs=2, train_images=2000)


@pytest.fixture
def until():
    """Waits for a function to give something true, and returns that."""
    # Wine is slow, and keeps a file open for each look at a lock until that lock is released.
    patience, pause = (600, 0.2) if sys.platform == "win32" else (60, 0.02)

    def wait(condition):
        deadline = time.monotonic() + patience
        while not (value := condition()):
            assert time.monotonic() < deadline, "it never happened"
            time.sleep(pause)
        return value

    return wait
