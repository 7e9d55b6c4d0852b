"""The BPF task scan gives what /proc gives."""

import os
import re
from pathlib import Path

import pytest

from harness import (AS_NOBODY, CPUS, SCANNED, SCANNED_OF_PROCESSES, attached_programs, needs_bpf, rows,
                     state_of, total, wait_until)

pytestmark = needs_bpf


def by_id(found):
    return {(row["pid"], row.get("tid")): {key: value for key, value in row.items()
                                           if key not in ("time", "interval")} for row in found}


@pytest.fixture
def stopped(workload, public):
    """Stopped processes of many kinds, and an expression that selects them."""
    busy = [f"pin {CPUS[-1]}", "hold 9", "burn 60", "getppid 200000", "naps 5 1"]
    workloads = [workload(*busy), workload(*busy, "fault-in-thread 900", "spinning-threads 3", "naps 1 80"),
                 workload("fault-in-child 50", "zombie", prefix=["nice", "-n", "7"]),
                 workload("burn 20", prefix=[*AS_NOBODY, "chrt", "--batch", "0"], program=public / "puppet"),
                 workload(prefix=["chrt", "--fifo", "9"]),
                 workload(prefix=["unshare", "--pid", "--fork", "--kill-child"])]
    workloads[0].rename(b"a) b\n(\xff 1234567")
    for each in workloads:
        each.stop()
    return workloads, " | ".join(f"pid == {each.pid} | ppid == {each.pid}" for each in workloads)


@pytest.mark.parametrize("kind, events", [("process", SCANNED + SCANNED_OF_PROCESSES), ("thread", SCANNED)])
def test_both_scans_agree_on_every_field(stopped, kind, events):
    # BPF goes first, so it cannot rely on the prev_cputime that reading /proc leaves in the kernel.
    arguments = ["--rows", kind, "-e", ",".join(events), "--filter", stopped[1]]
    through_bpf, through_proc = by_id(rows(*arguments)), by_id(rows("--no-bpf", *arguments))
    assert through_bpf == through_proc and len(through_bpf) >= 8


def test_both_scans_see_the_same_growth(stopped, log):
    workloads, selection = stopped
    arguments = ["-e", ",".join(SCANNED), "--filter", selection]
    logs = log(*arguments), log("--no-bpf", *arguments)
    assert "evtop_task_iter" in attached_programs(logs[0].process.pid)
    assert not attached_programs(logs[1].process.pid)
    for each in workloads[:2]:
        each.resume()
        each.do("fault 700", "burn 50", "naps 9 1")
        each.stop()
    found = [running.drain() for running in logs]
    for event in SCANNED:
        for each in workloads[:2] if event.startswith("task_") and event != "task_total_time" else []:
            assert total(found[0], event, pid=each.pid) == total(found[1], event, pid=each.pid), event
    assert total(found[0], "task_faults_minor", pid=workloads[0].pid) >= 700


def test_it_finds_every_process_that_proc_lists():
    def listed():
        return {int(name) for name in os.listdir("/proc") if name.isdigit()}

    before, found = listed(), {row["pid"] for row in rows("-e", "nice")}
    assert before & listed() <= found


def test_kernel_threads_have_their_whole_names():
    found = {row["pid"]: row["comm"] for row in rows("-e", "ppid", "--filter", "ppid == 2")
             if not row["comm"].startswith("kworker/")}
    if not found:
        pytest.skip("no kernel threads are visible here")
    assert found == {pid: Path(f"/proc/{pid}/comm").read_text()[:-1] for pid in found}


@pytest.mark.parametrize("kind", ["process", "thread"])
def test_kernel_workers_are_named_with_their_workqueues(kind):
    names = [row["comm"] for row in rows("--rows", kind, "-e", "nice") if row["comm"].startswith("kworker/")]
    if not names:
        pytest.skip("no kernel threads are visible here")
    assert any(re.fullmatch(r"kworker/u?\d+:\d+H?[-+]\S+", name) for name in names)


def test_a_process_whose_leader_has_exited(workload):
    target = workload("hold 5", "sleeping-threads 2", "end-leader")
    wait_until(lambda: state_of(target.pid) == "Z")
    (row,) = rows("-e", "zombies,memory_resident", "--filter", f"pid == {target.pid}")
    assert row["zombies"] == 0 and row["memory_resident"] > 5 << 20


def test_counters_never_fall_or_leap_while_threads_come_and_go(log, workload):
    target = workload("churning-threads 4")
    running = log("-e", "task_runtime,user_time,system_time,task_faults_minor",
                  "--filter", f"pid == {target.pid}", interval=0.01)
    found = [row for _ in range(150) for row in running.next()]
    assert not any(None in row.values() for row in found)
    seconds = total(found, "interval")
    assert 0 < total(found, "task_runtime") / 1e9 < seconds * os.cpu_count() * 1.05
    assert total(found, "user_time") + total(found, "system_time") == pytest.approx(
        total(found, "task_runtime") / 1e9, abs=0.05)


@pytest.mark.parametrize("namespace", [["--pid", "--mount-proc"], ["--time", "--boottime", "99999"]])
def test_it_is_not_used_in_a_namespace(namespace):
    found = rows("-e", "task_runtime,ppid", "--filter", 'comm == "evtop"',
                 prefix=["unshare", "--fork", *namespace])
    assert all(row["task_runtime"] is not None for row in found) and found
    assert namespace[0] == "--time" or [(row["pid"], row["ppid"]) for row in found] == [(1, 0)]
