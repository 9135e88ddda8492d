"""A model for PyTorch: a zip of model.py and weights.npz. Making it needs no PyTorch."""

import io
import zipfile
from collections.abc import Callable, Iterator
from pathlib import Path
from pprint import pformat
from string import Template
from textwrap import indent
from typing import Any

import numpy as np

from ..nn.activations import HardSwish, LeakyReLU, ReLU, Sigmoid, Tanh
from ..nn.batchnorm import EPSILON, MOMENTUM, BatchNorm
from ..nn.blocks import Frozen, Residual
from ..nn.convolution import Conv, Depthwise, Sliding
from ..nn.dense import Dense, Flatten
from ..nn.dropout import Dropout
from ..nn.features import Features
from ..nn.layer import Array, Layer
from ..nn.pooling import AveragePool, GlobalAveragePool, MaxPool
from ..nn.squeeze_excite import SqueezeExcite
from ..training.model import Model
from .about import ENCODE, carried, input_name
from .tables import Placed, entry, placed

TEMPLATE = Path(__file__).with_name("model.py.txt")
Module = tuple[str, dict[str, Array]]
"""The call that makes a PyTorch module, and its state."""


def torch_bytes(model: Model) -> bytes:
    layers, state = _container("nn.Sequential", placed(model.network, model.weights))
    info = model.info
    columns = pformat(carried(info).get("columns"), width=100, sort_dicts=False)
    source = Template(TEMPLATE.read_text("utf-8")).substitute(
        layers=indent(layers, " " * 8).lstrip(),
        imports="" if info.has_images else "import pandas as pd\n",
        encoding="" if info.has_images else f"COLUMNS = {columns}\n\n\n{ENCODE}",
        given=input_name(len(info.shape)),
        about="in 0..255" if info.has_images else "from `encode`",
        classes=repr(list(model.classes)),
        shape=", ".join(map(str, model.info.shape)),
        mean=list(model.scaling.mean),
        deviation=list(model.scaling.deviation),
        temperature=model.temperature,
    )
    weights, file = io.BytesIO(), io.BytesIO()
    arrays = {f"layers.{name}": np.ascontiguousarray(array) for name, array in state.items()}
    np.savez(weights, allow_pickle=False, **arrays)
    with zipfile.ZipFile(file, "w") as archive:
        archive.writestr("model.py", source)
        archive.writestr("weights.npz", weights.getvalue())
    return file.getvalue()


def _container(name: str, layers: list[Placed]) -> Module:
    modules = [each for at in layers for each in entry(MODULES, at.layer, "PyTorch")(at.layer, at)]
    calls = indent("".join(f"{call},\n" for call, _ in modules), " " * 4)
    state = {f"{i}.{key}": a for i, (_, own) in enumerate(modules) for key, a in own.items()}
    return f"{name}(\n{calls})", state


def _slide(layer: Sliding, at: Placed, F: Array, options: str = "") -> Iterator[Module]:
    top, bottom, left, right = at.pads
    if top == bottom == left == right:
        options += f", padding={top}"
    else:
        yield f"nn.ZeroPad2d({(left, right, top, bottom)})", {}
    call = f"nn.Conv2d({at.shape[2]}, {F.shape[3]}, {layer.kernel}, stride={layer.stride}{options})"
    yield call, {"weight": F.transpose(3, 2, 0, 1), "bias": at.arrays["b"]}


def _dense(layer: Dense, at: Placed) -> list[Module]:
    state = {"weight": at.arrays["W"].T, "bias": at.arrays["b"]}
    return [(f"nn.Linear({at.shape[0]}, {layer.units})", state)]


def _batchnorm(layer: BatchNorm, at: Placed) -> list[Module]:
    settings = f"{at.shape[-1]}, eps={EPSILON}, momentum={1 - MOMENTUM:g}"
    names = ("weight", "bias", "running_mean", "running_var")
    state = dict(zip(names, at.arrays.values(), strict=True))
    return [(f"nn.BatchNorm{2 if len(at.shape) > 1 else 1}d({settings})", state)]


def _squeeze_excite(layer: SqueezeExcite, at: Placed) -> list[Module]:
    names = ("squeeze.weight", "squeeze.bias", "excite.weight", "excite.bias")
    state = {name: array.T for name, array in zip(names, at.arrays.values(), strict=True)}
    return [(f"SqueezeExcite({at.shape[2]}, {layer.units})", state)]


def _stateless(*calls: str) -> Callable[[Layer, Placed], list[Module]]:
    return lambda layer, at: [(call.format(layer), {}) for call in calls]


MODULES: dict[type[Layer], Callable[[Any, Placed], Iterator[Module] | list[Module]]] = {
    Dense: _dense,
    Flatten: lambda layer, at: [("Flatten()", {})] if len(at.shape) > 1 else [],
    Conv: lambda layer, at: _slide(layer, at, at.arrays["W"]),
    Depthwise: lambda layer, at: _slide(
        layer, at, at.arrays["W"][:, :, None], f", groups={at.shape[2]}"
    ),
    MaxPool: _stateless("nn.MaxPool2d({0.size})"),
    AveragePool: _stateless("nn.AvgPool2d({0.size})"),
    GlobalAveragePool: _stateless("nn.AdaptiveAvgPool2d(1)", "nn.Flatten()"),
    ReLU: _stateless("nn.ReLU()"),
    LeakyReLU: _stateless("nn.LeakyReLU({0.slope})"),
    Sigmoid: _stateless("nn.Sigmoid()"),
    Tanh: _stateless("nn.Tanh()"),
    HardSwish: _stateless("nn.Hardswish()"),
    Dropout: _stateless("nn.Dropout({0.rate})"),
    BatchNorm: _batchnorm,
    SqueezeExcite: _squeeze_excite,
    Features: _stateless("Features({0.chosen!r})"),
    Residual: lambda layer, at: [_container("Residual", at.inner)],
    Frozen: lambda layer, at: [_container("nn.Sequential", at.inner)],
}
