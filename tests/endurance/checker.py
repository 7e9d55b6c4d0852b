"""What no row may show, whatever happens to the machine.

A busy machine can hold evtop up between a reading and its timestamp. But whatever an interval
counts happened after the previous sample began and before the next did, so the bounds are taken
over that window, and hold under any load.
"""

import collections
import fnmatch
import functools
import math
import os
import re
import time

from harness import parse_time
from terminal import table

CPUS = os.cpu_count()
MEMORY = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGESIZE")
# The kernel accounts CPU time at ticks, and gives start times in them.
TICKS = 0.04
# Far beyond any processor, for each CPU and second.
EVENTS_PER_SECOND = 5e7
BYTES_PER_SECOND = 1e11
# A CPU's waits are accounted when they end, so one can have begun this long before its interval.
STARVATION = 100
WAITING_TASKS = 1000
# A task's wait is the kernel's own while it is this close.
WAIT_TOLERANCE = 0.04
KEYS = ("pane", "cpu", "interface", "disk", "mount", "listener", "irq", "cgroup", "pid", "tid", "comm",
        "stack")

# `seconds` is the row's own interval, and `cpu_seconds` the most that it can have used.
Scope = collections.namedtuple("Scope", "seconds window cpu_seconds")


def level(low, high):
    return lambda scope: (low, high)


def rate_of(most_per_cpu_second):
    return lambda scope: (0, most_per_cpu_second * scope.cpu_seconds / scope.seconds)


def either_way(scope):
    return -MEMORY / scope.seconds, MEMORY / scope.seconds


# The first pattern that matches a field gives its range.
RANGES = {
    "interval": lambda scope: (0, scope.window),
    "cpu last_cpu": level(0, 8191),
    "pid tid threads": level(0, 1 << 22),
    "exit_status": level(0, 255),
    "nice": level(-20, 19),
    "cpu_pct": rate_of(100),
    "irq_pct steal_pct memory_pct *_miss_pct *_counted*": level(0, 100.001),
    "ipc ghz": level(0, math.inf),
    "wait_pct": lambda scope: (0, 100 * (STARVATION + WAITING_TASKS * scope.window) / scope.seconds),
    "wait_per_slice runq_latency_*": lambda scope: (0, 1e9 * (STARVATION + scope.window)),
    "task_total_time": lambda scope: (0, CPUS * time.clock_gettime(time.CLOCK_BOOTTIME)),
    "memory_size touched_total_bytes": level(0, 1 << 57),
    "memory_growth": either_way,
    "memory_leak_rate memory_cow_rate": level(-CPUS * BYTES_PER_SECOND, CPUS * BYTES_PER_SECOND),
    "memory_*": level(0, MEMORY),
    # A profile's own threads can be starved, and then report late.
    "stack_cpu_time stack_samples": lambda scope: (0, 1e9 * CPUS * (STARVATION + scope.window)),
    "stack_blocked_time": lambda scope: (0, 1e9 * WAITING_TASKS * (STARVATION + scope.window)),
    "stack_cpu_pct": lambda scope: (0, 100 * CPUS * (STARVATION + scope.window) / scope.seconds),
    "stack_blocked_threads": lambda scope: (0, WAITING_TASKS * (STARVATION + scope.window) / scope.seconds),
    "touched_bytes": lambda scope: (0, BYTES_PER_SECOND * scope.cpu_seconds),
    "net_rate net_?x_rate sock_*rate touched_rate instruction_rate": rate_of(BYTES_PER_SECOND),
    "disk_read_rate disk_write_rate io_*rate": rate_of(BYTES_PER_SECOND),
    "disk_busy_pct fs_*_pct irq_top_pct": level(0, 100.001),
    "disk_*latency": lambda scope: (0, 1e9 * (STARVATION + scope.window)),
    "disk_queue task_fds task_connections listen_queue listen_backlog": level(0, 1 << 31),
    "fs_size fs_used fs_available task_fd_limit": level(0, 1 << 63),
    "fs_growth": level(-CPUS * BYTES_PER_SECOND, CPUS * BYTES_PER_SECOND),
    "fd_growth": level(-CPUS * EVENTS_PER_SECOND, CPUS * EVENTS_PER_SECOND),
    # A limit can be lowered below the count, and a listener's queue holds one more than its backlog.
    "fd_pct fs_time_to_full listen_full_pct tcp_retransmit_pct": level(0, math.inf),
    "cgroup_read_rate cgroup_write_rate": rate_of(BYTES_PER_SECOND),
    "throttled_pct": level(0, 100.001),
    "*_pressure_pct": lambda scope: (0, 100 * scope.window / scope.seconds),
    "cgroup_memory": level(0, MEMORY),
    "cgroup_oom_kills cgroup_pids": level(0, 1 << 22),
    # A limit may be above all that there is, and a burst or a lowered limit takes a share past 100.
    "cgroup_*_limit cgroup_*_pct cgroup_total_oom_kills": level(0, math.inf),
    "*_rate disk_*_iops": rate_of(EVENTS_PER_SECOND),
    "tcp_*": level(0, 1 << 31),
}


@functools.cache
def range_of(field):
    for patterns, bounds in RANGES.items():
        if any(fnmatch.fnmatch(field, pattern) for pattern in patterns.split()):
            return bounds
    raise AssertionError(f"{field} has no bounds")


def check_row(row, window):
    has_one_cpu = "cpu" in row or row.get("tid") is not None
    scope = Scope(row["interval"], window + TICKS, (window + TICKS) * (1 if has_one_cpu else CPUS))
    assert scope.seconds > 0, row
    for field, value in row.items():
        # Most values are 0, which every range has.
        if value and type(value) in (int, float):
            low, high = range_of(field)(scope)
            assert low <= value <= high, f"{field} is outside {low:g} to {high:g} in {row}"
    if "cpu" in row:
        assert (row.get("cpu_pct") or 0) <= 100.001, row
    threads = 1 if row.get("tid") else row.get("threads")
    if threads == 1 and row.get("wait_pct") and "partial" not in row:
        assert row["wait_pct"] / 100 * scope.seconds <= scope.window + WAIT_TOLERANCE, f"wait_pct in {row}"
    if row.get("memory_rss") is not None:
        assert row["memory_uss"] <= row["memory_pss"] <= row["memory_rss"], f"memory_pss in {row}"


def check_interval(rows, window, period):
    used = collections.Counter()
    seen = set()
    for row in rows:
        check_row(row, window)
        if "cpu" in row:
            assert row["interval"] >= period / 2, f"a burst: {row}"
        elif "pid" in row:
            used[row["pane"]] += (row.get("cpu_pct") or 0) / 100 * row["interval"]
        # Rows for processes that ended unseen have no id, and can share a name.
        if row.get("pid", True) is not None and "stack" not in row:
            key = tuple(row.get(name) for name in KEYS)
            assert key not in seen, f"twice: {row}"
            seen.add(key)
    for pane, seconds in used.items():
        assert seconds <= CPUS * (window + TICKS), f"the tasks of {pane} used {seconds} s in {window} s"


class Checker:
    """Takes a log's rows in order. `began` and `ended` are times around all its samples."""

    def __init__(self, period, began):
        self.period = period
        self.began = self.previous_time = began
        self.rows = []
        self.intervals = 0

    def take(self, row):
        if row["pane"] == "summary":
            return check_row(row, time.time() - self.began)
        if self.rows and row["time"] != self.rows[0]["time"]:
            self.finish(parse_time(row["time"]))
        self.rows.append(row)

    def finish(self, ended):
        rows, self.rows = self.rows, []
        if rows:
            check_interval(rows, ended - self.previous_time, self.period)
            self.previous_time = parse_time(rows[0]["time"])
            self.intervals += 1


def check_ending(status, errors, allowed=(0,)):
    """A sanitizer's report, like anything else that is not evtop's own message, is a failure."""
    assert all(line.startswith("evtop: ") for line in errors.splitlines()), errors
    assert status in allowed, errors


def check_screen(text):
    """In the table of tasks, only growth and nice values are negative, and nothing is astronomical."""
    for row in table(text, "PID"):
        for title, cell in row.items():
            if title not in ("COMMAND", "USER"):
                assert not re.search(r"nan|inf|e\+|\d[PE]", cell), text
                assert not re.match(r"~?-\d", cell) or re.match("NI|GROWTH|LEAK|COW", title), text
