"""Over many intervals with churn, memory and descriptors stay flat."""

import collections
import contextlib
import math
import os
import re
import time
from pathlib import Path

import pytest

from harness import TOP, needs_bpf, needs_libdw, wait_until
from running import ALL_PANES, PANES, PLAIN, CheckedLog, Console, Screen
from terminal import table
from container import LONG, LONG_PAUSE_US

PERIOD = 0.01
ROUNDS = 4
# A new heap has no holes. With the same bytes in use, it spreads over 150 KiB more in the first rounds.
WARM_UP_ROUNDS = 2
WARM_UP_INTERVALS_PER_KEY = 8
KEYS = ([b"\t"] * len(PANES) + [b"H"]) * 2
# By whether there is BPF, with which each interval covers the whole machine.
INTERVALS = {False: 100_000, True: 10_000} if LONG else {False: 2000, True: 600}
# Tables never shrink from their peak size.
SLACK_KIB = 256
KIB_PER_TASK = 8
# The files of a task that may stay open are those up to FILE_IO in enum task_file.
TASK_FILES = re.findall(r"^\tFILE_(\w+),", (TOP / "src/sources/tasks/kept_files.h").read_text(), re.M)
KEPT_NAMES = "|".join(TASK_FILES[:TASK_FILES.index("IO") + 1]).lower()
KEPT_FILE = rf"(/proc)?/\d+/(task/\d+/)?({KEPT_NAMES})( \(deleted\))?"
MAX_KEPT_FILES = 1024
MACHINE_FILE = r"/proc/(\d+/net/|[a-z]).*"

Usage = collections.namedtuple("Usage", "kib descriptors mappings")


@pytest.fixture(autouse=True)
def no_thread_caches(monkeypatch):
    """malloc keeps up to 240 KiB of freed blocks for each thread, and takes minutes to gather them."""
    monkeypatch.setenv("GLIBC_TUNABLES", "glibc.malloc.tcache_count=0")


def count_descriptors(pid):
    """Without the files of the tasks that ran recently, which have a limit of their own. One descriptor
    for each of the machine's files is free too: a rule that reads every 10 s may not have opened it yet."""
    targets = []
    for link in Path(f"/proc/{pid}/fd").iterdir():
        with contextlib.suppress(FileNotFoundError):
            targets.append(os.readlink(link))
    kept = sum(bool(re.fullmatch(KEPT_FILE, target)) for target in targets)
    assert kept <= MAX_KEPT_FILES + 1  # and one that is being read
    return len(targets) - kept - len({target for target in targets if re.fullmatch(MACHINE_FILE, target)})


def usage_of(pid):
    """The minimum of several readings, since a sample holds files and threads for a moment."""
    def look():
        time.sleep(PERIOD / 3)
        status = Path(f"/proc/{pid}/smaps_rollup").read_text()
        return (sum(map(int, re.findall(r"^(?:Anonymous|Swap): +(\d+)", status, re.M))),
                count_descriptors(pid),
                len(re.findall("anon_inode", Path(f"/proc/{pid}/maps").read_text())))
    return Usage(*map(min, zip(*(look() for _ in range(20)))))


def is_flat(before, after, more_tasks=0):
    return (after.kib <= before.kib + SLACK_KIB + KIB_PER_TASK * more_tasks
            and after.descriptors <= before.descriptors and after.mappings <= before.mappings)


def count_tasks():
    return int(Path("/proc/loadavg").read_text().split()[3].partition("/")[2])


def test_a_leak_is_not_flat(workload):
    leaker = workload()
    start = usage_of(leaker.pid)
    assert is_flat(start, usage_of(leaker.pid))
    leaker.do("hold 1")
    held = usage_of(leaker.pid)
    assert not is_flat(start, held)
    leaker.do("udp 0")
    assert not is_flat(held, usage_of(leaker.pid))


@needs_bpf
@needs_libdw
def test_profiles_that_start_and_stop_leave_nothing_behind(own, workload, tmp_path):
    worker = workload("churning-threads 1", "spinning-threads 1", "sleeping-threads 2")
    screen = own(Screen(tmp_path / "errors", "-d", 0.05, "-p", worker.pid, program=PLAIN))
    screen.expect(lambda text: table(text, "PID"))
    screen.visit_profiles()
    first = usage_of(screen.pid)
    for _ in range(30 if LONG else 2):
        screen.visit_profiles()
    # Probes are taken out a moment after their view has closed.
    wait_until(lambda: is_flat(first, usage_of(screen.pid)), f"the usage to come back to {first}")
    screen.quit()


def test_a_log_and_the_screen_stay_flat(container, own):
    options = {"program": PLAIN, "prefix": container.prefix}
    log = own(CheckedLog(*container.flags, *ALL_PANES, "--top", 3, period=PERIOD, keep=False, **options))
    screen = own(Console(*container.flags, "-d", PERIOD, "-c", **options))
    log.advance(1)
    screen.expect(b"[overview]")

    def visit_panes(seed, intervals_per_key):
        """Gives the number of tasks at each interval."""
        tasks = []
        with container.storm(seed, LONG_PAUSE_US), container.churn(seed, with_mounts=False):
            for key in KEYS:
                screen.press(key)
                for _ in range(intervals_per_key):
                    log.advance(1)
                    tasks.append(count_tasks())
        return tasks

    for seed in range(WARM_UP_ROUNDS):
        visit_panes(ROUNDS + seed, WARM_UP_INTERVALS_PER_KEY)
    history, most_tasks = [], []
    for seed in range(ROUNDS):
        tasks = visit_panes(seed, math.ceil(INTERVALS[container.with_bpf] / ROUNDS / len(KEYS)))
        screen.redraw(b"[overview]")
        log.catch_up()
        history.append({"log": usage_of(log.pid), "screen": usage_of(screen.pid)})
        most_tasks.append(max(tasks + most_tasks))
    log.end()
    screen.end()
    print(f"{log.checker.intervals} intervals", *history, sep="\n")
    assert log.checker.intervals >= INTERVALS[container.with_bpf]
    # Other work on the machine is in view only with BPF.
    more_tasks = container.with_bpf * (most_tasks[-1] - most_tasks[0])
    for name in "log", "screen":
        assert is_flat(history[0][name], history[-1][name], more_tasks), name
