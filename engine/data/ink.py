"""Finding the ink in a picture."""

import numpy as np
from PIL import Image

from ..nn.layer import Array


def find_ink(picture: Image.Image) -> Array:
    """How much ink each pixel holds, 0..1."""
    grey = np.asarray(picture.convert("L"), np.float32)
    ink = abs(grey - np.median(grey))
    return np.asarray((2 * ink / max(ink.max(), 30) - 0.5).clip(0, 1))
