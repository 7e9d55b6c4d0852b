"""Measures how much each BPF hook slows the programs that pass through it."""

import contextlib
import os
import re
import signal
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from statistics import median

from common import BUILD, many_tasks, on_terminal, read_for
from harness import attached_programs, wait_until

ROUNDS = 15
SWITCH_TARGET = 0.10
CPU = str(max(os.sched_getaffinity(0)))
WORKLOAD = str(BUILD / "tests/workloads/puppet")


def ping_pong(*prefix: str) -> float:
    report = subprocess.run([*prefix, "perf", "bench", "sched", "pipe", "-l", "15000"], check=True,
                            capture_output=True, text=True).stdout
    return float(re.findall(r"([\d.]+) usecs/op", report)[0])


def workload_microseconds(command: str, operations: int) -> float:
    start = time.monotonic()
    subprocess.run(["taskset", "-c", CPU, WORKLOAD, command, "exit"], check=True, stdout=subprocess.DEVNULL)
    return (time.monotonic() - start) * 1e6 / operations


# Each gives microseconds for one operation.
WORKLOADS: dict[str, Callable[[], float]] = {
    "pipe": ping_pong,
    "pipe, one CPU": lambda: ping_pong("taskset", "-c", CPU),
    "loopback": lambda: workload_microseconds("tcp 200", 200 * 64),
    "fork": lambda: workload_microseconds("short-children 500 0", 500),
}
EVERYWHERE = ["pipe", "pipe, one CPU", "loopback"]

Attach = Callable[[], contextlib.AbstractContextManager[None]]


@contextlib.contextmanager
def logging(*flags: str) -> Iterator[None]:
    with subprocess.Popen([BUILD / "evtop", "-j", "-d", "0.2", "--top", "1", *flags],
                          stdout=subprocess.PIPE) as evtop:
        if not evtop.stdout or not evtop.stdout.readline():
            sys.exit(f"evtop {' '.join(flags)} measured nothing; this benchmark takes root")
        yield
        evtop.terminate()


@contextlib.contextmanager
def stopped_screen() -> Iterator[None]:
    """If it ran, it would detach its hook as soon as it saw so many switches."""
    with tempfile.TemporaryDirectory() as home, many_tasks(1500, 1, 0), \
            on_terminal([str(BUILD / "evtop"), "-d", "0.1"], Path(home), warm_up=0) as (pid, terminal):
        wait_until(lambda: read_for(terminal, 0.1) and "evtop_runs" in attached_programs(pid), "the hook")
        os.kill(pid, signal.SIGSTOP)
        yield


# The name, whether it is on the context switch, what keeps it attached, and the workloads.
HOOKS: list[tuple[str, bool, Attach, list[str]]] = [
    ("none: the noise", False, partial(logging, "--no-bpf", "-M", "cpu_pct"), list(WORKLOADS)),
    ("ended processes", False, partial(logging, "-M", "cpu_pct"), list(WORKLOADS)),
    ("tasks that ran", True, stopped_screen, EVERYWHERE),
    ("traffic", False, partial(logging, "-e", "sock_rx_bytes"), EVERYWHERE),
    ("runqueue latency", True, partial(logging, "-e", "runq_latency_p99"), EVERYWHERE),
    ("runq_culprit", True, partial(logging, "-e", "runq_culprit"), EVERYWHERE),
    ("1 perf event", True, partial(logging, "-e", "page-faults"), EVERYWHERE),
    ("4 perf events", True, partial(logging, "-M", "software"), EVERYWHERE),
    ("syscalls.bpf.c", False, partial(logging, "--bpf", str(BUILD.parent / "bpf/examples/syscalls.bpf.c")),
     EVERYWHERE),
]


def measure(attach: Attach, names: list[str]) -> dict[str, list[tuple[float, float]]]:
    """Pairs of runs, without and with, so that the machine's drift affects both alike."""
    pairs: dict[str, list[tuple[float, float]]] = {name: [] for name in names}
    for _ in range(ROUNDS):
        without = [WORKLOADS[name]() for name in names]
        with attach():
            for name, plain in zip(names, without):
                pairs[name].append((plain, WORKLOADS[name]()))
    return pairs


def main() -> int:
    met, wanted = True, sys.argv[1:]
    print(f"Microseconds for an operation, without and with the hook; medians of {ROUNDS} pairs")
    for hook, on_switch, attach, names in HOOKS:
        if wanted and not any(word in hook for word in wanted):
            continue
        for name, pairs in measure(attach, names).items():
            slowdown = median(hooked / plain for plain, hooked in pairs) - 1
            has_target = on_switch and name.startswith("pipe")
            met &= not has_target or slowdown <= SWITCH_TARGET
            print(f"{hook:18}{name:15}{median(pair[0] for pair in pairs):8.2f}"
                  f"{median(pair[1] for pair in pairs):8.2f}{slowdown:+8.1%}"
                  + (f"  (target: {SWITCH_TARGET:.0%} at most)" if has_target else ""), flush=True)
    return 0 if met else 1


if __name__ == "__main__":
    sys.exit(main())
