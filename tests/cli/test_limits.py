"""The command line on a machine that is short of something. These need Linux."""

import subprocess
import sys
from pathlib import Path

import pytest

from engine import list_runs

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="uses ulimit and mount")


def shell(script):
    script = script.replace("glassnet", f"{sys.executable} -m engine")
    root = Path(__file__).parents[2]
    return subprocess.run(["bash", "-c", script], cwd=root, capture_output=True, text=True)


def test_under_a_memory_cap_a_large_network_is_refused_and_a_small_one_trains(tmp_path, mnist):
    (tmp_path / "big.json").write_text('{"layers": "dense 9000, relu, dense 9000", "epochs": 1}')
    capped = "ulimit -v 2000000; OPENBLAS_NUM_THREADS=1 glassnet train"
    result = shell(f"{capped} --config {tmp_path}/big.json")
    assert result.returncode == 1 and "GB of memory" in result.stderr and list_runs() == []
    assert shell(f"{capped} --preset linear --epochs 1").returncode == 0


def test_a_really_full_disk_and_a_read_only_one(home, mnist):
    if shell("unshare -rm mount -t tmpfs none /tmp").returncode:
        pytest.skip("this system does not let a test mount its own disk")
    (runs := home / "runs").mkdir()
    steps = (
        f"mount -t tmpfs -o size=12m none {runs}",
        "glassnet train --preset linear --epochs 1 --name first >/dev/null",
        "glassnet train --preset mlp --name second >/dev/null",
        f"mount -o remount,ro {runs}",
        "glassnet train --preset linear",
        "glassnet runs",
    )
    result = shell(f"unshare -rm sh -c '{'; '.join(steps)}'")
    full, read_only = result.stderr.splitlines()
    assert "No space left" in full and "Read-only file system" in read_only
    _, second, first = result.stdout.splitlines()
    assert "failed" in second and "finished" in first
