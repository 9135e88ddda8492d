import os
import subprocess
import sys

import psutil

from tests.conftest import ROOT


def printed(program, **options):
    result = subprocess.run(
        [sys.executable, "-c", program], cwd=ROOT, capture_output=True, text=True, **options
    )
    assert result.returncode == 0, result.stderr
    return result.stdout.split()


def test_stepping_back_lowers_the_priority():
    (priority,) = printed(
        "import psutil; from engine.system.processes import step_back\n"
        "step_back(); print(int(psutil.Process().nice()))",
        start_new_session=True,
    )
    if sys.platform == "win32":
        assert int(priority) == psutil.BELOW_NORMAL_PRIORITY_CLASS
    else:
        assert int(priority) >= min(os.nice(0) + 10, 19)


def test_the_command_line_limits_apples_blas_before_numpy_loads(monkeypatch):
    monkeypatch.delenv("VECLIB_MAXIMUM_THREADS", raising=False)
    seen = printed(
        "import os, sys\n"
        "def hear(event, details):\n"
        "    if event == 'import' and details[0] == 'numpy':\n"
        "        print(os.environ.get('VECLIB_MAXIMUM_THREADS'))\n"
        "sys.addaudithook(hear)\n"
        "from engine.cli.main import build; build(['train'])"
    )
    assert set(seen) == {"1"}
