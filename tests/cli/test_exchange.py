import onnxruntime
import pytest

from engine.runs import control
from engine.runs.store import create_run, find_run
from engine.runs.worker import train
from engine.training.presets import preset


def test_export_then_import_and_nothing_is_overwritten(glassnet, trained, tmp_path):
    run, path = trained("linear", epochs=1), tmp_path / "new" / "work.glassnet"
    command = ["export", run.name, "--format", "run", "--output", path, "--json"]
    assert glassnet(*command).lines[0]["path"] == str(path)
    before, again = path.read_bytes(), glassnet(*command)
    assert again.returncode == 1 and "already exists" in again.stderr
    assert path.read_bytes() == before

    (bad := tmp_path / "notes.txt").write_text("Hello")
    result = glassnet("import", bad, path, "--json")
    assert result.returncode == 1 and "notes.txt cannot be imported" in result.stderr
    (line,) = result.lines
    assert line["run"] != run.id and find_run(line["run"]).state() == run.state()


def test_an_exported_model_gives_our_probabilities(glassnet, trained, tmp_path, mnist):
    run, path = trained("linear", epochs=1), tmp_path / "model.onnx"
    assert glassnet("export", run.id, "--format", "ONNX", "--output", path).returncode == 0
    pixels = mnist.images[:5].astype("float32")
    theirs = onnxruntime.InferenceSession(path).run(None, {"pixels": pixels})[0]
    assert theirs == pytest.approx(run.model().probabilities(pixels), abs=1e-4)


def test_the_config_file_reproduces_changes_made_in_mid_run(glassnet, tmp_path):
    run = create_run(preset("mlp", layers="dense 16, relu", epochs=2, train_images=1000, shift=1))
    train(run, one_epoch=True)
    control.set_learning_rate(run, 0.02)
    train(run)
    control.add_epochs(run, 2)
    digest, path = train(run).weights_digest, tmp_path / "config.json"
    glassnet("export", run.id, "--format", "config", "--output", path)
    (line,) = glassnet("train", "--config", path, "--json").lines
    assert (line["weights_digest"], line["epoch"]) == (digest, 4)
