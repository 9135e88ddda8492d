"""Cutting a number into its digits."""

import numpy as np
from PIL import Image
from scipy import ndimage

from .ink import find_ink

Box = tuple[int, int, int, int]


def digit_boxes(picture: Image.Image) -> list[Box]:
    columns = ndimage.find_objects(ndimage.label(np.any(find_ink(picture) > 0.5, axis=0))[0])
    return [
        (max(x.start - 2, 0), 0, min(x.stop + 2, picture.width), picture.height) for (x,) in columns
    ]
