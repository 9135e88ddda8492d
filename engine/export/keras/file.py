"""A model as a .keras file, of stock layers only. This runs in the TensorFlow process."""

import json
import tempfile
import zipfile
from pathlib import Path

from keras import layers

from ...training.model import Model
from .twin import twin


def keras_bytes(model: Model) -> bytes:
    whole = twin(model.network, model.weights, scaling=model.scaling)
    whole.add(layers.Rescaling(1 / model.temperature, name="calibration"))
    whole.add(layers.Softmax(name="probabilities"))
    with tempfile.TemporaryDirectory() as folder:
        whole.save(path := Path(folder) / "model.keras")
        with zipfile.ZipFile(path, "a") as archive:  # Keras itself has no place for class names
            archive.writestr("classes.json", json.dumps(model.classes))
        return path.read_bytes()
