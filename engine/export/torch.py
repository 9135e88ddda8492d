"""A model for PyTorch: a zip of model.py and weights.npz. Making it needs no PyTorch."""

import io
import zipfile
from pathlib import Path
from string import Template

import numpy as np

from ..errors import GlassnetError
from ..nn.activations import LeakyReLU, ReLU, Sigmoid, Tanh
from ..nn.batchnorm import EPSILON, MOMENTUM, BatchNorm
from ..nn.convolution import Conv
from ..nn.dense import Dense, Flatten
from ..nn.dropout import Dropout
from ..nn.layer import Array, Layer, Shape
from ..nn.pooling import AveragePool, MaxPool
from ..training.model import Model

TEMPLATE = Path(__file__).with_name("model.py.txt")
NAMES = {
    **{"W": "weight", "b": "bias", "gamma": "weight", "beta": "bias"},
    **{"mean": "running_mean", "variance": "running_var"},
}


def torch_bytes(model: Model) -> bytes:
    network = model.network
    parts: dict[str, list[str]] = {"features": [], "classifier": []}
    state: dict[str, Array] = {}
    for layer, own, shape in zip(
        network.layers, network.unpack(model.weights), network.shapes, strict=False
    ):
        part = "features" if len(shape) > 1 else "classifier"
        parts[part] += _modules(layer, shape)
        for name, array in own.items():
            turned = array.transpose(3, 2, 0, 1) if array.ndim == 4 else array.T
            state[f"{part}.{len(parts[part]) - 1}.{NAMES[name]}"] = np.ascontiguousarray(turned)

    source = Template(TEMPLATE.read_text("utf-8")).substitute(
        {part: _listing(modules) for part, modules in parts.items()},
        classes=repr(list(model.classes)),
        shape=", ".join(map(str, model.info.shape)),
        mean=list(model.scaling.mean),
        deviation=list(model.scaling.deviation),
        temperature=model.temperature,
    )
    weights, file = io.BytesIO(), io.BytesIO()
    np.savez(weights, allow_pickle=False, **state)
    with zipfile.ZipFile(file, "w") as archive:
        archive.writestr("model.py", source)
        archive.writestr("weights.npz", weights.getvalue())
    return file.getvalue()


def _listing(modules: list[str]) -> str:
    lines = "".join(f"\n            nn.{module}," for module in modules)
    return lines and f"{lines}\n        "


def _modules(layer: Layer, shape: Shape) -> list[str]:
    """The layer as calls into torch.nn, of which the last holds its parameters."""
    match layer:
        case Dense(units):
            return [f"Linear({shape[0]}, {units})"]
        case Conv(filters, kernel, stride):
            (top, bottom), (left, right) = map(layer.margins, shape[:2])
            call = f"Conv2d({shape[2]}, {filters}, {kernel}, stride={stride}"
            if top == bottom == left == right:
                return [f"{call}, padding={top})"]
            return [f"ZeroPad2d({(left, right, top, bottom)})", f"{call})"]
        case MaxPool(size):
            return [f"MaxPool2d({size})"]
        case AveragePool(size):
            return [f"AvgPool2d({size})"]
        case LeakyReLU(slope):
            return [f"LeakyReLU({float(slope)})"]
        case ReLU() | Sigmoid() | Tanh():
            return [f"{type(layer).__name__}()"]
        case Dropout(rate):
            return [f"Dropout({float(rate)})"]
        case BatchNorm():
            settings = f"{shape[-1]}, eps={EPSILON}, momentum={1 - MOMENTUM:g}"
            return [f"BatchNorm{2 if len(shape) > 1 else 1}d({settings})"]
        case Flatten():
            return []  # model.py flattens between its two parts
    raise GlassnetError(f"The layer {layer.kind} cannot be exported to PyTorch.")
