"""Measures what the profiles cost their targets and the machine. usage: profiles.py [PART...]"""

import contextlib
import json
import os
import resource
import select
import signal
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path
from statistics import median

from common import BUILD, on_terminal, read_for

EVTOP = str(BUILD / "evtop")
SLOW, LEAKY = str(BUILD / "tests/workloads/slow"), str(BUILD / "tests/workloads/leaky")
PAIRS = 31
RATE = 499
PROFILE_SECONDS = 10
FLAT_MINUTES = 10
MOST_GROWTH_MIB = 2


class Target:
    def __init__(self, *command: str) -> None:
        self.process = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)
        self.pid = str(self.process.pid)
        self.read()

    def read(self) -> str:
        assert self.process.stdout
        return self.process.stdout.readline()

    def work(self) -> float:
        """The seconds that one round takes."""
        print(file=self.process.stdin, flush=True)
        return float(self.read().split()[-1])

    def close(self) -> None:
        self.process.kill()
        self.process.communicate()


@contextlib.contextmanager
def profiled(pane: str, target: Target) -> Iterator[subprocess.Popen[str]]:
    """Once it has logged an interval."""
    command = [EVTOP, "-j", "-P", f"{pane},overview_interfaces", "-p", target.pid, "-d", "0.25"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True) as log:
        assert log.stdout
        if not log.stdout.readline():
            sys.exit(f"evtop could not start -P {pane}; run this as root")
        yield log
        log.send_signal(signal.SIGTERM)
        log.communicate()


def slowdown(pane: str | None, target: Target) -> float:
    """With no pane, it is the noise of the method."""
    ratios = []
    for _ in range(PAIRS):
        before = target.work()
        with profiled(pane, target) if pane else contextlib.nullcontext():
            # The first round has the symbols read.
            during = (target.work(), target.work())[1]
        ratios.append(2 * during / (before + target.work()))
    return median(ratios) - 1


def cpu_seconds_of(*commands: list[str]) -> float:
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    for command in commands:
        subprocess.run(command, check=True, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


def cpu() -> bool:
    with contextlib.closing(Target(SLOW, "compute")) as target:
        noise, slower = slowdown(None, target), slowdown("profile", target)
    print(f"p slows a busy thread by {slower:+.1%} (target: under 3%); with no profile {noise:+.1%}")
    with contextlib.closing(Target(SLOW, "split")) as target, tempfile.TemporaryDirectory() as directory:
        data = f"{directory}/data"
        log = [EVTOP, "-b", "-P", "profile", "-p", target.pid, "-n", str(PROFILE_SECONDS)]
        record = ["perf", "record", "-F", str(RATE), "--call-graph", "dwarf", "-p", target.pid, "-o", data,
                  "sleep", str(PROFILE_SECONDS)]
        report = ["perf", "report", "--stdio", "--no-inline", "-i", data]
        pairs = [(cpu_seconds_of(log), cpu_seconds_of(record, report)) for _ in range(3)]
    ratio = median(ours / theirs for ours, theirs in pairs)
    print(f"{PROFILE_SECONDS} s of it take {median(pair[0] for pair in pairs):.2f} s of CPU, and perf record "
          f"and report {median(pair[1] for pair in pairs):.2f} s: {ratio:.2f} (target: under 1)")
    return slower < 0.03 and ratio < 1


def blocked() -> bool:
    with contextlib.closing(Target(SLOW, "block")) as target:
        rate = 2000 / target.work()
        noise, slower = slowdown(None, target), slowdown("blocked", target)
    print(f"b slows a thread that blocks {rate:,.0f} times a second by {slower:+.1%} (target: under 10%); "
          f"with no profile {noise:+.1%}")
    return slower < 0.10


def heap() -> bool:
    with contextlib.closing(Target(LEAKY, "mixed")) as target:
        measured, shown = [], []
        for _ in range(5):
            before = median(target.work() for _ in range(5))
            with profiled("heap", target) as log:
                measured.append(100 * (median(target.work() for _ in range(15)) / before - 1))
                log.send_signal(signal.SIGTERM)
                rows = [json.loads(line) for line in log.stdout or []]
            shown.append([row["heap_slowdown_pct"] for row in rows if "stack" in row][-2])
        print(f"A slows a thread that allocates {5000 / before:,.0f} times a second "
              f"by {median(measured):.0f}%, and shows {median(shown):.0f}%")
    return True


def anonymous_mib(pid: int) -> float:
    return int(Path(f"/proc/{pid}/status").read_text().split("RssAnon:")[1].split()[0]) / 1024


def still_shows(terminal: int, word: bytes) -> bool:
    """A profile that has stopped would be flat too. Ctrl-L has the whole screen drawn."""
    os.write(terminal, b"\x0c")
    drawn = b""
    while select.select([terminal], [], [], 0.3)[0]:
        drawn += os.read(terminal, 1 << 16)
    return word in drawn and b"has stopped" not in drawn


def flat() -> bool:
    """All three run at once, each on a screen. The first minute is left out."""
    with contextlib.ExitStack() as stack:
        home = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        targets = {pane: stack.enter_context(contextlib.closing(Target(*command))) for pane, command in {
            "profile": (SLOW, "two-threads"), "blocked": (SLOW, "naps"), "heap": (LEAKY, "mixed")}.items()}
        screens = {pane: stack.enter_context(on_terminal(
            [EVTOP, "-P", pane, "-p", target.pid, "--max-slowdown", "1000"], home, 0))
            for pane, target in targets.items()}
        sizes = []
        for _ in range(FLAT_MINUTES + 1):
            end = time.monotonic() + 60
            while time.monotonic() < end:
                targets["heap"].work()
                for _, terminal in screens.values():
                    read_for(terminal, 0.01)
            sizes.append({pane: anonymous_mib(pid) for pane, (pid, _) in screens.items()})
        for pane, word in {"profile": b"three_quarters", "blocked": b"naps", "heap": b"slows"}.items():
            if not still_shows(screens[pane][1], word):
                sys.exit(f"-P {pane} did not run to the end")
    for pane in screens:
        print(f"-P {pane} has {sizes[0][pane]:.1f} MiB after a minute, and {sizes[-1][pane]:.1f} MiB "
              f"{FLAT_MINUTES} minutes later (target: {MOST_GROWTH_MIB} more at most)")
    return all(sizes[-1][pane] - sizes[0][pane] <= MOST_GROWTH_MIB for pane in screens)


def main() -> int:
    parts = {part.__name__: part for part in (cpu, blocked, heap, flat)}
    if os.geteuid() != 0 or not set(sys.argv[1:]) <= set(parts):
        sys.exit(f"run this as root, with any of these words: {', '.join(parts)}")
    return 0 if all([parts[name]() for name in sys.argv[1:] or parts]) else 1


if __name__ == "__main__":
    sys.exit(main())
