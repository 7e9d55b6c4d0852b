"""Functions have their names in every language."""

import os
import re
import shutil
from pathlib import Path

import pytest

from harness import SLOW, TOP, needs_libdw, needs_root, output_of, parse, run, weight

pytestmark = [needs_libdw, pytest.mark.slow]
SOURCES = TOP / "tests/workloads/languages"

# Makes code that spins, and names it as a runtime would.
COMPILER = """
import ctypes, mmap, os, platform, sys
code = mmap.mmap(-1, 4096, mmap.MAP_PRIVATE, mmap.PROT_READ | mmap.PROT_WRITE | mmap.PROT_EXEC)
code.write(b"\\xeb\\xfe" if platform.machine() == "x86_64" else b"\\0\\0\\0\\x14")
address, path = ctypes.addressof(ctypes.c_char.from_buffer(code)), f"/tmp/perf-{os.getpid()}.map"
with open(path, "w") as file:
    file.write(f"{address:x} 10 replaced\\n{address:x} 4 made; at run time\\n")
exec(sys.argv[1])
print("ready", flush=True)
ctypes.CFUNCTYPE(None)(address)()
"""


def needs(command):
    return pytest.mark.skipif(not shutil.which(command), reason=f"{command} is not installed")


def attach(pid):
    result = run("-j", "-P", "profile", "-n", 1, "-d", 0.5, "-p", pid)
    return parse(result.stdout), result.stderr


def measure(*command):
    return [row for row in parse(run("-j", "-P", "profile", "--output", "/dev/stdout", "--", *command).stdout)
            if "stack" in row]


def share(found, pattern):
    return 100 * weight(found, "stack_cpu_time", pattern) / weight(found, "stack_cpu_time")


@pytest.fixture
def runtime(program, tmp_path):
    """Starts a program, and afterwards removes its map."""
    pids = []

    def start(*command):
        pids.append(program(*command, cwd=tmp_path).pid)
        return pids[-1]
    yield start
    for pid in pids:
        Path(f"/tmp/perf-{pid}.map").unlink(missing_ok=True)


@needs("node")
def test_node(runtime):
    found, said = attach(runtime("node", SOURCES / "hot.js", 60))
    assert "start node with --perf-basic-prof" in said and share(found, "hotFunction") == 0
    found, said = attach(runtime("node", "--perf-basic-prof", SOURCES / "hot.js", 60))
    assert share(found, "^_start;.*;node::Start;.*hotFunction") > 60 and not said


@needs("javac")
def test_java(runtime, tmp_path):
    output_of("javac", "-d", tmp_path, SOURCES / "Hot.java")
    pid = runtime("java", "-XX:+PreserveFramePointer", "-XX:-Inline", "Hot")
    assert "run jcmd PID Compiler.perfmap" in attach(pid)[1]
    output_of("jcmd", pid, "Compiler.perfmap")
    found, said = attach(pid)
    assert share(found, r"JavaMain;.*;long Hot\.hotMethod\(long\)") > 80 and not said


@pytest.mark.skipif(not shutil.which(os.environ.get("PYTHON_WITH_PERF", "")),
                    reason="PYTHON_WITH_PERF does not name a Python 3.12 or later")
def test_python(runtime):
    code = "def hot():\n while True: pass\ndef outer(): hot()\nprint('ready', flush=True)\nouter()"
    python = os.environ["PYTHON_WITH_PERF"]
    assert "-X perf" in attach(runtime(python, "-c", code))[1]
    found, said = attach(runtime(python, "-X", "perf", "-c", code))
    assert share(found, "^_start;.*;py::outer:.*;py::hot:") > 90 and not said


@needs("go")
@pytest.mark.parametrize("flags", [[], ["-ldflags=-s -w"], ["-buildmode=pie"]],
                         ids=["plain", "stripped", "pie"])
def test_go(tmp_path, flags):
    output_of("go", "build", *flags, "-o", tmp_path / "hot", SOURCES / "hot.go")
    found = measure(tmp_path / "hot")
    assert share(found, r"^runtime\.goexit;(.*;)?main\.outerFunction;main\.hotFunction") > 60
    assert share(found, "truncated") < 2
    touched = parse(run("-j", "-P", "allocations", "--output", "/dev/stdout", "--", tmp_path / "hot").stdout)
    assert weight(touched, "touched_bytes", "truncated") < 0.02 * weight(touched, "touched_bytes")


@needs("rustc")
@pytest.mark.parametrize("flags", [[], ["-C", "symbol-mangling-version=v0"]], ids=["default", "v0"])
def test_rust(tmp_path, flags):
    output_of("rustc", "-O", *flags, "-o", tmp_path / "hot", SOURCES / "hot.rs")
    assert share(measure(tmp_path / "hot"),
                 r"^_start;.*;hot::outer_function;<?hot::Mixer<u64>>?::hot_function(;|$)") > 90


def test_a_stripped_function_is_one_frame(tmp_path):
    output_of("strip", "-o", tmp_path / "bare", SLOW)
    start = re.search(r"^0*(\w+) T spin$", output_of("nm", SLOW), re.M)[1]
    assert share(measure("sh", "-c", f"exec {tmp_path}/bare split 0.5 >&-"), rf";bare\+0x{start}(;|$)") > 90


@needs_root
def test_a_map_in_the_targets_namespaces(program):
    outer = program("unshare", "--mount", "--pid", "--fork", "--kill-child", "sh", "-c",
                    'mount -t tmpfs none /tmp && exec /usr/bin/python3 -c "$0" ""', COMPILER)
    pid = Path(f"/proc/{outer.pid}/task/{outer.pid}/children").read_text().strip()
    assert share(attach(pid)[0], "made: at run time") > 90


@needs_root
@pytest.mark.parametrize("change", ["os.chown(path, 65534, 65534)", "os.utime(path, (1e9, 1e9))",
                                    "os.rename(path, '/tmp/real'); os.symlink('/tmp/real', path)",
                                    "os.unlink(path); os.mkfifo(path)"],
                         ids=["another-users", "older", "link", "fifo"])
def test_a_map_that_is_not_the_processs_own(program, change):
    target = program("unshare", "--mount", "sh", "-c",
                     'mount -t tmpfs none /tmp && exec /usr/bin/python3 -c "$0" "$1"', COMPILER, change)
    found, _ = attach(target.pid)
    assert share(found, r"\[unknown\]") > 90 and share(found, "made") == 0
