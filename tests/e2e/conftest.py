import contextlib
import functools
import os
import shutil
import subprocess
import tempfile
from pathlib import Path

import pytest

import harness
from harness import EVTOP, WORKLOAD, Log, Program, Script, Workload
from terminal import Terminal


@pytest.fixture(autouse=True)
def plain_environment(monkeypatch, tmp_path):
    monkeypatch.setenv("XDG_CONFIG_HOME", str(tmp_path / "config"))
    monkeypatch.setenv("LC_ALL", "C.UTF-8")


@pytest.fixture(params=[[], ["--no-bpf"]], ids=["default", "no-bpf"])
def each_scan(request, monkeypatch):
    monkeypatch.setattr(harness, "COMMON_FLAGS", request.param)


def closing_factory(kind):
    with contextlib.ExitStack() as stack:
        yield lambda *args, **options: stack.enter_context(
            contextlib.closing(kind(*args, **options)))


@pytest.fixture
def workload():
    yield from closing_factory(Workload)


@pytest.fixture
def program():
    yield from closing_factory(Program)


@pytest.fixture
def log():
    yield from closing_factory(Log)


@pytest.fixture
def terminal():
    yield from closing_factory(Terminal)


@pytest.fixture(params=[(80, 24), (160, 50)], ids=["80x24", "160x50"])
def sized(request, terminal):
    """A terminal of each size in turn."""
    return functools.partial(terminal, size=request.param)


@pytest.fixture
def public():
    """A directory with copies of the programs that any user can run."""
    with tempfile.TemporaryDirectory() as directory:
        os.chmod(directory, 0o755)
        shutil.copy(EVTOP, directory)
        shutil.copy(WORKLOAD, directory)
        yield Path(directory)


@pytest.fixture
def network(workload):
    """The prefix that runs a command in a fresh, silent network namespace."""
    holder = workload(prefix=["unshare", "--net"])
    prefix = ["nsenter", f"--net=/proc/{holder.pid}/ns/net"]
    subprocess.run([*prefix, "ip", "link", "set", "lo", "up"], check=True)
    return prefix


@pytest.fixture
def mounts(workload):
    """The prefix that runs a command in a mount namespace of its own."""
    holder = workload(prefix=["unshare", "--mount", "--propagation", "private"])
    return ["nsenter", f"--mount=/proc/{holder.pid}/ns/mnt"]


@pytest.fixture
def script():
    yield from closing_factory(Script)


@pytest.fixture
def dead_fuse(mounts, script, tmp_path):
    """A directory in that namespace whose server takes every request and answers none."""
    (tmp_path / "dead").mkdir()
    script((harness.TOP / "tests/e2e/dead_fuse.py").read_text(), tmp_path / "dead", prefix=mounts)
    return tmp_path / "dead"


@pytest.fixture
def across(log, tmp_path):
    """Logs while the root moves from each tree to the next, and returns each step's rows."""
    def follow(trees, *arguments):
        root = tmp_path / "root"
        root.symlink_to(trees[0])
        running = log("--root", root, *arguments, interval=0.05)

        def move(tree):
            with running.frozen():
                root.unlink()
                root.symlink_to(tree)

        return [running.during(lambda: move(tree)) for tree in trees[1:]]
    return follow
