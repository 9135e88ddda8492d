import pytest

from engine.data.builtin import download


@pytest.fixture
def failed_downloads(monkeypatch, tmp_path):
    """Fashion-MNIST is nowhere to be had. This lists the attempts to download it."""
    attempts = []

    def refuse(progress):
        attempts.append(progress)
        raise download.DownloadError("No network 403")

    monkeypatch.setenv("GLASSNET_HOME", str(tmp_path))
    monkeypatch.setattr(download, "local_folder", lambda: None)
    monkeypatch.setattr(download, "fetch", refuse)
    return attempts
