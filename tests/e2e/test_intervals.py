"""A row's counts are of its own interval: not of a longer start-up, nor accounted to a later one."""

import bisect
import collections
import csv
import os
import subprocess
import time
from pathlib import Path

import pytest

import harness
from harness import (CPUS, EVTOP, TOP, UNPREEMPTED, needs_preload, needs_root, parse, parse_time, preload,
                     rows, run, started, total)
from terminal import table

pytestmark = pytest.mark.usefixtures("each_scan")
needs_two_cpus = pytest.mark.skipif(len(CPUS) < 2, reason="needs two CPUs")

# The name of a user takes 0.4 s to look up, as from a distant server: the first, or SLOW_UID's.
SLOW_NAMES = """
#include <stdlib.h>
#include <unistd.h>
int getpwuid_r(uid_t uid, void *entry, char *space, size_t size, void **found)
{
    static int calls;

    if (getenv("SLOW_UID") ? uid == atoi(getenv("SLOW_UID")) : !calls++)
        usleep(400000);
    *found = NULL;
    return 0;
}
"""
TOTALS = ["comm", "user", "cgroup", "system"]
COUNTS = ["task_runtime", "task_faults_minor", "task_wait"]


@pytest.fixture
def slow_names(tmp_path):
    return preload(tmp_path, SLOW_NAMES)


class ProcStat:
    """Follows the busy time in /proc/stat, so that any interval's can be looked up afterwards."""

    def __init__(self, process):
        self.readings = []
        while process.poll() is None:
            self.read()
            time.sleep(0.01)
        self.read()

    def read(self):
        began = time.time()
        user, nice, system, _, _, irq, softirq = map(int, Path("/proc/stat").read_text().split()[1:8])
        # A reading that was preempted has no reliable timestamp.
        if time.time() - began < 0.002:
            self.readings.append((began, user + nice + system + irq + softirq))

    def ticks_at(self, moment):
        later = min(bisect.bisect(self.readings, (moment,)), len(self.readings) - 1)
        (start, before), (end, after) = self.readings[later - 1:later + 1]
        return before + (after - before) * (moment - start) / (end - start)

    def busy_pct(self, row):
        end = parse_time(row["time"])
        return (self.ticks_at(end) - self.ticks_at(end - row["interval"])) / row["interval"]


def by_interval(found):
    intervals = collections.defaultdict(lambda: collections.defaultdict(list))
    for row in found:
        intervals[row["time"]][row["pane"]].append(row)
    return list(intervals.values())


@needs_root
@needs_preload
def test_totals_are_sums_of_rows_and_agree_with_proc_stat_from_the_first_interval(
        workload, slow_names, tmp_path):
    (tmp_path / "conf").write_text("".join(
        f"[pane by_{kind}]\nrows = {kind}\ncolumns = {', '.join(COUNTS)}, cpu_pct{more}\n"
        for kind, more in [("process", ", user, cgroup"), *((kind, "") for kind in TOTALS)]))
    # With every CPU full, the ticks by which /proc/stat counts miss nothing.
    for cpu in CPUS:
        workload(f"pin {cpu}", "spinning-threads 1")
    workload().start("short-children 100000 5")
    # Preempted, evtop would read the tasks later than the clock, and so over another interval.
    command = [*UNPREEMPTED, "env", slow_names, EVTOP, *harness.COMMON_FLAGS, "-j", "-n", "3",
               "--output", tmp_path / "log", "--config", tmp_path / "conf",
               "-P", ",".join(f"by_{kind}" for kind in ["process", *TOTALS])]
    # The last counts of a process are lost if its pid is taken at once, and the sums are then partial.
    with started([TOP / "build/tests/workloads/storm", "14", "5000", "new-pids"], stdin=subprocess.PIPE), \
            started(command) as evtop:
        proc_stat = ProcStat(evtop)
    found = parse((tmp_path / "log").read_text())

    assert len(by_interval(found)) == 3
    for panes in by_interval(found):
        (system,) = panes["by_system"]
        busy_pct = proc_stat.busy_pct(system)
        assert system["cpu_pct"] == pytest.approx(busy_pct, rel=0.03)
        assert system["task_runtime"] / system["interval"] / 1e7 == pytest.approx(busy_pct, rel=0.03)
        assert sum(row["cpu_pct"] or 0 for row in panes["by_comm"]) == pytest.approx(busy_pct, rel=0.03)
        for kind in TOTALS:
            for whole in panes[f"by_{kind}"]:
                parts = [row for row in panes["by_process"] if row.get(kind) == whole.get(kind)]
                # Only the tree of cgroups has the processes that no sample saw.
                parts = [row for row in parts if row["pid"] or kind != "cgroup"]
                for count in COUNTS:
                    assert (whole[count] or 0) == sum(row[count] or 0 for row in parts), (whole, count)
                assert (whole["cpu_pct"] or 0) == pytest.approx(
                    sum(row["cpu_pct"] or 0 for row in parts), rel=0.03, abs=1), whole


@needs_root
@needs_preload
def test_a_sample_that_is_held_up_misleads_in_no_total(workload, log, public, slow_names):
    """evtop stalls on a process of a new user, and reads the spinner after it."""
    holder = workload(program=public / "puppet")
    spinner = workload("spinning-threads 1")
    spinner.rename(b"held-up")
    (public / "conf").write_text("[pane names]\nrows = comm\ncolumns = task_runtime\n"
                                 "[pane all]\nrows = system\ncolumns = task_runtime\n"
                                 "[pane each]\nrows = process\ncolumns = user, task_runtime\n")
    running = log("--config", public / "conf", "-P", "names,all,each", "-p", f"{holder.pid},{spinner.pid}",
                  prefix=["env", slow_names, "SLOW_UID=61235"])
    intervals = by_interval(running.during(lambda: holder.do("setuid 61235")))
    stalled = 0
    for panes in intervals:
        (own,) = [row for row in panes["each"] if row["pid"] == spinner.pid]
        (name,) = [row for row in panes["names"] if row["comm"] == "held-up"]
        (system,) = panes["all"]
        assert own["task_runtime"] == name["task_runtime"]
        assert name["interval"] == own["interval"] or not own["task_runtime"]
        if own["interval"] > system["interval"] + 0.2:
            stalled += system["estimated"]
    assert stalled == 1


@needs_root
@needs_preload
def test_nor_in_a_counter_that_is_read_after_its_row(workload, log, public, slow_names):
    spinner = workload("spinning-threads 1")
    holder = workload(program=public / "puppet")
    running = log("-p", f"{spinner.pid},{holder.pid}", "-e", "user,task-clock",
                  prefix=["env", slow_names, "SLOW_UID=61235"])
    found = [row for row in running.during(lambda: holder.do("setuid 61235")) if row["pid"] == spinner.pid]
    too_much = [row for row in found if row["task-clock"] > (row["interval"] * 1.1 + 0.03) * 1e9]
    assert too_much and all(row["estimated"] for row in too_much)


@pytest.fixture
def starved(workload):
    """It runs for a thousandth of the time."""
    victim = workload(f"pin {CPUS[-1]}")
    hogs = [workload(f"pin {CPUS[-1]}") for _ in range(3)]
    victim.start("burn 100000")
    os.sched_setscheduler(victim.pid, os.SCHED_IDLE, os.sched_param(0))
    for hog in hogs:
        hog.start("burn 100000")
    yield victim
    for hog in hogs:
        hog.close()


@needs_two_cpus
def test_a_starved_task_waits_all_of_each_interval_and_sorts_first(starved):
    found = rows("-n", 5, "-d", 0.5, "-P", "runqueue_tasks", "--filter", 'comm == "puppet"')
    for panes in by_interval(found):
        first = panes["runqueue_tasks"][0]
        assert first["pid"] == starved.pid
        assert first["wait_pct"] == pytest.approx(100, abs=10)
        assert first["wait_per_slice"] > 1e8
        assert first["switch_rate"] or first["estimated"]


@needs_two_cpus
def test_the_estimate_leaves_the_csv_header_alone_and_is_told_of(starved):
    result = run("--format", "csv", "-n", 3, "-d", 0.2, "-p", starved.pid, "-M", "wait_pct")
    found = list(csv.DictReader(result.stdout.splitlines()))
    assert list(found[0]) == ["time", "interval", "pane", "pid", "comm", "wait_pct", "partial"]
    assert "wait_pct: some values are estimates" in result.stderr


@pytest.fixture
def real_time(workload):
    def start(priority):
        process = workload(f"pin {CPUS[-1]}")
        try:
            os.sched_setscheduler(process.pid, os.SCHED_FIFO, os.sched_param(priority))
        except PermissionError:
            pytest.skip("needs the right to real-time scheduling")
        return process
    return start


def kernels_wait(pid):
    return int(Path(f"/proc/{pid}/schedstat").read_text().split()[1])


@needs_two_cpus
def test_a_task_that_wakes_and_never_runs_is_found_and_its_wait_counts_once(real_time, log):
    victim, hog = real_time(1), real_time(2)
    running = log("-p", victim.pid, "-e", "task_wait", "-M", "wait_pct",
                  prefix=["taskset", "-c", str(CPUS[0])])
    before = kernels_wait(victim.pid)

    def starve():
        hog.start("burn 1500")
        victim.do("naps 1 100")
        hog.finish()

    os.sched_setaffinity(0, CPUS[:1])
    try:
        found = running.during(starve)
    finally:
        os.sched_setaffinity(0, CPUS)
    waited = kernels_wait(victim.pid) - before
    assert waited > 1e9
    assert waited - 0.3e9 < total(found, "task_wait") <= waited + 0.04e9
    assert all(row["task_wait"] <= (row["interval"] + 0.04) * 1e9 for row in found)
    assert (found[-1]["wait_pct"], "estimated" in found[-1]) == (0, False)


@needs_two_cpus
def test_the_screen_marks_the_estimate(starved, terminal):
    screen = terminal("-P", "runqueue", "-d", 0.3, "--filter", 'comm == "puppet"', size=(160, 30))
    screen.expect(lambda text: [(row["PID"], row["CPU-WAIT%"]) for row in table(text, "PID")][:1] ==
                  [(str(starved.pid), "~100.0")])


def test_tasks_that_take_turns_have_the_kernels_own_wait(workload, log):
    one, other = (workload(f"pin {CPUS[-1]}") for _ in range(2))
    running = log("-p", one.pid, "-e", "task_wait", interval=0.2)
    before = kernels_wait(one.pid)
    other.start("burn 100000")
    found = running.during(lambda: one.do("burn 400"))
    assert total(found, "task_wait") == kernels_wait(one.pid) - before > 0


# A task's schedstat is read 0.1 s after its state.
SLOW_SCHEDSTAT = """
#include <stdio.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>
ssize_t pread(int fd, void *bytes, size_t size, off_t offset)
{
    char link[64], path[256] = "";

    sprintf(link, "/proc/self/fd/%d", fd);
    if (readlink(link, path, sizeof(path) - 1) > 0 && strstr(path, "/schedstat"))
        usleep(100000);
    return syscall(SYS_pread64, fd, bytes, size, offset);
}
"""


@needs_preload
def test_a_task_that_falls_asleep_while_it_is_read_does_not_seem_to_wait(workload, log, tmp_path):
    process = workload()
    running = log("-p", process.pid, "-e", "task_wait", interval=0.05,
                  prefix=["env", preload(tmp_path, SLOW_SCHEDSTAT)])
    running.during(lambda: process.do("burn 500"))
    asleep = running.during(lambda: time.sleep(0.5))
    assert {(row["task_wait"], "estimated" in row) for row in asleep[1:]} == {(0, False)}
