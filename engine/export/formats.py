"""The table of formats. Every export maps raw pixels to calibrated probabilities by itself.

Pixels are float32 in 0..255, shaped (n, height, width, channels).
"""

from collections.abc import Callable
from dataclasses import dataclass
from string import Template

from ..errors import GlassnetError
from ..training.model import Model
from .keras.process import in_keras
from .tables import no_counterpart
from .torch import torch_bytes


@dataclass(frozen=True)
class Format:
    title: str
    suffix: str
    snippet: str
    """A template for `snippet()` to fill in."""
    make: Callable[[Model], bytes]


def _example(imports: str, predict: str) -> str:
    return f"""{imports}
from glassnet.engine import ${{framing_import}}open_picture, prepare

# Prepare your photo as the training pictures were.
pixels = prepare(open_picture("photo.jpg"), $preparation, $shape$framing).pixels
assert pixels is not None, "Nothing is drawn in this photo."
batch = pixels[None].astype("float32")

{predict}
print(classes[probabilities.argmax()], probabilities.max())
"""


def _onnx_bytes(model: Model) -> bytes:
    from .onnx import onnx_bytes

    return onnx_bytes(model)


FORMATS = {
    "keras": Format(
        "Keras",
        ".keras",
        _example(
            "import json\nimport zipfile\n\nimport keras",
            "model = keras.saving.load_model($file)\n"
            'classes = json.loads(zipfile.Path($file, "classes.json").read_text())\n'
            "probabilities = model.predict(batch, verbose=0)[0]",
        ),
        lambda model: in_keras("export.keras.file:keras_bytes", model),
    ),
    "onnx": Format(
        "ONNX",
        ".onnx",
        _example(
            "import json\n\nimport onnxruntime",
            "model = onnxruntime.InferenceSession($file)\n"
            'classes = json.loads(model.get_modelmeta().custom_metadata_map["classes"])\n'
            'probabilities = model.run(None, {"pixels": batch})[0][0]',
        ),
        _onnx_bytes,
    ),
    "torch": Format(
        "PyTorch",
        ".zip",
        _example(
            "import sys\n\nimport torch",
            "sys.path.insert(0, $file)  # Python can import from a zip\n"
            "import model\n\n"
            "classes = model.CLASSES\n"
            "probabilities = model.load()(torch.from_numpy(batch))[0].detach().numpy()",
        ),
        torch_bytes,
    ),
}


def export_bytes(model: Model, format: str) -> bytes:
    """The whole export as one file. Only "keras" needs TensorFlow, and none needs PyTorch."""
    chosen = _format(format)
    if kinds := model.config.user_kinds:
        raise no_counterpart(kinds[0], chosen.title)
    return chosen.make(model)


def snippet(model: Model, format: str, file_name: str) -> str:
    """Python that classifies photo.jpg with the export saved as `file_name`."""
    info = model.info
    return Template(_format(format).snippet).substitute(
        file=repr(file_name),
        preparation=f'"{info.preparation}"',
        shape=info.shape,
        framing=f", {info.framing!r}" if info.framing else "",
        framing_import="Framing, " if info.framing else "",
    )


def _format(name: str) -> Format:
    if name not in FORMATS:
        raise GlassnetError(f'There is no format "{name}". Choose from {", ".join(FORMATS)}.')
    return FORMATS[name]
