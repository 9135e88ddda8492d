"""Each export, loaded in its real runtime by a Python that cannot import Glassnet."""

import io
import json
import pickle
import subprocess
import sys
import zipfile
from dataclasses import replace
from pathlib import Path

import numpy as np
import onnx
import onnxruntime
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image, ImageDraw

from engine import classify
from engine.data.dataset import DatasetInfo
from engine.errors import GlassnetError
from engine.export.formats import FORMATS, export_bytes, snippet
from engine.nn.notation import LAYERS, kinds_named
from engine.pictures.handwriting.framing import measure_framing
from engine.pictures.open import open_picture
from engine.pictures.prepare import prepare
from engine.training.config import RunConfig
from engine.training.model import Model

ROOT = Path(__file__).parents[2]
CLASSES = ('"""; raise SystemExit #', "$classes {0} \\", "猫\n'\x00", "=1+1")
CASES = [
    ("features, dense 3, features siny+xy+y", (2,), "unit"),
    ("", (5, 4, 3), "unit"),
    ("conv 4 kernel=4 stride=2 padding=same, batchnorm, relu, maxpool 2", (11, 14, 3), "z-score"),
    ("conv 3 stride=2 padding=2, tanh, avgpool 3, dropout 0.5, conv 2 kernel=2 padding=same",
     (16, 13, 1), "z-score"),
    ("batchnorm, conv 2 kernel=2 stride=3 padding=same, leaky-relu 0.3, flatten, batchnorm, "
     "dense 7, sigmoid, flatten, dropout 0, dense 6, leaky-relu 0", (9, 10, 1), "unit"),
    ("conv 6, hard-swish, residual(depthwise 3 padding=same, squeeze-excite 4, residual(relu)), "
     "frozen(depthwise 2 2 1, batchnorm, dropout, global-avgpool, dense 5), residual(dense 5)",
     (9, 8, 3), "z-score"),
]  # fmt: skip
LOADERS = {
    "keras": """
import keras, zipfile
def run(path, pixels):
    classes = json.loads(zipfile.Path(path, "classes.json").read_text())
    return classes, keras.saving.load_model(path)(pixels).numpy()
""",
    "onnx": """
import onnxruntime
def run(path, pixels):
    model = onnxruntime.InferenceSession(path)
    classes = json.loads(model.get_modelmeta().custom_metadata_map["classes"])
    name = "pixels" if pixels.ndim == 4 else "features"
    return classes, model.run(["probabilities"], {name: pixels})[0]
""",
    "torch": """
import importlib, torch, zipfile
def run(path, pixels):
    zipfile.ZipFile(path).extractall(folder := "unzipped" + path[0])
    model = importlib.import_module(folder + ".model")
    return model.CLASSES, model.load()(torch.from_numpy(pixels)).detach().numpy()
""",
}


def random_model(layers, shape, inputs="z-score"):
    rng = np.random.default_rng(0)
    mean, deviation = rng.uniform(60, 130, (2, shape[-1])).tolist()
    info = DatasetInfo(
        name="made-up", classes=CLASSES, shape=shape, sizes=(1, 0, 0), digest="",
        mean=mean, deviation=deviation,
    )  # fmt: skip
    config = RunConfig(layers=layers, inputs=inputs)
    network = config.network(shape, len(CLASSES))
    weights = network.initial_weights("he", rng)
    weights[network.weight_count :] += rng.uniform(-0.5, 0.5, network.size - network.weight_count)
    return Model(config, info, weights, temperature=1.7)


def pixels_for(model):
    return np.random.default_rng(1).uniform(0, 255, (5, *model.info.shape)).astype(np.float32)


def python(code, folder):
    done = subprocess.run([sys.executable, "-c", code], cwd=folder, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr[-3000:]
    return done.stdout.splitlines()


def test_the_cases_hold_every_kind_of_layer():
    kinds = kinds_named(", ".join(layers for layers, *_ in CASES))
    assert kinds == set(LAYERS) - {"mobilenet"}  # which is short for others


@pytest.mark.parametrize("name", FORMATS)
def test_exports_and_their_snippet_predict_what_the_engine_does(name, trained, install, tmp_path):
    if name == "torch":
        pytest.importorskip("torch")
    models, suffix = [random_model(*case) for case in CASES], FORMATS[name].suffix
    if name == "keras":  # all in one process, to import TensorFlow once
        (tmp_path / "models").write_bytes(pickle.dumps(models))
        python(
            f"import pickle, pathlib, sys; sys.path.insert(0, {str(ROOT)!r})\n"
            "from engine.export.keras.file import keras_bytes\n"
            "for i, model in enumerate(pickle.load(open('models', 'rb'))):\n"
            "    pathlib.Path(f'{i}.keras').write_bytes(keras_bytes(model))",
            tmp_path,
        )
    for index, model in enumerate(models):
        np.save(tmp_path / f"{index}.npy", pixels_for(model))
        if name != "keras":
            (tmp_path / f"{index}{suffix}").write_bytes(export_bytes(model, name))

    real, file_name = trained("linear", epochs=1).model(), f"Zoë's $run{suffix}"
    photo = Image.new("RGB", (300, 400), "white")
    ImageDraw.Draw(photo).line([(80, 90), (220, 90), (130, 320)], "navy", 12)
    photo.save(tmp_path / "photo.jpg")
    prepared = prepare(open_picture(tmp_path / "photo.jpg"), "handwriting", (28, 28, 1))
    expected = real.probabilities([prepared.pixels])[0]
    (tmp_path / file_name).write_bytes(export_bytes(real, name))
    (tmp_path / "example.py").write_text(snippet(real, name, file_name), "utf-8")
    install(tmp_path)

    *answers, shown = python(
        "import json, runpy, sys, numpy\nsys.modules.update(engine=None, glassnet=None)"
        f"{LOADERS[name]}"
        f"for i in range({len(models)}):\n"
        f"    classes, probabilities = run(f'{{i}}{suffix}', numpy.load(f'{{i}}.npy'))\n"
        "    print(json.dumps([classes, probabilities.tolist()]))\n"
        "del sys.modules['glassnet']\n"
        "runpy.run_path('example.py')",
        tmp_path,
    )
    for model, (classes, probabilities) in zip(models, map(json.loads, answers), strict=True):
        ours = model.probabilities(pixels_for(model))
        assert np.ptp(ours, axis=0).max() > 1e-3, "the pictures must matter"
        assert tuple(classes) == CLASSES
        np.testing.assert_allclose(probabilities, ours, atol=1e-5)
    label, probability = shown.split()
    assert label == real.classes[expected.argmax()]
    assert float(probability) == pytest.approx(expected.max(), abs=1e-4)


@given(
    st.tuples(st.integers(5, 12), st.integers(5, 12), st.sampled_from([1, 3])),
    st.integers(1, 5),
    st.integers(1, 4),
    st.sampled_from([0, 1, 3, "same"]),
)
def test_onnx_matches_for_any_convolution(shape, kernel, stride, padding):
    model = random_model(f"conv 2 {kernel} {stride} {padding}", shape)
    data, pixels = export_bytes(model, "onnx"), pixels_for(model)
    onnx.checker.check_model(data, full_check=True)
    theirs = onnxruntime.InferenceSession(data).run(None, {"pixels": pixels})[0]
    np.testing.assert_allclose(theirs, model.probabilities(pixels), atol=1e-5)


def test_only_keras_needs_tensorflow_and_nothing_needs_pytorch(monkeypatch):
    for library in ("tensorflow", "keras", "torch"):
        monkeypatch.setitem(sys.modules, library, None)
    model = random_model(*CASES[1])
    assert onnx.load_from_string(export_bytes(model, "onnx")).graph.input[0].name == "pixels"
    archive = zipfile.ZipFile(io.BytesIO(export_bytes(model, "torch")))
    assert archive.namelist() == ["model.py", "weights.npz"]
    with pytest.raises(GlassnetError, match="extra `tensorflow`"):
        export_bytes(model, "keras")


def test_the_snippet_frames_a_photo_as_the_runs_dataset_is_framed(mnist, tmp_path, monkeypatch):
    model, framing = random_model("", (16, 16, 1)), measure_framing(mnist.images[:99, 6:22, 6:22])
    info = model.info.model_copy(update={"preparation": "handwriting", "framing": framing})
    model = replace(model, info=info)
    monkeypatch.chdir(tmp_path)
    photo = Image.new("L", (200, 200), "white")
    ImageDraw.Draw(photo).line([(50, 50), (150, 50), (90, 160)], "black", 9)
    photo.save("photo.jpg")
    Path("m.onnx").write_bytes(export_bytes(model, "onnx"))
    exec(snippet(model, "onnx", "m.onnx").replace("glassnet.engine", "engine"), names := {})
    assert framing and (names["pixels"] == classify(model, "photo.jpg").prepared.pixels).all()


def test_the_snippet_for_unprepared_photos_needs_no_glassnet(tmp_path, monkeypatch):
    model = random_model("", (5, 4, 3))
    monkeypatch.chdir(tmp_path)
    Image.new("RGB", (90, 60), "teal").save("photo.jpg")
    Path("m.onnx").write_bytes(export_bytes(model, "onnx"))
    exec(code := snippet(model, "onnx", "m.onnx"), names := {})
    assert "glassnet" not in code
    assert names["probabilities"].max() == pytest.approx(
        classify(model, "photo.jpg").confidence, 1e-4
    )


def test_an_unknown_format_is_refused():
    with pytest.raises(GlassnetError, match="Choose from keras, onnx, torch"):
        export_bytes(random_model(*CASES[0]), "tflite")
