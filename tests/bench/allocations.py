"""Measures how much sampling its call paths slows a process that faults in 1 GiB."""

import subprocess
import sys
import time
from statistics import median

from screens import BUILD

ROUNDS = 15
TARGET = 0.10
PAGES = (1 << 30) // 4096


def fault_seconds(*prefix: str) -> float:
    with subprocess.Popen([*prefix, BUILD / "tests/workloads/puppet", "naps 0"], stdin=subprocess.PIPE,
                          stdout=subprocess.PIPE, text=True) as target:
        assert target.stdin and target.stdout
        if target.stdout.readline() != "ok\n":
            sys.exit("the target did not start")
        start = time.monotonic()
        print(f"fault {PAGES}", file=target.stdin, flush=True)
        target.stdout.readline()
        return time.monotonic() - start


def main() -> int:
    sampled = [str(BUILD / "evtop"), "--format", "folded", "--output", "/dev/null", "--"]
    # A virtual machine's host must first supply the memory.
    fault_seconds()
    pairs = [(fault_seconds(), fault_seconds(*sampled)) for _ in range(ROUNDS)]
    slowdown = median(with_evtop / alone for alone, with_evtop in pairs) - 1
    print(f"faulting in 1 GiB: {median(pair[0] for pair in pairs):.3f} s alone, "
          f"{median(pair[1] for pair in pairs):.3f} s sampled; median of {ROUNDS} pairs {slowdown:+.1%} "
          f"(target: {TARGET:.0%} at most)")
    return 0 if slowdown <= TARGET else 1


if __name__ == "__main__":
    sys.exit(main())
