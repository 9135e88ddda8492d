"""Ctrl-C as a terminal sends it: to every process that the command has not set apart."""

import json
import subprocess
import sys

from engine import list_runs
from tests.conftest import ROOT
from tests.runs.test_worker import until

TERMINAL = """
import os, signal, subprocess, sys
if sys.platform == "win32":  # a process inherits deafness to Ctrl-C
    import ctypes
    ctypes.windll.kernel32.SetConsoleCtrlHandler(None, False)
signal.signal(signal.SIGINT, lambda *_: None)
command = subprocess.Popen(sys.argv[1:], stdin=subprocess.DEVNULL)
sys.stdin.read()
os.kill(0, signal.CTRL_C_EVENT if sys.platform == "win32" else signal.SIGINT)
try:
    sys.exit(command.wait(120))
finally:
    command.kill()
"""


def test_ctrl_c_pauses_a_team_and_keeps_its_steps(monkeypatch):
    monkeypatch.setenv("GLASSNET_CORES", "2")
    train = ["-m", "engine", "train", "--preset", "quick-cnn", "--epochs", "1000", "--json"]
    with subprocess.Popen(
        [sys.executable, "-c", TERMINAL, sys.executable, *train],
        cwd=ROOT,
        text=True,
        start_new_session=True,
        creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),  # a console of its own
        **dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE),
    ) as terminal:
        until(lambda: any(run.state().step for run in list_runs()))
        (run,) = list_runs()
        step = run.state().step
        output, errors = terminal.communicate()
    assert (terminal.returncode, errors) == (
        130,
        f"Paused. `glassnet resume {run.id}` carries on.\n",
    )
    assert json.loads(output)["status"] == "paused" and run.checkpoint().step >= step
