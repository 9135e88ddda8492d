import pytest
from PIL import Image

from engine import list_runs


def test_train_resume_and_runs(glassnet, monkeypatch):
    (first,) = glassnet(
        "train", "--preset", "linear", "--epochs", 1, "--name", "[b]一", "--json"
    ).lines
    assert (first["status"], first["name"]) == ("finished", "[b]一")
    assert first["test_accuracy"] > 0.88 and first["val_accuracy"] > 0.88
    assert first["images_per_second"] * first["train_seconds"] == pytest.approx(50_000)
    (more,) = glassnet("resume", "[b]一", "--epochs", 1, "--json").lines
    assert (more["run"], more["epoch"]) == (first["run"], 2)
    assert glassnet("runs", "--json").lines == [more]
    monkeypatch.setenv("PYTHONIOENCODING", "cp1252")
    assert "[b]一" in glassnet("runs").stdout
    assert "already a run" in glassnet("train", "--name", "[b]一").stderr
    assert glassnet("runs", "delete", "[b]一", "--json").lines[0]["run"] == first["run"]
    assert list_runs() == []


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("train --preset big", 'no preset "big"'),
        ("train --epochs 0", "Epochs: should be at least 1"),
        ("train --epochs many", "--epochs"),
        ("train --dataset cats", 'no dataset "cats"'),
        ("train --config nowhere.json", "No such file or directory: nowhere.json"),
        ("resume nobody", 'no run "nobody"'),
    ],
)
def test_bad_input_is_one_line_and_makes_no_run(glassnet, arguments, cause):
    result = glassnet(*arguments.split(), "--json")
    assert result.returncode != 0 and result.stdout == ""
    assert cause in result.stderr and result.stderr.count("\n") == 1
    assert list_runs() == []


def test_a_home_that_cannot_be_written_is_named(glassnet, home):
    (home / "runs").write_text("a file in the way")
    result = glassnet("train", "--preset", "linear")
    assert result.returncode == 1 and str(home / "runs") in result.stderr


def test_one_bad_file_does_not_stop_the_rest(glassnet, trained, mnist, tmp_path):
    (tmp_path / "bad.png").write_text("no picture")
    Image.fromarray(mnist.images[mnist.test[0], ..., 0]).save(tmp_path / "seven.png")
    files = [tmp_path / name for name in ("bad.png", "missing.png", "seven.png")]
    result = glassnet("predict", "--run", trained("quick-cnn").id, *files, "--json")
    bad, missing, seven = result.lines
    assert result.returncode == 1 and bad["error"] and missing["error"]
    assert (seven["file"], seven["label"], seven["sure"]) == (str(files[2]), "7", True)
