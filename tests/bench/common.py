"""What the benchmarks share: loads, a terminal to run a monitor on, and what it costs."""

import contextlib
import ctypes
import fcntl
import os
import platform
import pty
import re
import select
import struct
import subprocess
import sys
import termios
import time
from collections.abc import Iterator
from pathlib import Path

BUILD = Path(__file__).resolve().parents[2] / "build"
COLUMNS, LINES = 120, 40
WARM_UP_SECONDS = 3
# At first every rule is tried in every interval.
RULES_START_SECONDS = 11
NOBODY = 65534
SYS_BPF = {"x86_64": 321, "aarch64": 280}
BPF_ENABLE_STATS = 32


def cpu_seconds(pid: int) -> float:
    """By the process's CPU clock, which covers all its threads, past and present."""
    return time.clock_gettime(~pid << 3 | 2)


@contextlib.contextmanager
def timing_bpf() -> Iterator[None]:
    """The kernel times BPF programs for as long as this descriptor is open."""
    attributes = ctypes.create_string_buffer(4)
    descriptor = ctypes.CDLL(None).syscall(SYS_BPF[platform.machine()], BPF_ENABLE_STATS, attributes, 4)
    if descriptor < 0:
        sys.exit("cannot have BPF programs timed; run this as root")
    try:
        yield
    finally:
        os.close(descriptor)


def hook_seconds(pid: int) -> float:
    """Its programs' time in other processes. An iterator's is in its own CPU clock already."""
    texts = []
    for file in Path(f"/proc/{pid}/fdinfo").iterdir():
        with contextlib.suppress(FileNotFoundError):
            texts.append(file.read_text())
    links = "".join(text for text in texts if re.match(r"(?s).*link_type:\s+iter", text))
    iterators = re.findall(r"prog_id:\s+(\d+)", links)
    programs = re.findall(r"prog_id:\s+(\d+)\nrun_time_ns:\s+(\d+)", "".join(texts))
    return sum(int(ns) for program, ns in dict(programs).items() if program not in iterators) / 1e9


def drain(terminals: list[int], seconds: float) -> dict[int, int]:
    """Returns how many bytes each has sent."""
    deadline, received = time.monotonic() + seconds, dict.fromkeys(terminals, 0)
    while (left := deadline - time.monotonic()) > 0:
        for terminal in select.select(terminals, [], [], left)[0]:
            received[terminal] += len(os.read(terminal, 1 << 16))
    return received


def read_for(terminal: int, seconds: float) -> int:
    return drain([terminal], seconds)[terminal]


def peak_rss_mib(pid: int) -> float:
    return int(Path(f"/proc/{pid}/status").read_text().split("VmHWM:")[1].split()[0]) / 1024


@contextlib.contextmanager
def on_terminal(command: list[str], home: Path, warm_up: float = WARM_UP_SECONDS,
                user: int | None = None) -> Iterator[tuple[int, int]]:
    """Gives the monitor's pid and our end of its terminal, once it has warmed up."""
    ours, theirs = pty.openpty()
    fcntl.ioctl(theirs, termios.TIOCSWINSZ, struct.pack("4H", LINES, COLUMNS, 0, 0))
    # With ATOPACCT empty, atop does not switch the system's process accounting on.
    environment = {"PATH": os.environ["PATH"], "HOME": str(home), "TERM": "xterm-256color",
                   "LANG": "C.UTF-8", "ATOPACCT": ""}
    with subprocess.Popen(command, stdin=theirs, stdout=theirs, stderr=theirs, env=environment,
                          start_new_session=True, user=user, group=user, extra_groups=user and [],
                          preexec_fn=lambda: fcntl.ioctl(0, termios.TIOCSCTTY, 0)) as monitor:
        os.close(theirs)
        try:
            read_for(ours, warm_up)
            yield monitor.pid, ours
        finally:
            monitor.kill()
            os.close(ours)


@contextlib.contextmanager
def load(*commands: str) -> Iterator[None]:
    with subprocess.Popen([BUILD / "tests/workloads/puppet", *commands], stdin=subprocess.PIPE,
                          stdout=subprocess.PIPE) as parent:
        if not parent.stdout or any(parent.stdout.readline() != b"ok\n" for _ in commands):
            sys.exit("could not start the load; see ulimit -u and free")
        yield


@contextlib.contextmanager
def many_tasks(processes: int, threads: int, waking: int) -> Iterator[None]:
    command = [str(word) for word in (BUILD / "tests/bench/many_tasks", processes, threads, waking)]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as parent:
        if not parent.stdout or parent.stdout.readline() != b"ok\n":
            sys.exit("could not start the load; see ulimit -u and free")
        yield
