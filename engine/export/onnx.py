"""A model as an ONNX graph. Inside it, pictures are (n, channels, height, width)."""

import json
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from onnx import NodeProto, TensorProto, helper, numpy_helper

from ..errors import GlassnetError
from ..nn.activations import Activation, LeakyReLU
from ..nn.batchnorm import EPSILON, BatchNorm
from ..nn.convolution import Conv
from ..nn.dense import Dense, Flatten
from ..nn.dropout import Dropout
from ..nn.layer import Array, Layer, Shape
from ..nn.pooling import MaxPool, Pool
from ..training.model import Model

OPSET = 17
"""Old enough for runtimes from 2022 on."""


class _Chain:
    """Nodes in a row, each taking the output of the one before."""

    def __init__(self) -> None:
        self.nodes: list[NodeProto] = []
        self.constants: list[TensorProto] = []
        self.last = "pixels"

    def add(self, operator: str, *arrays: ArrayLike, name: str = "", **attributes: Any) -> None:
        name = name or f"{operator.lower()}_{len(self.nodes) + 1}"
        inputs = [self.last]
        for index, array in enumerate(arrays):
            inputs.append(f"{name}.{index}")
            self.constants.append(numpy_helper.from_array(np.asarray(array, "f4"), inputs[-1]))
        self.nodes.append(helper.make_node(operator, inputs, [name], name, **attributes))
        self.last = name


def onnx_bytes(model: Model) -> bytes:
    network, chain = model.network, _Chain()
    chain.add("Sub", model.scaling.mean)
    chain.add("Div", model.scaling.deviation)
    chain.add("Transpose", perm=[0, 3, 1, 2])
    for layer, own, shape in zip(
        network.layers, network.unpack(model.weights), network.shapes, strict=False
    ):
        _add_layer(chain, layer, own, shape)
    chain.add("Div", [model.temperature])
    chain.add("Softmax", name="probabilities", axis=1)

    pixels, probabilities = (
        helper.make_tensor_value_info(name, TensorProto.FLOAT, ["n", *shape])
        for name, shape in (("pixels", network.shapes[0]), (chain.last, network.shapes[-1]))
    )
    graph = helper.make_graph(chain.nodes, "glassnet", [pixels], [probabilities], chain.constants)
    whole = helper.make_model_gen_version(
        graph, opset_imports=[helper.make_opsetid("", OPSET)], producer_name="Glassnet"
    )
    helper.set_model_props(whole, {"classes": json.dumps(model.classes)})
    return bytes(whole.SerializeToString())


def _add_layer(chain: _Chain, layer: Layer, own: dict[str, Array], shape: Shape) -> None:
    match layer:
        case Dense():
            chain.add("Gemm", own["W"], own["b"])
        case Conv(stride=stride):
            (top, bottom), (left, right) = map(layer.margins, shape[:2])
            F = own["W"].transpose(3, 2, 0, 1)
            chain.add("Conv", F, own["b"], strides=[stride] * 2, pads=[top, left, bottom, right])
        case Pool(size):
            operator = "MaxPool" if isinstance(layer, MaxPool) else "AveragePool"
            chain.add(operator, kernel_shape=[size] * 2, strides=[size] * 2)
        case LeakyReLU(slope):
            chain.add("LeakyRelu", alpha=float(slope))
        case Activation():
            chain.add(layer.kind.title())
        case BatchNorm():
            chain.add("BatchNormalization", *own.values(), epsilon=EPSILON)
        case Flatten() if len(shape) > 1:
            chain.add("Transpose", perm=[0, 2, 3, 1])
            chain.add("Flatten")
        case Flatten() | Dropout():
            pass
        case _:
            raise GlassnetError(f"The layer {layer.kind} cannot be exported to ONNX.")
