"""These tests are given a program in EVTOP, and use nothing else of any build."""

import contextlib
import subprocess
import sys
from pathlib import Path

import pytest

sys.path.append(str(Path(__file__).resolve().parents[1] / "e2e"))

from harness import MIB, started  # noqa: E402
from terminal import Terminal  # noqa: E402

WORKLOAD = """
import sys
held = b"x" * int(sys.argv[1])
open("/proc/self/comm", "wb").write(b"busy-\\xc3\\xa9\\xff")
print(flush=True)
while True:
    pass
"""


@pytest.fixture(autouse=True)
def plain_environment(monkeypatch, tmp_path):
    monkeypatch.setenv("XDG_CONFIG_HOME", str(tmp_path / "config"))
    monkeypatch.setenv("LC_ALL", "C.UTF-8")


@pytest.fixture
def busy():
    """The pid of a process that spins, holds 200 MiB, and has a name that is partly UTF-8."""
    with started([sys.executable, "-c", WORKLOAD, str(200 * MIB)], stdout=subprocess.PIPE) as process:
        process.stdout.readline()
        yield process.pid
        process.kill()


@pytest.fixture
def terminal():
    with contextlib.ExitStack() as stack:
        yield lambda *args, **options: stack.enter_context(contextlib.closing(Terminal(*args, **options)))
