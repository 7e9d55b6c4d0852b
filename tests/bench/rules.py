"""What the rules add to the default screen on a healthy machine."""

import contextlib
import os
import shutil
import sys
import tempfile
from pathlib import Path
from statistics import median

from common import (BUILD, NOBODY, RULES_START_SECONDS, cpu_seconds, drain, hook_seconds, many_tasks,
                    on_terminal, timing_bpf)

TARGET = 0.15
ROUNDS = 3
# Twice the longest `every`.
SECONDS = 20
SCREENS = {"rules": [], "plain": ["--no-rules"], "control": ["--no-rules"]}
LOADS = {"300 processes": (300, 1, 100), "5,000 processes": (5000, 1, 100), "10,000 threads": (50, 200, 100)}


def measure(home: Path, user: int | None, turn: int) -> dict[str, float]:
    """In ms a second. All run side by side, a third of a second apart, and take turns to be first."""
    names = [*SCREENS][turn:] + [*SCREENS][:turn]
    with contextlib.ExitStack() as stack:
        screens = {name: stack.enter_context(on_terminal([f"{home}/evtop", *SCREENS[name]], home, 1 / 3,
                                                         user))
                   for name in names}
        terminals = [terminal for _, terminal in screens.values()]

        def used() -> dict[str, float]:
            return {name: cpu_seconds(pid) + hook_seconds(pid) for name, (pid, _) in screens.items()}

        drain(terminals, RULES_START_SECONDS)
        before = used()
        drain(terminals, SECONDS)
        return {name: (after - before[name]) * 1000 / SECONDS for name, after in used().items()}


def main() -> int:
    met = True
    with tempfile.TemporaryDirectory() as home, timing_bpf():
        os.chmod(home, 0o755)
        shutil.copy(BUILD / "evtop", home)
        for load, tasks in LOADS.items():
            if sys.argv[1:] and not any(word in load for word in sys.argv[1:]):
                continue
            for user in None, NOBODY:
                with many_tasks(*tasks):
                    rounds = [measure(Path(home), user, turn) for turn in range(ROUNDS)]
                added, noise = (median(each[name] / each["plain"] for each in rounds) - 1
                                for name in ("rules", "control"))
                met &= added < TARGET
                print(f"{load}, {'unprivileged' if user else 'root'}: "
                      f"{median(each['plain'] for each in rounds):.1f} ms/s; rules {added:+.1%}, "
                      f"control {noise:+.1%} (target: {TARGET:.0%} at most)", flush=True)
    return 0 if met else 1


if __name__ == "__main__":
    sys.exit(main())
