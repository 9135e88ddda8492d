"""The engine's own source, cut to the lines that a lesson is about."""

import ast
import inspect
from collections.abc import Callable
from functools import cache
from itertools import dropwhile
from textwrap import dedent
from typing import Literal

Part = Literal["whole", "forward", "backward"]


@cache
def excerpt(function: Callable[..., object], part: Part = "whole", since: str = "") -> str:
    """The function without its docstring, under a comment that says where it lives.

    A layer's `forward` holds its `backward`; `part` keeps only the one or the other. The lines
    before the first that contains `since` are left out.
    """
    source = dedent(inspect.getsource(function))
    lines, tree = source.splitlines(), ast.parse(source).body[0]
    assert isinstance(tree, ast.FunctionDef)
    inner = [n for n in tree.body if isinstance(n, ast.FunctionDef) and n.name == "backward"]
    if inner and part == "backward":
        lines = lines[inner[0].lineno - 1 : inner[0].end_lineno]
    elif inner and part == "forward":
        lines = lines[: inner[0].lineno - 1]
    elif ast.get_docstring(tree):
        del lines[tree.body[0].lineno - 1 : tree.body[0].end_lineno]
    lines = list(dropwhile(lambda line: since not in line, lines))
    file = function.__module__.removeprefix("glassnet.").replace(".", "/")
    return f"# {file}.py: {function.__qualname__}\n" + dedent("\n".join(lines)).rstrip()
