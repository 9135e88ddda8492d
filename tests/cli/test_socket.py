"""`glassnet --socket`, and the entry in JupyterLab's launcher that uses it."""

import os
import socket
import stat
import subprocess
import sys
import tempfile
from pathlib import Path

import pytest
from streamlit.proto.BackMsg_pb2 import BackMsg
from streamlit.proto.ForwardMsg_pb2 import ForwardMsg
from websockets.sync.client import unix_connect

from engine.cli import serve
from engine.cli.launcher import server_process
from engine.errors import GlassnetError

unix = pytest.mark.skipif(sys.platform == "win32", reason="Windows has no Unix sockets")


@pytest.fixture
def path():
    with tempfile.TemporaryDirectory() as folder:  # pytest's own may be too long for a socket
        yield Path(folder, "s")


def first_message(path, site):
    """What the server tells a browser that has come through a proxy at `site`."""
    with unix_connect(path, f"ws://{site}/_stcore/stream", origin=f"http://{site}") as stream:
        request = BackMsg()
        request.rerun_script.SetInParent()
        stream.send(request.SerializeToString())
        while not (message := ForwardMsg.FromString(stream.recv(60))).HasField("new_session"):
            pass
        return message.new_session


@unix
def test_the_launcher_serves_the_themed_dashboard_to_its_owner_alone(path, glassnet):
    with socket.socket(socket.AF_UNIX) as left_by_a_kill:
        left_by_a_kill.bind(str(path))
    entry = server_process()
    assert Path(entry["launcher_entry"]["icon_path"]).is_file()
    with subprocess.Popen(
        [part.format(unix_socket=path) for part in entry["command"]],
        cwd=path.parent,
        env=os.environ | entry["environment"] | {"PYTHONPATH": str(serve.ROOT)},
        umask=0,
        stdout=subprocess.PIPE,
        text=True,
    ) as server:
        try:
            assert server.stdout.readline() == f"Glassnet is listening on {path}\n"
            assert stat.S_IMODE(path.stat().st_mode) == 0o600
            second = glassnet("--socket", path)
            assert second.stderr == f"Another server is listening on {path}.\n"
            session = first_message(path, "class.example.org")
            assert session.custom_theme.light.primary_color == "#1668b8"
            assert not session.config.gather_usage_stats
        finally:
            server.terminate()
    assert not path.exists()


@unix
def test_a_path_that_cannot_be_a_socket_is_refused_and_left_alone(path):
    path.write_text("notes")
    for bad, why in [
        (path, "already exists, and is not a socket"),
        (path.parent, "already exists, and is not a socket"),
        (path.with_name("absent") / "s", "Cannot make the socket .*: No such file"),
        (path.with_name("é" * 60), r"can have 10\d bytes"),
    ]:
        with pytest.raises(GlassnetError, match=why):
            serve.serve_on_socket(bad)
    assert [*path.parent.iterdir()] == [path] and path.read_text() == "notes"


def test_windows_is_sent_to_a_port(path, monkeypatch):
    with monkeypatch.context() as patch, pytest.raises(GlassnetError, match="Use --port"):
        patch.setattr(sys, "platform", "win32")
        serve.serve_on_socket(path)


def test_a_socket_and_a_port_together_are_refused(path, glassnet):
    result = glassnet("--socket", path, "--port", 8501)
    assert (result.returncode, result.stderr) == (1, "Give --port or --socket, not both.\n")
    assert not path.exists()
