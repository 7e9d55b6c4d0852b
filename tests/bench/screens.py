"""Compares what evtop costs with what its peers do, each on one load in one run."""

import argparse
import contextlib
import os
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from statistics import mean, median

from common import (BUILD, NOBODY, RULES_START_SECONDS, WARM_UP_SECONDS, cpu_seconds, drain, hook_seconds,
                    many_tasks, on_terminal, peak_rss_mib, read_for, timing_bpf)

# Each at an interval of one second, and otherwise as it comes. btop's is in its file.
PEERS = {"top": "top -d 1", "htop": "htop -d 10", "btop": "btop", "atop": "atop 1"}
COUNTERS = "cpu-clock,context-switches,cpu-migrations,page-faults"
# The period of the slowest rules.
ROUND_SECONDS = 10
# The memory pane reads each sleeping process once in up to 30 s, and all of them at its start.
FULL_PASS_SECONDS = 30
# A peer that cost more than this many times the cheapest in the trial is left out of the rounds.
CLOSE_TO_CHEAPEST = 1.25


@dataclass
class Cost:
    cpu_ms_per_second: list[float]  # in each round
    peak_rss_mib: float
    bytes_per_second: float

    def over(self, other: "Cost") -> list[float]:
        return [own / others for own, others in zip(self.cpu_ms_per_second, other.cpu_ms_per_second)]


@dataclass
class Bench:
    home: Path
    rounds: int
    has_missed: bool = False

    def measure(self, commands: dict[str, str], user: int | None, warm_up: float, seconds: float,
                rounds: int) -> dict[str, Cost]:
        """All run side by side, so that the machine's speed is the same for them, but tick in turn."""
        with contextlib.ExitStack() as stack:
            running = {name: stack.enter_context(on_terminal(["sh", "-c", f"exec {command}"], self.home,
                                                             1 / len(commands), user))
                       for name, command in commands.items()}
            terminals = [terminal for _, terminal in running.values()]

            def used() -> dict[str, float]:
                return {name: cpu_seconds(pid) + hook_seconds(pid) for name, (pid, _) in running.items()}

            drain(terminals, warm_up)
            readings, received = [used()], []
            for _ in range(rounds):
                received.append(drain(terminals, seconds))
                readings.append(used())
            costs = {name: Cost([(after[name] - before[name]) * 1000 / seconds
                                 for before, after in zip(readings, readings[1:])],
                                peak_rss_mib(pid), mean(each[terminal] for each in received) / seconds)
                     for name, (pid, terminal) in running.items()}
        for name, cost in costs.items():
            print(f"  {name:10}{mean(cost.cpu_ms_per_second):8.1f} ms/s{cost.peak_rss_mib:7.1f} MiB"
                  f"{cost.bytes_per_second:9.0f} B/s", flush=True)
        return costs

    def check(self, what: str, ratio: float, target: float, noise: float = 0) -> None:
        verdict = ("met" if ratio * (1 + noise) <= target
                   else "MISSED" if ratio * (1 - noise) > target else "NOT CLEAR of the noise")
        self.has_missed |= verdict != "met"
        fraction = f" = 1/{1 / ratio:.1f}" if ratio < 0.5 else ""
        print(f"  {what}: {ratio:.3f}{fraction}, noise {noise:.1%}; target {target:.3f}, {verdict}",
              flush=True)

    def compare(self, evtop: str, peers: dict[str, str], target: float, user: int | None = None,
                warm_up: float = WARM_UP_SECONDS, seconds: float = ROUND_SECONDS) -> Cost:
        """The control is a second copy of the first peer."""
        first = next(iter(peers))
        costs = self.measure({"evtop": evtop, **peers, "control": peers[first]}, user, warm_up, seconds,
                             self.rounds)
        ratio, cheapest = max((median(costs["evtop"].over(costs[name])), name) for name in peers)
        self.check(f"CPU over {cheapest}'s", ratio, target,
                   median(abs(each - 1) for each in costs["control"].over(costs[first])))
        return costs["evtop"]

    def screens(self, root_target: float, unprivileged_target: float,
                memory_targets: dict[str, float] | None = None) -> None:
        """A memory target is by the name of a peer, or "the smallest"."""
        for user, target in (None, root_target), (NOBODY, unprivileged_target):
            print(" unprivileged" if user else " as root", "(a trial of the peers, then the rounds)")
            trial = self.measure(PEERS, user, WARM_UP_SECONDS, 5, 1)
            cpu = {name: cost.cpu_ms_per_second[0] for name, cost in trial.items()}
            close = {name: PEERS[name] for name in sorted(cpu, key=cpu.__getitem__)
                     if cpu[name] <= CLOSE_TO_CHEAPEST * min(cpu.values())}
            cost = self.compare("evtop", close, target, user, RULES_START_SECONDS)
            sizes = {name: each.peak_rss_mib for name, each in trial.items()}
            sizes["the smallest"] = min(sizes.values())
            for name, most in (memory_targets or {}).items():
                self.check(f"peak RSS over {name}'s", cost.peak_rss_mib / sizes[name], most)


def large(bench: Bench) -> None:
    """5,000 processes, 100 of them waking"""
    with many_tasks(5000, 1, 100):
        bench.screens(1 / 25, 1 / 10, {"the smallest": 1})


def small(bench: Bench) -> None:
    """300 processes, 100 of them waking"""
    with many_tasks(300, 1, 100):
        bench.screens(1 / 4, 1 / 3)


def waking(bench: Bench) -> None:
    """5,000 processes, all waking"""
    with many_tasks(5000, 1, 5000):
        bench.screens(1 / 6, 1)


def threads(bench: Bench) -> None:
    """50 processes of 200 threads, 100 of the threads waking"""
    with many_tasks(50, 200, 100):
        bench.screens(1 / 2, 0.8, {"btop": 1.25})


def pipe(bench: Bench) -> None:
    """5,000 processes, 100 of them waking, beside a pipe that switches as fast as it can"""
    one_cpu = str(max(os.sched_getaffinity(0)))
    command = ["taskset", "-c", one_cpu, "perf", "bench", "sched", "pipe", "--threaded", "-l", "2000000000"]
    with many_tasks(5000, 1, 100), subprocess.Popen(command, stdout=subprocess.DEVNULL) as switching:
        try:
            bench.screens(1 / 12, 1 / 8)
            if switching.poll() is not None:
                sys.exit("the pipe ended before the measurement did")
        finally:
            switching.kill()


def memory(bench: Bench) -> None:
    """The memory pane and top showing PSS, 5,000 processes"""
    with many_tasks(5000, 1, 100):
        bench.compare("evtop -P memory", {"top": "env HOME=$HOME/pss top -d 1"}, 1 / 3,
                      warm_up=FULL_PASS_SECONDS, seconds=FULL_PASS_SECONDS)


def log(bench: Bench) -> None:
    """Logging all of 5,000 processes"""
    with many_tasks(5000, 1, 100):
        bench.compare("evtop -b >/dev/null", {"top": "top -b -d 1 >/dev/null"}, 2 / 3)


def counters(bench: Bench) -> None:
    """Four counters for the whole system, ten times a second"""
    flags = f"-a -I 100 -e {COUNTERS} >/dev/null 2>&1"
    bench.compare(f"evtop {flags}", {"perf stat": f"perf stat {flags}"}, 1)


def growth(bench: Bench) -> None:
    """From 2,000 to 20,000 processes, 100 of them waking, as root; then 2,000 again, as the control"""
    costs = []
    for processes in 2000, 20000, 2000:
        with many_tasks(processes, 1, 100):
            costs += bench.measure({"evtop": "evtop"}, None, RULES_START_SECONDS, ROUND_SECONDS,
                                   bench.rounds).values()
    few, many, control = (median(cost.cpu_ms_per_second) for cost in costs)
    bench.check("CPU", many / mean([few, control]), 2, abs(control / few - 1))
    bench.check("peak RSS", costs[1].peak_rss_mib / costs[0].peak_rss_mib, 10)


def make_top_show_pss(home: Path) -> None:
    """Sorting by a field does not show it, so it is chosen in top's own menu and saved."""
    home.mkdir()
    with on_terminal(["top", "-o", "PSS"], home, warm_up=1) as (_, terminal):
        for keys in b"f", b"d", b"q", b"W":
            os.write(terminal, keys)
            read_for(terminal, 0.3)
    if "PSS" not in os.popen(f"HOME={home} top -b -n 1 -w 200").read():
        sys.exit("could not make top show PSS; it takes procps 4")


def set_up_home(home: Path) -> None:
    """With copies of evtop and atop that any user can run."""
    home.chmod(0o777)
    shutil.copy(BUILD / "evtop", home)
    os.environ["PATH"] = f"{home}:{os.environ['PATH']}"
    shutil.copy(shutil.which("atop") or sys.exit("atop is not installed"), home)
    settings = home / ".config/btop/btop.conf"
    settings.parent.mkdir(parents=True)
    settings.write_text("update_ms = 1000\n")
    make_top_show_pss(home / "pss")


LOADS: dict[str, Callable[[Bench], None]] = {
    load.__name__: load for load in (large, small, waking, threads, pipe, memory, log, counters, growth)}


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("loads", nargs="*", metavar="LOAD", help=", ".join(LOADS))
    parser.add_argument("--rounds", type=int, default=3)
    options = parser.parse_args()
    if set(options.loads) - LOADS.keys():
        parser.error(f"the loads are {', '.join(LOADS)}")

    with tempfile.TemporaryDirectory() as home, timing_bpf():
        set_up_home(Path(home))
        bench = Bench(Path(home), options.rounds)
        for name in options.loads or LOADS:
            print(LOADS[name].__doc__, flush=True)
            LOADS[name](bench)
    return int(bench.has_missed)


if __name__ == "__main__":
    sys.exit(main())
