"""A model as an ONNX graph. Inside it, images are (n, channels, height, width)."""

import json
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from onnx import NodeProto, TensorProto, helper, numpy_helper

from ..nn.activations import HardSwish, LeakyReLU, ReLU, Sigmoid, Tanh
from ..nn.batchnorm import EPSILON, BatchNorm
from ..nn.blocks import Frozen, Residual
from ..nn.convolution import Conv, Depthwise
from ..nn.dense import Dense, Flatten
from ..nn.dropout import Dropout
from ..nn.features import Features
from ..nn.layer import Array, Layer
from ..nn.pooling import AveragePool, GlobalAveragePool, MaxPool, Pool
from ..nn.squeeze_excite import SqueezeExcite
from ..training.model import Model
from .about import carried, input_name
from .tables import Placed, entry, placed

OPSET = 17
"""Old enough for runtimes from 2022 on."""


class _Graph:
    """Nodes in a row, each taking the output of the one before, and `also` an earlier one."""

    def __init__(self, first: str) -> None:
        self.nodes: list[NodeProto] = []
        self.constants: list[TensorProto] = []
        self.last = first

    def add(
        self, operator: str, *arrays: ArrayLike, name: str = "", also: str = "", **attributes: Any
    ) -> None:
        name = name or f"{operator.lower()}_{len(self.nodes) + 1}"
        inputs = [self.last, also] if also else [self.last]
        for index, array in enumerate(arrays):
            inputs.append(f"{name}.{index}")
            self.constants.append(numpy_helper.from_array(np.asarray(array, "f4"), inputs[-1]))
        self.nodes.append(helper.make_node(operator, inputs, [name], name, **attributes))
        self.last = name

    def add_layers(self, layers: list[Placed]) -> None:
        for at in layers:
            entry(NODES, at.layer, "ONNX")(self, at.layer, at)


def onnx_bytes(model: Model) -> bytes:
    network, graph = model.network, _Graph(first := input_name(len(model.info.shape)))
    graph.add("Sub", model.scaling.mean)
    graph.add("Div", model.scaling.deviation)
    if len(network.shapes[0]) == 3:
        graph.add("Transpose", perm=[0, 3, 1, 2])
    graph.add_layers(placed(network, model.weights))
    graph.add("Div", [model.temperature])
    graph.add("Softmax", name="probabilities", axis=1)

    given, probabilities = (
        helper.make_tensor_value_info(name, TensorProto.FLOAT, ["n", *shape])
        for name, shape in ((first, network.shapes[0]), (graph.last, network.shapes[-1]))
    )
    whole = helper.make_model_gen_version(
        helper.make_graph(graph.nodes, "glassnet", [given], [probabilities], graph.constants),
        opset_imports=[helper.make_opsetid("", OPSET)],
        producer_name="Glassnet",
    )
    helper.set_model_props(
        whole, {name: json.dumps(each) for name, each in carried(model.info).items()}
    )
    return bytes(whole.SerializeToString())


def _slide(graph: _Graph, stride: int, at: Placed, F: Array, group: int = 1) -> None:
    top, bottom, left, right = at.pads
    F, pads = F.transpose(3, 2, 0, 1), [top, left, bottom, right]
    graph.add("Conv", F, at.arrays["b"], strides=[stride] * 2, pads=pads, group=group)


def _pool(graph: _Graph, operator: str, layer: Pool) -> None:
    graph.add(operator, kernel_shape=[layer.size] * 2, strides=[layer.size] * 2)


def _global_pool(graph: _Graph, layer: Layer, at: Placed) -> None:
    graph.add("GlobalAveragePool")
    graph.add("Flatten")


def _flatten(graph: _Graph, layer: Layer, at: Placed) -> None:
    if len(at.shape) > 1:
        graph.add("Transpose", perm=[0, 2, 3, 1])
        graph.add("Flatten")


def _squeeze_excite(graph: _Graph, layer: Layer, at: Placed) -> None:
    x, own = graph.last, at.arrays
    graph.add("GlobalAveragePool")
    graph.add("Conv", own["W1"].T[..., None, None], own["b1"])
    graph.add("Relu")
    graph.add("Conv", own["W2"].T[..., None, None], own["b2"])
    graph.add("HardSigmoid", alpha=1 / 6)
    graph.add("Mul", also=x)


def _residual(graph: _Graph, layer: Layer, at: Placed) -> None:
    x = graph.last
    graph.add_layers(at.inner)
    graph.add("Add", also=x)


def _features(graph: _Graph, layer: Features, at: Placed) -> None:
    p, (A, B, S, c) = graph.last, layer.matrices(at.shape[0])
    graph.add("MatMul", S)
    graph.add("Sin")
    sines, graph.last = graph.last, p
    graph.add("MatMul", A)
    first, graph.last = graph.last, p
    graph.add("Gemm", B, c)
    graph.add("Mul", also=first)
    graph.add("Add", also=sines)


NODES: dict[type[Layer], Callable[[_Graph, Any, Placed], None]] = {
    Dense: lambda g, layer, at: g.add("Gemm", at.arrays["W"], at.arrays["b"]),
    Flatten: _flatten,
    Features: _features,
    Conv: lambda g, layer, at: _slide(g, layer.stride, at, at.arrays["W"]),
    Depthwise: lambda g, layer, at: _slide(
        g, layer.stride, at, at.arrays["W"][:, :, None], group=at.shape[2]
    ),
    MaxPool: lambda g, layer, at: _pool(g, "MaxPool", layer),
    AveragePool: lambda g, layer, at: _pool(g, "AveragePool", layer),
    GlobalAveragePool: _global_pool,
    ReLU: lambda g, layer, at: g.add("Relu"),
    LeakyReLU: lambda g, layer, at: g.add("LeakyRelu", alpha=float(layer.slope)),
    Sigmoid: lambda g, layer, at: g.add("Sigmoid"),
    Tanh: lambda g, layer, at: g.add("Tanh"),
    HardSwish: lambda g, layer, at: g.add("HardSwish"),
    Dropout: lambda g, layer, at: None,
    BatchNorm: lambda g, layer, at: g.add(
        "BatchNormalization", *at.arrays.values(), epsilon=EPSILON
    ),
    SqueezeExcite: _squeeze_excite,
    Residual: _residual,
    Frozen: lambda g, layer, at: g.add_layers(at.inner),
}
