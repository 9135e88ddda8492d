"""A model as a .keras file, of stock layers only. This runs in the TensorFlow process."""

import json
import tempfile
import zipfile
from pathlib import Path

import keras
from keras import layers

from ...training.model import Model
from ..about import carried
from .twin import twin


def keras_bytes(model: Model) -> bytes:
    logits = twin(model.network, model.weights, scaling=model.scaling)
    calibrated = layers.Rescaling(1 / model.temperature, name="calibration")(logits.outputs[0])
    probabilities = layers.Softmax(name="probabilities")(calibrated)
    whole = keras.Model(logits.inputs[0], probabilities, name="glassnet")
    with tempfile.TemporaryDirectory() as folder:
        whole.save(path := Path(folder) / "model.keras")
        with zipfile.ZipFile(path, "a") as archive:  # Keras itself has no place for class names
            for name, each in carried(model.info).items():
                archive.writestr(f"{name}.json", json.dumps(each))
        return path.read_bytes()
