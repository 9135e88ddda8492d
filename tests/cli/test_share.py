"""One read-only copy of the built-in data and the weights, for many users."""

import hashlib
import os
import stat
import sys

import pytest
import typer

from engine.cli.share import share
from engine.data import builtin
from engine.errors import GlassnetError
from engine.training import pretrained
from engine.training.presets import preset

SAMPLE, WEIGHTS = "fashion-mnist-sample", b"weights"


@pytest.fixture
def teacher(tmp_path, monkeypatch):
    """A home with stand-ins for the two downloads."""
    sample = builtin.load_builtin(SAMPLE)
    monkeypatch.setenv("GLASSNET_HOME", str(tmp_path / "teacher"))
    monkeypatch.setattr(builtin.download, "local_folder", lambda: None)
    monkeypatch.setattr(pretrained, "SHA256", hashlib.sha256(WEIGHTS).hexdigest())
    builtin.keep_dataset(sample, builtin.cache.own("fashion-mnist"))
    pretrained.accept_weights(WEIGHTS)
    return sample


@pytest.fixture
def shared(teacher, tmp_path, monkeypatch):
    """Filled by a teacher who keeps all files private. The home is then a new student's."""
    folder, mask = tmp_path / "class" / "shared", os.umask(0o077)
    try:
        share(folder, ["fashion-mnist", SAMPLE, "mobilenet"])
    finally:
        os.umask(mask)
    monkeypatch.setenv("GLASSNET_HOME", str(tmp_path / "student"))
    assert builtin.needs_download("fashion-mnist") and pretrained.needs_weights(preset("photos"))
    monkeypatch.setenv("GLASSNET_SHARED", str(folder))
    return folder


def test_a_student_downloads_and_unpacks_nothing(teacher, shared, tmp_path):
    assert not builtin.needs_download("fashion-mnist")
    assert not pretrained.needs_weights(preset("photos"))
    assert builtin.load_builtin("fashion-mnist").info == teacher.info
    assert pretrained.stored_file() == WEIGHTS
    assert not (tmp_path / "student").exists()
    if sys.platform != "win32":
        modes = {stat.S_IMODE(path.stat().st_mode) for path in [shared, *shared.rglob("*")]}
        assert modes == {0o755, 0o644}


def test_a_damaged_shared_copy_is_passed_over_and_left_alone(teacher, shared, tmp_path):
    damaged = [shared / SAMPLE / "labels.npy", shared / pretrained.CACHED]
    for path in damaged:
        path.write_bytes(b"cut")
    pretrained.accept_weights(WEIGHTS)
    assert builtin.load_builtin(SAMPLE).info == teacher.info
    assert pretrained.stored_file() == WEIGHTS
    assert (tmp_path / "student" / "cache" / SAMPLE).is_dir()
    assert [path.read_bytes() for path in damaged] == [b"cut", b"cut"]


def test_a_failed_download_does_not_hold_up_the_rest(teacher, tmp_path, monkeypatch, capsys):
    def offline(name):
        raise builtin.download.DownloadError("No network.")

    monkeypatch.setattr(builtin, "load_builtin", offline)
    with pytest.raises(typer.Exit):
        share(tmp_path / "shared", ["fashion-mnist", "mobilenet"])
    assert capsys.readouterr() == ("Shared mobilenet.\n", "No network.\n")


def test_an_unknown_name_is_refused(tmp_path):
    with pytest.raises(GlassnetError, match='no "cifar" to share'):
        share(tmp_path / "shared", ["mnist", "cifar"])
    assert not (tmp_path / "shared").exists()
