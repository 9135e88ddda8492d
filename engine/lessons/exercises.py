"""Exercises: a layer from `nn/` with its equations taken out, for a student to write again.

The file is cut from the definition's own source, so the two cannot drift apart.
"""

import ast
import inspect
from textwrap import dedent, indent

from ..errors import GlassnetError
from ..nn.notation import LAYERS

EXERCISES: dict[str, tuple[str, ...]] = {
    "sigmoid": ("A", "dZ"),
    "relu": ("A", "dZ"),
    "dense": ("Z", "W", "b", "dx"),
    "maxpool": ("y", "winner", "d_tiles"),
    "conv": ("O", "W", "b", "dP"),
    "batchnorm": ("sigma", "x_hat", "y", "beta", "gamma", "dy", "dx"),
}
"""In order of difficulty: each kind, with the variables and gradients that are left to write."""
HINTS = {
    "sigmoid": "Z, A, dA and dZ all have one shape, whatever it is.",
    "relu": "Z, A, dA and dZ all have one shape, whatever it is.",
    "dense": "Z and dZ are (n, units). In NumPy, · is @ and xᵀ is x.T.",
    "maxpool": "x is (n, height, width, channels), and y and dy (n, rows, columns, channels).\n"
    "tiles and d_tiles are (n, rows, columns, size², channels).",
    "conv": "P is (windows, k·k·channels), F (k·k·channels, filters), and O (windows, filters).\n"
    "The gradient of W must have the shape of `kernels`.",
    "batchnorm": "x is (n, units) or (n, height, width, channels); γ and β have one number for\n"
    "each unit or channel. Sums are over `axes`.",
}
TEMPLATE = '''\
"""Exercise: {name}. Replace each `...` with your own code, then run

    glassnet check THIS_FILE

Once it passes, put it in GLASSNET_HOME/layers, and train with the layer "my-{name}".
"""

from dataclasses import dataclass

import numpy as np
from glassnet.engine.nn.{module} import {imports}


@dataclass(frozen=True)
class My{title}({title}):
    """{equations}

{hint}
    """

    kind = "my-{name}"
    exercise = "{name}"

{forward}
'''


def summary(name: str) -> str:
    return (inspect.getdoc(LAYERS[name]) or "").splitlines()[0]


def exercise_file(name: str, solved: bool = False) -> str:
    if name not in EXERCISES:
        raise GlassnetError(f'There is no exercise "{name}". Choose from {", ".join(EXERCISES)}.')
    layer = LAYERS[name]
    source = dedent(inspect.getsource(layer.forward))
    tree = ast.parse(source)
    used = {node.id for node in ast.walk(tree) if isinstance(node, ast.Name)} - {"np"}
    needed = {layer.__name__} | (used & vars(inspect.getmodule(layer)).keys())
    return TEMPLATE.format(
        name=name,
        title=layer.__name__,
        module=layer.__module__.rpartition(".")[2],
        imports=", ".join(sorted(needed)),
        equations=indent(inspect.getdoc(layer) or "", "    ").strip(),
        hint=indent(HINTS[name], "    "),
        forward=indent(source if solved else _with_gaps(source, tree, name), "    ").rstrip(),
    )


def _with_gaps(source: str, tree: ast.AST, name: str) -> str:
    lines = source.splitlines()
    for node in ast.walk(tree):
        if isinstance(node, ast.Assign | ast.AnnAssign) and node.value:
            target = node.targets[-1] if isinstance(node, ast.Assign) else node.target
            key = target.slice if isinstance(target, ast.Subscript) else target
            if ast.unparse(key).strip("'") in EXERCISES[name]:
                line = lines[node.lineno - 1].encode()[: node.value.col_offset].decode()
                lines[node.lineno - 1] = f"{line.rstrip('(')}..."
    return "\n".join(lines)
