"""The user's own layers: the Python files in GLASSNET_HOME/layers.

A file is run only when one of its layers is asked for, so a broken one stops only its own runs.
"""

import hashlib
import re
import sys
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import MISSING, fields
from functools import lru_cache
from pathlib import Path
from types import ModuleType

from ..errors import GlassnetError
from ..nn.layer import Layer
from ..nn.notation import LAYERS, Kinds, kinds_in
from ..system.files import home
from ..system.processes import ENGINE
from .layer_guard import blamed_on, guard

KIND = re.compile(rb"""^\s*kind\s*(?::[^=\n]*)?=\s*["']([^"'\n]+)["']""", re.MULTILINE)
Versions = tuple[tuple[str, str], ...]
"""Each kind of the user's, with a digest of its file."""


class _Kinds(Mapping[str, type[Layer]]):
    def __init__(self) -> None:
        self.files: dict[str, dict[Path, bytes]] = {}
        for path in sorted((home() / "layers").glob("[!.]*.py")):
            source = path.read_bytes() if path.is_file() else b""
            for kind in KIND.findall(source):
                self.files.setdefault(kind.decode(errors="replace").lower(), {})[path] = source

    def __iter__(self) -> Iterator[str]:
        return iter({**LAYERS, **self.files})

    def __len__(self) -> int:
        return len([*self.__iter__()])

    def __contains__(self, kind: object) -> bool:
        return kind in LAYERS or kind in self.files

    def __getitem__(self, kind: str) -> type[Layer]:
        if kind in LAYERS:
            return LAYERS[kind]
        (path, source), *others = self.files[kind].items()
        if others:
            raise GlassnetError(f'{path} and {others[0][0]} both have a layer of kind "{kind}"')
        if kind not in (found := load_layers(path, source)):
            raise GlassnetError(f'{path} has kind = "{kind}" in a class that is no Layer')
        return found[kind]


def layer_kinds() -> Kinds:
    """Ours and the user's. Looking one of theirs up runs its file, and may raise GlassnetError."""
    return _Kinds()


def new_layer(kind: type[Layer]) -> Layer:
    """With its default settings, and small ones for those that have no default."""
    samples = {"float": 0.5, "bool": False, "str": "none"}
    needed = (f for f in fields(kind) if f.init and f.default is f.default_factory is MISSING)
    return kind(
        **{f.name: samples.get(getattr(f.type, "__name__", str(f.type)), 4) for f in needed}
    )


def layer_versions(kinds: Iterable[str]) -> Versions:
    """Of those kinds that the layers folder has now."""
    files = _Kinds().files
    return tuple(
        (kind, hashlib.sha256(b"".join(files[kind].values()).replace(b"\r", b"")).hexdigest()[:16])
        for kind in sorted(set(kinds))
        if kind in files and kind not in LAYERS
    )


def changes_since(versions: Versions) -> str:
    """What has become of the layers that a run was made with. Empty if they are as they were."""
    now = dict(layer_versions(kind for kind, _ in versions)) if versions else {}
    return " ".join(
        f'The layer "{kind}" has changed since this run was made, so its results may differ.'
        if kind in now
        else f'This run needs the layer "{kind}", which is not in {home() / "layers"}.'
        for kind, version in versions
        if now.get(kind) != version
    )


@lru_cache(64)
def load_layers(path: Path, source: bytes) -> dict[str, type[Layer]]:
    """Runs the file, and returns its layers by kind."""
    _answer_to_the_public_name()
    module = ModuleType(f"glassnet_layer_{hashlib.sha256(source).hexdigest()[:16]}")
    module.__file__, sys.modules[module.__name__] = str(path), module  # dataclasses look it up
    with blamed_on(path):
        exec(compile(source, path, "exec"), vars(module))
    found = kinds_in(module)
    for kind, layer in found.items():
        if kind in LAYERS or not re.fullmatch(r"[\w-]+", kind):
            raise GlassnetError(
                f'{path}: a kind is one word that no built-in layer has, such as "my-layer", '
                f'not "{kind}"'
            )
        guard(layer, path)
    return found


def _answer_to_the_public_name() -> None:
    """So that `from glassnet.engine import Layer` gives our class, and not a second copy's."""
    if ENGINE == "engine":
        for name, module in list(sys.modules.items()):
            if name.partition(".")[0] == ENGINE:
                sys.modules[f"glassnet.{name}"] = module
        vars(sys.modules.setdefault("glassnet", ModuleType("glassnet")))[ENGINE] = sys.modules[
            ENGINE
        ]
