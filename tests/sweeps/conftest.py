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

    def wait(condition):
        deadline = time.monotonic() + (600 if sys.platform == "win32" else 60)  # Wine is slow
        while not (value := condition()):
            assert time.monotonic() < deadline, "it never happened"
            time.sleep(0.02)
        return value

    return wait
