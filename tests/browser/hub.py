"""A real JupyterHub on loopback, installed as docs/teaching.md says.

It lives in its own namespaces of mounts and processes, so that its users, files and processes are
gone when the test ends, even by a kill.
"""

import os
import secrets
import shutil
import socket
import ssl
import subprocess
import sys
import time
import urllib.request
from contextlib import contextmanager, suppress
from pathlib import Path

import psutil
import pytest

from tests.browser.conftest import ROOT

PYTHON = "/usr/bin/python3"
"""The system's own, since students may be unable to read the one that runs the tests."""
PATH = "/opt/glassnet/bin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin"
HOST = "class.example.org"
NAMESPACES = ("unshare", "--mount", "--pid", "--fork", "--kill-child", "--mount-proc")
PRIVATE_ETC = """
    mount -t tmpfs none "$1/changes"
    for name in etc opt; do
        mkdir "$1/changes/$name" "$1/changes/$name-work"
        mount -t overlay none "/$name" \
            -o "lowerdir=/$name,upperdir=$1/changes/$name,workdir=$1/changes/$name-work"
    done
    mkdir -p /opt/glassnet /etc/jupyterhub
    mount --bind "$1/glassnet" /opt/glassnet
"""
INSTALL = f"""
    {PYTHON} -m venv /opt/glassnet
    git clone --quiet "$1" /opt/glassnet/clone
    /opt/glassnet/bin/pip install --quiet "/opt/glassnet/clone[hub]"
    npm install --global --prefix /opt/glassnet configurable-http-proxy
"""
SET_UP = f"""
    openssl req -x509 -newkey rsa:2048 -noenc -subj /CN={HOST} -addext subjectAltName=IP:127.0.0.1 \
        -out /etc/jupyterhub/fullchain.pem -keyout /etc/jupyterhub/privkey.pem
    cp "$1" /etc/jupyterhub/jupyterhub_config.py
    for folder in /home /tmp /var/log; do mount -t tmpfs none $folder; done
    GLASSNET_HOME=/tmp/teacher /opt/glassnet/bin/glassnet share /opt/glassnet/shared --only mnist
    groupadd --force glassnet
"""


def skip_unless_possible():
    if sys.platform != "linux" or os.geteuid() != 0:
        pytest.skip("a hub with system users needs Linux, and root")
    needed = (PYTHON, "npm", "git", "openssl", "unshare", "nsenter", "runuser", "useradd")
    if missing := [name for name in needed if not shutil.which(name)]:
        pytest.skip(f"a hub needs {', '.join(missing)}")
    if subprocess.run([PYTHON, "-c", "import ensurepip, tomllib"], capture_output=True).returncode:
        pytest.skip(f"{PYTHON} must be 3.11 or later, with its venv module")
    if subprocess.run([*NAMESPACES, "true"], capture_output=True).returncode:
        pytest.skip("this container does not allow private mounts")


class Machine:
    """The inside of the namespaces, whose first process has the id `pid`."""

    def __init__(self, pid):
        self.first, self.passwords = psutil.Process(pid), {}
        self.enter = ["nsenter", f"--target={pid}", "--mount", "--pid"]

    def shell(self, script, *arguments):
        command = [*self.enter, "sh", "-euc", script, "sh", *map(str, arguments)]
        result = subprocess.run(command, capture_output=True, text=True, umask=0o022)
        assert result.returncode == 0, result.stdout + result.stderr

    def run_as(self, user, *command):
        command = [*self.enter, "runuser", "-u", user, "--", *map(str, command)]
        return subprocess.run(command, capture_output=True, text=True, env={"PATH": PATH})

    def add_user(self, name, *options):
        self.passwords[name] = secrets.token_hex(8)
        script = 'pair=$1; shift; useradd --create-home "$@"; echo "$pair" | chpasswd'
        self.shell(script, f"{name}:{self.passwords[name]}", *options, name)

    def path(self, inside):
        return Path(f"/proc/{self.first.pid}/root{inside}")

    def processes(self, user):
        uid, found = self.path(f"/home/{user}").stat().st_uid, []
        for process in self.hub.children(recursive=True):
            with suppress(psutil.NoSuchProcess):
                found += [process] if process.uids().real == uid else []
        return found

    def start_hub(self, log):
        """The shipped config, with the certificate that it asks for, on free ports."""
        public, hub, proxy = free_ports(3)
        command = [
            *(*self.enter, "env", "--chdir=/etc/jupyterhub", "jupyterhub"),
            f"--JupyterHub.bind_url=https://127.0.0.1:{public}",
            "--JupyterHub.ssl_cert=/etc/jupyterhub/fullchain.pem",
            "--JupyterHub.ssl_key=/etc/jupyterhub/privkey.pem",
            f"--JupyterHub.hub_bind_url=http://127.0.0.1:{hub}",
            f"--ConfigurableHTTPProxy.api_url=http://127.0.0.1:{proxy}",
        ]
        node = Path(shutil.which("node")).parent
        self.hub = psutil.Popen(command, env={"PATH": f"{PATH}:{node}"}, stdout=log, stderr=log)
        self.address = f"https://{HOST}:{public}"
        health = f"https://127.0.0.1:{public}/hub/health"
        trust = ssl.create_default_context(cafile=self.path("/etc/jupyterhub/fullchain.pem"))
        for _ in range(1200):
            assert self.hub.poll() is None, Path(log.name).read_text()
            with suppress(OSError), urllib.request.urlopen(health, context=trust):
                return
            time.sleep(0.1)
        pytest.fail("the hub did not answer")


def free_ports(count):
    probes = [socket.create_server(("127.0.0.1", 0)) for _ in range(count)]
    ports = [probe.getsockname()[1] for probe in probes]
    for probe in probes:
        probe.close()
    return ports


@contextmanager
def running_hub(folder):
    """Gives a Machine, with the checkout's last commit installed. The log is hub.log."""
    skip_unless_possible()
    for name in ("changes", "glassnet"):
        (folder / name).mkdir()
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    try:
        with (
            psutil.Popen([*NAMESPACES, "sh", "-c", "echo; exec cat"], **pipes) as holder,
            (folder / "hub.log").open("w") as log,
        ):
            holder.stdout.readline()
            machine = Machine(holder.children()[0].pid)
            machine.shell(PRIVATE_ETC, folder)
            machine.shell(INSTALL, ROOT.as_uri())
            machine.shell(SET_UP, ROOT / "docs" / "jupyterhub_config.py")
            machine.start_hub(log)
            yield machine
    finally:
        shutil.rmtree(folder / "glassnet")
