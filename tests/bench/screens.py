"""Compares the cost of evtop's default screen with its peers', on one load in one run."""

import argparse
import contextlib
import fcntl
import os
import pty
import select
import struct
import subprocess
import sys
import tempfile
import termios
import time
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from statistics import median

BUILD = Path(__file__).resolve().parents[2] / "build"
COLUMNS, LINES = 120, 40
WARM_UP_SECONDS = 3
CPU_TARGET = 1 / 3

# Each at an interval of one second, and otherwise as it comes. btop's is in its file.
MONITORS = {
    "evtop": [str(BUILD / "evtop")],
    "top": ["top", "-d", "1"],
    "htop": ["htop", "-d", "10"],
    "btop": ["btop"],
    "atop": ["atop", "1"],
}


@dataclass
class Cost:
    cpu_ms_per_second: float
    peak_rss_mib: float
    bytes_per_second: float


def cpu_seconds(pid: int) -> float:
    """By the process's CPU clock, which covers all its threads, past and present."""
    return time.clock_gettime(~pid << 3 | 2)


def read_for(terminal: int, seconds: float) -> int:
    deadline, received = time.monotonic() + seconds, 0
    while (left := deadline - time.monotonic()) > 0:
        if select.select([terminal], [], [], left)[0]:
            received += len(os.read(terminal, 1 << 16))
    return received


def peak_rss_mib(pid: int) -> float:
    return int(Path(f"/proc/{pid}/status").read_text().split("VmHWM:")[1].split()[0]) / 1024


@contextlib.contextmanager
def on_terminal(command: list[str], home: Path) -> Iterator[tuple[int, int]]:
    """Gives the monitor's pid and our end of its terminal, once it has warmed up."""
    ours, theirs = pty.openpty()
    fcntl.ioctl(theirs, termios.TIOCSWINSZ, struct.pack("4H", LINES, COLUMNS, 0, 0))
    # With ATOPACCT empty, atop does not switch the system's process accounting on.
    environment = {"PATH": os.environ["PATH"], "HOME": str(home), "TERM": "xterm-256color",
                   "LANG": "C.UTF-8", "ATOPACCT": ""}
    with subprocess.Popen(command, stdin=theirs, stdout=theirs, stderr=theirs, env=environment,
                          start_new_session=True,
                          preexec_fn=lambda: fcntl.ioctl(0, termios.TIOCSCTTY, 0)) as monitor:
        os.close(theirs)
        try:
            read_for(ours, WARM_UP_SECONDS)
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


def measure(command: list[str], seconds: float, home: Path) -> Cost:
    with on_terminal(command, home) as (pid, terminal):
        before = cpu_seconds(pid)
        received = read_for(terminal, seconds)
        return Cost((cpu_seconds(pid) - before) * 1000 / seconds, peak_rss_mib(pid), received / seconds)


def measure_all(seconds: float, rounds: int) -> dict[str, Cost]:
    samples: dict[str, list[Cost]] = {name: [] for name in MONITORS}
    with tempfile.TemporaryDirectory() as directory:
        settings = Path(directory, ".config/btop/btop.conf")
        settings.parent.mkdir(parents=True)
        for _ in range(rounds):
            settings.write_text("update_ms = 1000\n")
            for name, command in MONITORS.items():
                samples[name].append(measure(command, seconds, Path(directory)))
    return {name: Cost(median(cost.cpu_ms_per_second for cost in costs),
                       max(cost.peak_rss_mib for cost in costs),
                       median(cost.bytes_per_second for cost in costs))
            for name, costs in samples.items()}


def report(costs: dict[str, Cost]) -> bool:
    print(f"{'':8}{'CPU ms/s':>10}{'peak RSS MiB':>14}{'output B/s':>12}")
    for name, cost in costs.items():
        print(f"{name:8}{cost.cpu_ms_per_second:10.1f}{cost.peak_rss_mib:14.1f}"
              f"{cost.bytes_per_second:12.0f}")
    peers = {name: cost.cpu_ms_per_second for name, cost in costs.items() if name != "evtop"}
    cheapest = min(peers, key=lambda name: peers[name])
    cpu = costs["evtop"].cpu_ms_per_second / peers[cheapest]
    memory = costs["evtop"].peak_rss_mib / costs["top"].peak_rss_mib
    print(f"CPU: 1/{1 / cpu:.1f} of {cheapest}'s (target: 1/3 at most)")
    print(f"peak RSS: {memory:.2f} of top's (target: under 1)")
    output = costs["evtop"].bytes_per_second / costs["top"].bytes_per_second
    print(f"output: {output:.2f} of top's (target: under 1)")
    return cpu <= CPU_TARGET and memory < 1 and output < 1


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--processes", type=int, default=5000)
    parser.add_argument("--waking", type=int, default=100, help="twice a second each")
    parser.add_argument("--seconds", type=float, default=15, help="for each monitor and round")
    parser.add_argument("--rounds", type=int, default=3)
    options = parser.parse_args()

    print(f"Default screens, {COLUMNS}x{LINES}, {options.processes} processes of which "
          f"{options.waking} wake; median of {options.rounds} x {options.seconds:g} s", flush=True)
    with load(f"children {options.processes} {options.waking}"):
        return 0 if report(measure_all(options.seconds, options.rounds)) else 1


if __name__ == "__main__":
    sys.exit(main())
