"""Compares what evtop costs with what its peers do, each on one load in one run."""

import argparse
import os
import shutil
import sys
import tempfile
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from statistics import median

from common import (BUILD, NOBODY, RULES_START_SECONDS, WARM_UP_SECONDS, cpu_seconds, hook_seconds,
                    many_tasks, on_terminal, peak_rss_mib, read_for, timing_bpf)

# Each at an interval of one second, and otherwise as it comes. btop's is in its file.
SCREENS = {"top": "top -d 1", "htop": "htop -d 10", "btop": "btop", "atop": "atop 1"}
COUNTERS = "cpu-clock,context-switches,cpu-migrations,page-faults"
# The memory pane reads each sleeping process once in up to 30 s, and all of them at its start.
FULL_PASS_SECONDS = 30


@dataclass
class Cost:
    cpu_ms_per_second: float
    peak_rss_mib: float
    bytes_per_second: float


@dataclass
class Bench:
    home: Path
    seconds: float
    rounds: int
    has_missed: bool = False

    def measure(self, command: str, user: int | None = None, warm_up: float = WARM_UP_SECONDS,
                seconds: float = 0) -> Cost:
        seconds = seconds or self.seconds
        with on_terminal(["sh", "-c", f"exec {command}"], self.home, warm_up, user) as (pid, terminal):
            before = hook_seconds(pid) + cpu_seconds(pid)
            received = read_for(terminal, seconds)
            used = cpu_seconds(pid) + hook_seconds(pid) - before
            return Cost(used * 1000 / seconds, peak_rss_mib(pid), received / seconds)

    def compare(self, commands: dict[str, str], user: int | None = None,
                **evtops_options: float) -> dict[str, Cost]:
        """Medians of the rounds. A peer that costs twice the cheapest gets only the first."""
        samples: dict[str, list[Cost]] = {name: [] for name in commands}
        for _ in range(self.rounds):
            peers = [costs[0].cpu_ms_per_second for name, costs in samples.items()
                     if costs and name != "evtop"]
            for name, command in commands.items():
                if name == "evtop":
                    samples[name].append(self.measure(command, user, **evtops_options))
                elif not peers or samples[name][0].cpu_ms_per_second < 2 * min(peers):
                    samples[name].append(self.measure(command, user))
        costs = {name: Cost(median(cost.cpu_ms_per_second for cost in costs),
                            max(cost.peak_rss_mib for cost in costs),
                            median(cost.bytes_per_second for cost in costs))
                 for name, costs in samples.items()}
        for name, cost in costs.items():
            print(f"  {name:10}{cost.cpu_ms_per_second:8.1f} ms/s{cost.peak_rss_mib:7.1f} MiB"
                  f"{cost.bytes_per_second:9.0f} B/s", flush=True)
        return costs

    def check_target(self, what: str, ratio: float, target: float) -> None:
        self.has_missed |= ratio > target
        fraction = f" = 1/{1 / ratio:.1f}" if ratio < 0.5 else ""
        print(f"  {what}: {ratio:.3f}{fraction}; target {target:.3f}"
              f"{', MISSED' if ratio > target else ''}", flush=True)

    def check_cpu(self, costs: dict[str, Cost], target: float) -> None:
        cheapest = min(costs.keys() - {"evtop"}, key=lambda name: costs[name].cpu_ms_per_second)
        self.check_target(f"CPU over {cheapest}'s",
                          costs["evtop"].cpu_ms_per_second / costs[cheapest].cpu_ms_per_second, target)

    def screens(self, user: int | None, target: float) -> dict[str, Cost]:
        print(" unprivileged" if user else " as root")
        costs = self.compare({"evtop": "evtop", **SCREENS}, user, warm_up=RULES_START_SECONDS, seconds=10)
        self.check_cpu(costs, target)
        return costs


def large(bench: Bench) -> None:
    """5,000 processes, 100 of them waking"""
    with many_tasks(5000, 1, 100):
        for user, target in (None, 1 / 15), (NOBODY, 1 / 6):
            costs = bench.screens(user, target)
            bench.check_target("peak RSS over top's",
                               costs["evtop"].peak_rss_mib / costs["top"].peak_rss_mib, 1)


def small(bench: Bench) -> None:
    """300 processes, 100 of them waking"""
    with many_tasks(300, 1, 100):
        for user in None, NOBODY:
            bench.screens(user, 1 / 3)


def waking(bench: Bench) -> None:
    """5,000 processes, all waking"""
    with many_tasks(5000, 1, 5000):
        for user in None, NOBODY:
            bench.screens(user, 1)


def threads(bench: Bench) -> None:
    """50 processes of 200 threads, 100 of the threads waking"""
    with many_tasks(50, 200, 100):
        for user in None, NOBODY:
            bench.screens(user, 1)


def memory(bench: Bench) -> None:
    """The memory pane and top showing PSS, 5,000 processes"""
    with many_tasks(5000, 1, 100):
        bench.check_cpu(bench.compare({"evtop": "evtop -P memory", "top": "env HOME=$HOME/pss top -d 1"},
                                      warm_up=FULL_PASS_SECONDS, seconds=FULL_PASS_SECONDS), 1 / 3)


def log(bench: Bench) -> None:
    """Logging all of 5,000 processes"""
    with many_tasks(5000, 1, 100):
        bench.check_cpu(bench.compare({"evtop": "evtop -b >/dev/null", "top": "top -b -d 1 >/dev/null"}),
                        2 / 3)


def counters(bench: Bench) -> None:
    """Four counters for the whole system, ten times a second"""
    flags = f"-a -I 100 -e {COUNTERS} >/dev/null 2>&1"
    bench.check_cpu(bench.compare({"evtop": f"evtop {flags}", "perf stat": f"perf stat {flags}"}), 1)


def growth(bench: Bench) -> None:
    """From 2,000 to 20,000 processes, one in 50 of them waking"""
    costs = []
    for processes in 2000, 20000:
        with many_tasks(processes, 1, processes // 50):
            costs.append([bench.compare({"evtop": "evtop"}, user)["evtop"] for user in (None, NOBODY)])
    for who, few, many in zip(("as root", "unprivileged"), *costs):
        bench.check_target(f"CPU {who}", many.cpu_ms_per_second / few.cpu_ms_per_second, 10)
        bench.check_target(f"peak RSS {who}", many.peak_rss_mib / few.peak_rss_mib, 10)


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
    load.__name__: load for load in (large, small, waking, threads, memory, log, counters, growth)}


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("loads", nargs="*", metavar="LOAD", help=", ".join(LOADS))
    parser.add_argument("--seconds", type=float, default=5, help="for each monitor and round")
    parser.add_argument("--rounds", type=int, default=3)
    options = parser.parse_args()
    if set(options.loads) - LOADS.keys():
        parser.error(f"the loads are {', '.join(LOADS)}")

    with tempfile.TemporaryDirectory() as home, timing_bpf():
        set_up_home(Path(home))
        bench = Bench(Path(home), options.seconds, options.rounds)
        for name in options.loads or LOADS:
            print(LOADS[name].__doc__, flush=True)
            LOADS[name](bench)
    return int(bench.has_missed)


if __name__ == "__main__":
    sys.exit(main())
