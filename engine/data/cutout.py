"""Prepares a photographed object as Fashion-MNIST's were: cut out, fitted, light on black."""

import numpy as np
from PIL import Image, ImageOps
from scipy import ndimage

from ..nn.layer import Array

Stages = list[tuple[str, Array]]


def cut_out(picture: Image.Image, shape: tuple[int, int, int]) -> tuple[Array | None, Stages]:
    """The object as `shape` bytes, or None for a blank picture, and the stages on the way."""
    height, width, channels = shape
    if picture.size == (width, height):
        pixels = np.asarray(picture.convert("L" if channels == 1 else "RGB")).reshape(shape)
        if pixels.any() and np.median(pixels[[0, 0, -1, -1], [0, -1, 0, -1]]) < 8:
            return pixels, [("Already prepared", pixels)]
    small = np.asarray(ImageOps.contain(picture, (128, 128)).convert("RGB"), np.float32)
    border = np.concatenate([small[0], small[-1], small[:, 0], small[:, -1]])
    distance = np.linalg.norm(small - np.median(border, axis=0), axis=-1)
    parts, count = ndimage.label(distance > max(12, 0.3 * distance.max()))
    if not count:
        return None, []
    mask = parts == np.bincount(parts.ravel())[1:].argmax() + 1
    tones = small if channels == 3 else 255 * distance[..., None] / distance.max()
    alone = (tones * mask[..., None]).astype(np.uint8)
    box = ndimage.find_objects(mask.astype(int))[0]
    cropped = Image.fromarray(alone[box] if channels == 3 else alone[box][..., 0])
    pixels = np.asarray(ImageOps.pad(cropped, (width, height))).reshape(shape)
    return pixels, [("Cut out", alone), ("Fitted", pixels)]
