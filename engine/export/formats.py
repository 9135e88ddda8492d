"""The table of formats. Every export maps raw inputs to calibrated probabilities by itself.

Pixels are float32 in 0..255, shaped (n, height, width, channels). Rows are (n, features).
"""

from collections.abc import Callable
from dataclasses import dataclass
from string import Template

from ..errors import GlassnetError
from ..training.model import Model
from .about import ENCODE, carried, input_name
from .keras.process import in_keras
from .tables import no_counterpart
from .torch import torch_bytes


@dataclass(frozen=True)
class Format:
    title: str
    suffix: str
    imports: str
    load: str
    """A template for the code that opens the file as `model`."""
    read: str
    """And for the expression that gives what the file carries under a `name`."""
    predict: str
    """And for the one that gives the probabilities of `batch`."""
    make: Callable[[Model], bytes]


PREPARED_PHOTO = """from glassnet.engine import ${framing_import}open_picture, prepare

$load

# Prepare your photo as the training pictures were.
pixels = prepare(open_picture("photo.jpg"), "$preparation", $shape$framing).pixels
assert pixels is not None, "Nothing is drawn in this photo."
batch = pixels[None].astype("float32")
"""
PLAIN_PHOTO = """import numpy as np
from PIL import Image, ImageOps

$load

photo = ImageOps.exif_transpose(Image.open("photo.jpg")).convert("$mode")
batch = np.asarray(ImageOps.fit(photo, $size), "float32").reshape(1, *$shape)
"""
TABLE = """import numpy as np
import pandas as pd
$encode
$load

batch = $encoder(pd.read_csv("rows.csv", dtype=str, keep_default_na=False), columns)
"""
ANSWERS = """
for probabilities in $predict:
    print(classes[probabilities.argmax()], probabilities.max())
"""


def _onnx_bytes(model: Model) -> bytes:
    from .onnx import onnx_bytes

    return onnx_bytes(model)


FORMATS = {
    "keras": Format(
        "Keras",
        ".keras",
        "import json\nimport zipfile\n\nimport keras",
        "model = keras.saving.load_model($file)",
        'json.loads(zipfile.Path($file, "$name.json").read_text())',
        "model.predict(batch, verbose=0)",
        lambda model: in_keras("export.keras.file:keras_bytes", model),
    ),
    "onnx": Format(
        "ONNX",
        ".onnx",
        "import json\n\nimport onnxruntime",
        "model = onnxruntime.InferenceSession($file)",
        'json.loads(model.get_modelmeta().custom_metadata_map["$name"])',
        'model.run(None, {"$given": batch})[0]',
        _onnx_bytes,
    ),
    "torch": Format(
        "PyTorch",
        ".zip",
        "import sys\n\nimport torch",
        "sys.path.insert(0, $file)  # Python can import from a zip\nimport model\n",
        "model.$NAME",
        "model.load()(torch.from_numpy(batch)).detach().numpy()",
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
    """Python that classifies photo.jpg, or rows.csv, with the export saved as `file_name`."""
    info, chosen, file = model.info, _format(format), repr(file_name)
    load = [Template(chosen.load).substitute(file=file)]
    for name in carried(info):
        read = Template(chosen.read).substitute(file=file, name=name, NAME=name.upper())
        load.append(f"{name} = {read}")
    photo = PLAIN_PHOTO if info.preparation == "none" else PREPARED_PHOTO
    has_encode = format == "torch"
    return Template(f"{chosen.imports}\n{photo if info.has_images else TABLE}{ANSWERS}").substitute(
        load="\n".join(load),
        predict=Template(chosen.predict).substitute(given=input_name(len(info.shape))),
        encode="" if has_encode else f"\n\n{ENCODE}\n",
        encoder="model.encode" if has_encode else "encode",
        preparation=info.preparation,
        shape=info.shape,
        size=info.shape[1::-1],
        mode="RGB" if info.shape[-1] == 3 else "L",
        framing=f", {info.framing!r}" if info.framing else "",
        framing_import="Framing, " if info.framing else "",
    )


def _format(name: str) -> Format:
    if name not in FORMATS:
        raise GlassnetError(f'There is no format "{name}". Choose from {", ".join(FORMATS)}.')
    return FORMATS[name]
