"""Over many intervals with churn, memory and descriptors stay flat."""

import math
from pathlib import Path

import pytest

from harness import needs_bpf, needs_libdw, wait_until
from running import ALL_PANES, PANES, PLAIN, CheckedLog, Console, Screen
from terminal import table
from container import LONG, LONG_PAUSE_US
from usage import Meter, Usage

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


def growth(before, after, more_tasks=0):
    """Names what has grown."""
    kib = SLACK_KIB + KIB_PER_TASK * more_tasks
    slack = Usage(resident=kib, in_use=kib, descriptors=0, mappings=0)
    return {name for name, old, new, more in zip(Usage._fields, before, after, slack) if new > old + more}


def count_tasks():
    return int(Path("/proc/loadavg").read_text().split()[3].partition("/")[2])


@pytest.mark.parametrize("leak, grown", [("hold 1", {"resident", "in_use"}), ("udp 0", {"descriptors"}),
                                         ("allocate 1000", {"resident", "in_use"})])
def test_a_leak_is_not_flat(workload, tmp_path, leak, grown):
    meter = Meter(tmp_path / "heap")
    leaker = workload(prefix=meter.prefix)
    start = meter.usage_of(leaker.pid)
    assert not growth(start, meter.usage_of(leaker.pid))
    leaker.do(leak)
    assert growth(start, meter.usage_of(leaker.pid)) == grown


@needs_bpf
@needs_libdw
def test_profiles_that_start_and_stop_leave_nothing_behind(own, workload, tmp_path):
    worker = workload("churning-threads 1", "spinning-threads 1", "sleeping-threads 2")
    meter = Meter(tmp_path / "heap")
    screen = own(Screen(tmp_path / "errors", "-d", 0.05, "-p", worker.pid, program=PLAIN,
                        prefix=meter.prefix))
    screen.expect(lambda text: table(text, "PID"))
    screen.visit_profiles()
    first = meter.usage_of(screen.pid)
    for _ in range(30 if LONG else 2):
        screen.visit_profiles()
    # Probes are taken out a moment after their view has closed.
    wait_until(lambda: not growth(first, meter.usage_of(screen.pid)), f"the usage to come back to {first}")
    screen.quit()


def test_a_log_and_the_screen_stay_flat(container, own, tmp_path):
    log_meter, screen_meter = Meter(tmp_path / "log"), Meter(tmp_path / "screen")
    log = own(CheckedLog(*container.flags, *ALL_PANES, "--top", 3, period=PERIOD, keep=False, program=PLAIN,
                         prefix=container.prefix + log_meter.prefix))
    screen = own(Console(*container.flags, "-d", PERIOD, "-c", program=PLAIN,
                         prefix=container.prefix + screen_meter.prefix))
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
        history.append({"log": log_meter.usage_of(log.pid), "screen": screen_meter.usage_of(screen.pid)})
        most_tasks.append(max(tasks + most_tasks))
    log.end()
    screen.end()
    print(f"{log.checker.intervals} intervals", *history, sep="\n")
    assert log.checker.intervals >= INTERVALS[container.with_bpf]
    # Other work on the machine is in view only with BPF.
    more_tasks = container.with_bpf * (most_tasks[-1] - most_tasks[0])
    first, last = history[0], history[-1]
    assert not growth(first["log"], last["log"], more_tasks)
    # At each change of pane evtop gives the heap's free pages back, and then takes them again one by one.
    # So the screen's resident memory goes up and down by as much as is free, a fifth of it.
    assert growth(first["screen"], last["screen"], more_tasks) <= {"resident"}
    assert last["screen"].resident < 1.5 * last["screen"].in_use
