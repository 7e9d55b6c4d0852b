"""Measures how long the screen takes to appear and to answer a key, with 5,000 processes."""

import os
import random
import shutil
import sys
import tempfile
import time
from pathlib import Path
from statistics import median

from common import BUILD, NOBODY, load, on_terminal, read_for

PANES = ["overview", "memory", "network", "runqueue", "counters", "disks", "tcp", "interrupts", "descriptors",
         "cgroups", "why"]
PRESSES = 200
KEY_TARGET_MS = 30
STARTS = 7
START_TARGET_MS = 500


def read_until(terminal: int, *texts: str) -> None:
    received = b""
    while not any(text.encode() in received for text in texts):
        received += os.read(terminal, 1 << 16)


def starts_in_time(home: Path, user: int | None) -> bool:
    """It has appeared when it names a process of the load. It draws none before it has their rates."""
    times = []
    for _ in range(STARTS):
        start = time.monotonic()
        with on_terminal([f"{home}/evtop"], home, 0, user) as (_, terminal):
            read_until(terminal, "puppet")
            times.append((time.monotonic() - start) * 1000)
    print(f"the first screen, {'unprivileged' if user else 'as root'}: median {median(times):.0f} ms, "
          f"slowest {max(times):.0f} ms (target: {START_TARGET_MS})", flush=True)
    return max(times) <= START_TARGET_MS


def answers_in_time(home: Path, pane: str, remark: str = "") -> bool:
    """R sorts every row again, and has been answered when the arrow turns."""
    chance, times = random.Random(1), []
    with on_terminal([f"{home}/evtop", "-P", pane], home, 1.5) as (_, terminal):
        for _ in range(PRESSES):
            read_for(terminal, chance.uniform(0.01, 0.03))
            start = time.monotonic()
            os.write(terminal, b"R")
            read_until(terminal, "▲", "▼")
            times.append((time.monotonic() - start) * 1000)
    slow = sorted(times)[PRESSES * 99 // 100]
    print(f"a key in {pane}{remark}: median {median(times):.1f} ms, 99th percentile {slow:.1f} ms "
          f"(target: {KEY_TARGET_MS})", flush=True)
    return slow <= KEY_TARGET_MS


def main() -> int:
    with tempfile.TemporaryDirectory() as directory, load("children 5000 100"):
        home = Path(directory)
        home.chmod(0o755)
        shutil.copy(BUILD / "evtop", home)
        met = [starts_in_time(home, user) for user in (None, NOBODY)]
        met += [answers_in_time(home, pane) for pane in PANES]
        with load("hold 10240"):
            met.append(answers_in_time(home, "memory", ", beside 10 GiB"))
    return 0 if all(met) else 1


if __name__ == "__main__":
    sys.exit(main())
