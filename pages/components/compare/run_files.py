"""A run's curves and weights as files for a report."""

import io
from math import isnan

from PIL import Image

from engine.explain.probing import first_weighted, picture_read, stage_weights
from engine.runs.run import Run
from engine.training.model import Model
from engine.training.progress import Point

from ..figures.images import signed_mosaic, weight_tiles
from ..text import csv_bytes

PICTURE_WIDTH = 1200


def metrics_csv(run: Run) -> bytes:
    return csv_bytes(
        {
            name: None if isnan(value) else int(value) if name in ("step", "whole") else value
            for name, value in zip(Point._fields, point, strict=True)
        }
        for point in run.curve().tolist()
    )


def weights_png(model: Model) -> bytes:
    """The first layer that has weights, on white and enlarged without blurring."""
    _, stage = first_weighted(network := model.network)
    W, *_ = stage_weights(network, stage, model.weights).values()
    picture = picture_read(network, stage) if stage.kind in ("conv", "dense") else None
    pixels = signed_mosaic(weight_tiles(W, picture, most=100))[0]
    zoom = max(PICTURE_WIDTH // max(pixels.shape), 1)
    file = io.BytesIO()
    tiles = Image.fromarray(pixels.repeat(zoom, 0).repeat(zoom, 1))
    Image.alpha_composite(Image.new("RGBA", tiles.size, "white"), tiles).save(file, "PNG")
    return file.getvalue()
