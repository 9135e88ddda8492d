"""Photos, from a folder to a fine-tuned run. The weights are downloaded once, as a user's are."""

import io
import shutil
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from unittest.mock import patch

import numpy as np
import onnxruntime
import pytest
from huggingface_hub import constants
from numpy.testing import assert_allclose
from PIL import Image, ImageDraw

from engine.cli.training import chosen_config
from engine.data.importers import import_dataset
from engine.errors import GlassnetError
from engine.explain.attribution import heat_map
from engine.explain.diagnosis import diagnose
from engine.export.formats import export_bytes
from engine.fast.large_images import FirstLayers
from engine.pictures import PHOTO_SHAPE
from engine.runs import archive
from engine.runs.run import Run
from engine.runs.state import amend
from engine.runs.store import SOFTER, all_runs, create_run
from engine.runs.unfreezing import can_unfreeze, keep_if_better, unfreeze
from engine.runs.worker import train
from engine.training import pretrained
from engine.training.config import RunConfig
from engine.training.model import Model
from engine.training.presets import preset
from engine.training.recipes import from_scratch, moved_to, recipe

LOGITS = [-1.123818, 0.968268, 0.512249, 0.065496, -0.364944, -2.012218, -0.241841, -0.651766]
"""What timm gives for the pattern below, for every 125th class of ImageNet."""


def photo(rng, name):
    """Something red or blue, on a cloudy ground."""
    ground = rng.integers(60, 200, (6, 6, 1), np.uint8).repeat(3, 2)
    picture = Image.fromarray(ground).resize((240, 240), Image.Resampling.BICUBIC)
    x, y = rng.integers(10, 140), rng.integers(10, 140)
    ImageDraw.Draw(picture).ellipse((x, y, x + 90, y + 90), name)
    return picture


@pytest.fixture
def balls(tmp_path):
    rng = np.random.default_rng(0)
    for name in ("blue", "red"):
        (tmp_path / "balls" / name).mkdir(parents=True)
        for number in range(6):
            photo(rng, name).save(tmp_path / "balls" / name / f"{number}.jpg")
    return import_dataset(tmp_path / "balls", "balls")


@pytest.fixture
def offline(tmp_path, monkeypatch):
    """Switches to an empty store, whose hub is a server that has nothing. Gives its requests."""
    asked = []

    class Hub(BaseHTTPRequestHandler):
        def do_HEAD(self):
            asked.append((self.path, self.headers))
            self.send_error(403)

        do_GET = do_HEAD

    def switch():
        address = f"http://127.0.0.1:{server.server_port}"
        template = address + "/{repo_id}/resolve/{revision}/{filename}"
        monkeypatch.setattr(constants, "ENDPOINT", address)
        monkeypatch.setattr(constants, "HUGGINGFACE_CO_URL_TEMPLATE", template)
        monkeypatch.setattr(constants, "HF_HUB_CACHE", str(tmp_path / "hub"))
        monkeypatch.setenv("GLASSNET_HOME", str(tmp_path / "empty"))
        return asked

    with HTTPServer(("127.0.0.1", 0), Hub) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield switch
        server.shutdown()


def test_logits_are_the_reference_implementations():
    config, (r, c, k) = preset("photos"), np.indices(PHOTO_SHAPE)
    pattern = ((r * (k + 1) + c * (3 - k) + r * c // 16) % 256).astype(np.uint8)[None]
    network, scaling = config.network(PHOTO_SHAPE, 1000), pretrained.pretrained_scaling(3)
    weights = pretrained.starting_weights(config, network, np.random.default_rng(0))
    stored, output = pretrained.stored_arrays(), network.unpack(weights)[-1]
    output["W"][:], output["b"][:] = stored["classifier.weight"].T, stored["classifier.bias"]
    plain = network.trace(weights, scaling(pattern))[-1]
    assert_allclose(plain[0, ::125], LOGITS, atol=1e-4)
    fast = FirstLayers(network, weights, scaling, len(network.layers))(pattern)
    assert_allclose(fast, plain, atol=1e-4)


@pytest.mark.parametrize("layers", ["conv 3, mobilenet", "frozen(mobilenet)"])
def test_it_must_come_first(layers):
    with pytest.raises(GlassnetError, match="put it first"):
        RunConfig(layers=layers).network(PHOTO_SHAPE, 2)


def test_photos_choose_their_preset_unless_one_is_named(balls):
    assert (balls.info.shape, balls.info.sizes) == (PHOTO_SHAPE, (10, 2, 0))
    assert chosen_config(None, dataset="balls") == recipe(balls.info) == moved_to(preset(), "balls")
    assert moved_to(recipe(balls.info), "mnist") == preset()
    assert recipe(balls.info).preset == "photos"
    assert chosen_config("handwriting", dataset="balls") == from_scratch(balls.info)


def test_a_photos_run_learns_and_travels(balls, offline):
    run, seen = create_run(recipe(balls.info).replace(epochs=8)), []
    state = train(run, watch=seen.append)
    assert (state.status, state.val_accuracy) == ("finished", 1)
    assert any(each.features_done is not None for each in seen) and diagnose(run) is None
    assert all(run.snapshot_path(step).stat().st_size < 20_000 for step in run.snapshots())

    model, pixels = run.model(), np.asarray(photo(np.random.default_rng(1), "red"))[:224, :224]
    assert heat_map(model, pixels, 1).shape == (224, 224)
    expected = model.probabilities([pixels])
    exported = onnxruntime.InferenceSession(export_bytes(model, "onnx"))
    assert_allclose(exported.run(None, {"pixels": [pixels.astype("f4")]})[0], expected, atol=1e-4)

    file, asked = archive.pack(run), offline()
    copy = archive.unpack(io.BytesIO(file), "The file")
    assert np.array_equal(copy.model().probabilities([pixels]), expected) and not asked


def test_the_heat_map_of_a_network_that_counts_colours_lies_on_the_colour(balls):
    model = Model(RunConfig(layers="avgpool 16, global-avgpool"), balls.info, np.zeros(8, "f4"))
    model.network.unpack(model.weights)[-1]["W"][:] = [[0, 1], [0, 0], [1, 0]]
    pixels = np.zeros(PHOTO_SHAPE, np.uint8)
    pixels[:64, 160:, 0] = pixels[160:, :64, 2] = 255
    heat = heat_map(model, pixels, 1)
    assert heat[32, 192] > 0 == heat[112, 112] and heat[192, 32] < 0


def test_a_fine_tuned_copy_is_kept_only_if_it_is_better(balls):
    train(run := create_run(recipe(balls.info).replace(epochs=2)))
    with patch("engine.runs.unfreezing.MOST_EPOCHS", 1):
        copy = unfreeze(run)
    assert train(copy).message.startswith("Fine-tuning") and not can_unfreeze(copy)
    before, after = (
        each.model(step).logits(balls.images[:1]) for each, step in [(run, None), (copy, 0)]
    )
    assert_allclose(after, SOFTER * before, atol=1e-5)
    amend(run, val_accuracy=0.0)
    twin = Run(shutil.copytree(copy.folder, copy.folder.with_name("twin")))
    assert keep_if_better(copy).kept
    amend(run, val_accuracy=1.0, val_jce=0.0)
    assert keep_if_better(copy).kept  # as is any run that is not on trial
    assert keep_if_better(twin).run == run and all_runs() == [copy, run]


def test_a_poor_run_from_scratch_is_offered_the_pretrained_network(balls):
    train(run := create_run(from_scratch(balls.info).replace(epochs=1)))
    amend(run, val_accuracy=0.5)
    assert diagnose(run).fixed == recipe(balls.info)


def test_with_no_hub_it_says_why_and_takes_the_file_from_a_folder(offline, home, tmp_path):
    pretrained.stored_arrays()
    right = shutil.copy(home / "cache/downloads/mobilenet.safetensors", tmp_path)
    asked = offline()
    with pytest.raises(pretrained.WeightsError, match=r"403.*--weights.*from scratch"):
        pretrained.fetch_weights()
    for path, headers in asked:
        assert path.endswith(f"{pretrained.REVISION}/{pretrained.FILE}")
        assert "torch" not in headers["user-agent"] and "authorization" not in headers
    with open(right, "rb") as file, pytest.raises(pretrained.WeightsError, match="damaged"):
        pretrained.accept_weights(file.read()[:-1] + b"?")
    assert asked and pretrained.needs_weights(preset("photos"))
    pretrained.accept_weights(tmp_path)
    assert not pretrained.needs_weights(preset("photos"))
