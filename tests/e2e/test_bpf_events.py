"""Traffic by process, runqueue latency, and counters for every task."""

import os
import re
import statistics
import time
from pathlib import Path

import pytest

from harness import (AS_NOBODY, CPUS, MIB, WORKLOAD, TOP, attached_programs, has_pmu, needs_bpf, parse,
                     rows, run, total, wait_until)
from sysfs import with_cpus_in_sysfs
from terminal import table

pytestmark = needs_bpf

SWITCH_HOOKS = {"evtop_culprits", "evtop_latency", "evtop_counters", "evtop_plain"}
BUCKETS = ["1us", "4us", "16us", "66us", "262us", "1ms", "4ms", "17ms", "67ms", "268ms", "longer"]


@pytest.mark.parametrize("protocol", ["tcp", "udp"])
def test_a_transfer_is_charged_to_its_sender_and_its_receiver(protocol, log, workload, network):
    sender = workload(prefix=network)
    found = log("-e", "sock_*").during(lambda: sender.do(f"{protocol} 64"))
    (receiver,) = sender.children()
    assert [total(found, f"sock_{way}_bytes", pid=pid) for pid in (sender.pid, receiver)
            for way in ("tx", "rx")] == [64 * MIB, 0, 0, 64 * MIB]


def test_no_byte_is_lost_to_a_sample_that_comes_at_the_same_moment(log, workload, network):
    sender = workload(prefix=network)
    running = log("-p", sender.pid, "-e", "sock_tx_bytes", interval=0.01)
    assert total(running.during(lambda: sender.do("tcp 1024")), "sock_tx_bytes") == 1024 * MIB


def test_traffic_by_thread_and_of_a_command_that_no_sample_saw(log, workload, network):
    sender = workload("sleeping-threads 1", prefix=network)
    found = log("-H", "-p", sender.pid, "-e", "sock_tx_bytes").during(lambda: sender.do("tcp 2"))
    assert [total(found, "sock_tx_bytes", tid=tid) for tid in sender.tids()] == [2 * MIB, 0]
    script = f"{WORKLOAD} 'udp 1' exit; {WORKLOAD} 'tcp 2' exit; sleep 0.1"
    (summary,) = parse(run("-j", "-e", "sock_*", "--", "sh", "-c", script, prefix=network).stderr)
    assert (summary["sock_tx_bytes"], summary["sock_rx_bytes"]) == (3 * MIB, 3 * MIB)


def test_the_network_pane_has_the_talkers_and_its_interfaces_stay_the_main_table(sized, workload, network):
    screen, sender = sized("-P", "network", "-d", 0.3, prefix=network), workload(prefix=network)
    screen.expect("TX/s")
    sender.start("tcp 100000")
    screen.expect(lambda text: {"puppet", "receiver"} <= {row.get("COMMAND") for row in table(text, "PID")})
    header = run("-P", "network", "-n", 1, "-d", 0.1, "--format", "csv").stdout.splitlines()[0]
    assert "interface" in header and "pid" not in header
    by_name = rows("-P", "network", "--rows", "comm", prefix=network)
    assert total(by_name, "sock_rx_rate", comm="receiver") > 0


def test_a_known_wait_is_the_longest_of_its_process_and_cpu(log, workload):
    victim = workload(f"pin {CPUS[0]}", "spinning-threads 1")
    hog = workload(f"pin {CPUS[0]}", prefix=["chrt", "--fifo", "1"])
    columns = ["-e", "runq_latency_*,runq_bucket_*"]
    logs = log("-p", victim.pid, *columns), log("-A", "-C", CPUS[0], *columns)
    logs[1].drain()
    for found in logs[0].during(lambda: hog.do("burn 120")), logs[1].drain():
        longest = max(found, key=lambda row: row["runq_latency_max"] or 0)
        assert 115e6 <= longest["runq_latency_max"] < 268e6
        assert longest["runq_bucket_268ms"] >= 1
        assert longest["runq_latency_p50"] <= longest["runq_latency_p99"] <= longest["runq_latency_max"]


def test_a_wake_up_on_an_idle_cpu_takes_time(log, workload):
    sleeper = workload()
    found = log("-p", sleeper.pid, "-e", "runq_latency_p50").during(lambda: sleeper.do("naps 50 10"))
    assert statistics.median({row["runq_latency_p50"] for row in found} - {None}) > 256


def test_waits_agree_with_the_kernels_own_account(log, workload):
    rivals = [workload(f"pin {CPUS[0]}") for _ in range(3)]
    logs = log("-e", "task_wait,task_timeslices,runq_bucket_*"), log("-A", "-e", "runq_wait")
    logs[1].drain()

    def compete():
        for rival in rivals:
            rival.start("burn 300")
        for rival in rivals:
            rival.finish()

    found = logs[0].during(compete)
    for rival in rivals:
        waits = sum(total(found, f"runq_bucket_{name}", pid=rival.pid) for name in BUCKETS)
        assert waits == pytest.approx(total(found, "task_timeslices", pid=rival.pid), abs=1)
    waited = sum(total(found, "task_wait", pid=rival.pid) for rival in rivals)
    all_waited = sum(row["task_wait"] or 0 for row in found)
    assert 1e9 < waited <= total(logs[1].drain(), "runq_wait", cpu=CPUS[0]) * 1.001 < 1.5 * all_waited


def test_a_cpus_wait_is_exact_except_in_the_overview():
    assert not any("estimated" in row for row in rows("-A", "-M", "wait_pct,wait_per_slice"))
    if not os.path.exists("/proc/schedstat"):
        assert all(row["estimated"] for row in rows("-P", "overview") if "cpu" in row)


def test_a_commands_percentiles_cover_its_whole_run(workload):
    workload(f"pin {CPUS[0]}", "spinning-threads 1")
    command = ["--", WORKLOAD, f"pin {CPUS[0]}", "burn 100", f"pin {CPUS[-1]}", "naps 3 100", "exit"]
    flags = ["-j", "-e", "runq_latency_max,memory_rss"]
    assert parse(run(*flags, *command).stderr)[-1]["runq_latency_max"] > 500_000
    *intervals, summary = parse(run(*flags, "-d", 0.25, *command).stderr)
    assert intervals[0]["runq_latency_max"] > 500_000 and summary["runq_latency_max"] is None


def test_percentiles_are_never_added_up():
    assert "no value on user rows" in run("--rows", "user", "-e", "runq_latency_p99", status=2).stderr
    assert not any("runq_latency_p99" in row for row in rows("-P", "runqueue", "--rows", "user")
                   if "user" in row)


def test_the_details_have_a_histogram(sized, workload):
    target = workload(f"pin {CPUS[0]}", "spinning-threads 2")
    screen = sized("-p", target.pid, "-d", 0.2)
    screen.expect("puppet")
    screen.press("Enter")
    lines = screen.expect(lambda text: "█" in text and "<268ms" in text).splitlines()
    bounds = next(i for i, line in enumerate(lines) if "<268ms" in line)
    assert len(lines[bounds].split()) == len(lines[bounds - 1].split()) == len(BUCKETS)


def test_hooks_on_the_context_switch_come_and_go_with_their_columns(terminal):
    screen = terminal("-d", 0.1)
    screen.expect("COMMAND")
    wait_until(lambda: set(attached_programs(screen.pid)) == {"evtop_task_iter", "evtop_exit", "evtop_free"})
    counting = "evtop_counters" if has_pmu() else "evtop_plain"
    for keys, hooks in (["Tab"] * 3, {"evtop_latency", "evtop_culprits"}), (["Tab"], {counting}), \
            (["Tab"], set()):
        screen.press(*keys)
        wait_until(lambda: SWITCH_HOOKS & set(attached_programs(screen.pid)) == hooks, hooks)
    assert "evtop_send" not in attached_programs(screen.pid)


def test_every_process_is_counted_with_descriptors_for_the_cpus_alone(log, workload):
    many_tasks, worker = workload("children 300 300", "sleeping-threads 200"), workload()
    running = log("-e", "page-faults,cs")
    found = running.during(lambda: worker.do("fault 3000", "fault-in-thread 2000", "fault-in-child 9000"))
    assert total(found, "page-faults", pid=worker.pid) == pytest.approx(5000, abs=60)
    assert all(row["cs"] is not None and "partial" not in row for row in found)
    assert set(many_tasks.children()) <= {row["pid"] for row in found}
    assert total(found, "page-faults", comm="puppet") >= 14000
    kinds = [os.readlink(fd) for fd in Path(f"/proc/{running.process.pid}/fd").iterdir() if fd.exists()]
    assert kinds.count("anon_inode:[perf_event]") == 2 * os.cpu_count()


def test_a_task_that_never_leaves_its_cpu_is_right_in_each_interval(log, workload):
    if len(CPUS) < 2:
        pytest.skip("needs a CPU for the task alone")
    hog = workload(f"pin {CPUS[-1]}", prefix=["chrt", "--fifo", "1"])
    running = log("-e", "cpu-clock,task_timeslices", "--filter", f"pid == {hog.pid}",
                  prefix=["taskset", "-c", str(CPUS[0])])
    found = running.during(lambda: hog.do("burn 700"))
    unswitched = [row for row in found if row["task_timeslices"] == 0 and row["cpu-clock"]][1:-1]
    assert len(unswitched) >= 2
    for row in unswitched:
        assert row["cpu-clock"] == pytest.approx(row["interval"] * 1e9, rel=0.25)


def test_a_task_is_counted_on_a_cpu_that_sysfs_leaves_out(log, workload, tmp_path):
    if len(CPUS) < 2:
        pytest.skip("needs two CPUs")
    worker = workload(f"pin {CPUS[-1]}")
    running = log("-e", "page-faults", prefix=with_cpus_in_sysfs(tmp_path, "online", CPUS[0]))
    found = running.during(lambda: worker.do("fault 3000"))
    assert total(found, "page-faults", pid=worker.pid) == pytest.approx(3000, abs=30)


def test_values_by_cpu_are_not_read_if_sysfs_has_other_cpus_than_the_kernel(tmp_path):
    if os.cpu_count() < 2:
        pytest.skip("needs two CPUs")
    prefix = with_cpus_in_sysfs(tmp_path, "possible", 0)
    for flags in ["-e", "runq_wait"], ["--bpf", TOP / "bpf/examples/dropped_packets.bpf.c"]:
        assert "not this kernel's" in run("-A", "-n", 1, *flags, prefix=prefix, status=1).stderr


def test_a_map_that_fills_up_marks_its_values(log, workload):
    def forks():
        return int(re.search(r"processes (\d+)", Path("/proc/stat").read_text())[1])

    running = log("-e", "runq_bucket_1ms", "--filter", f"pid == {os.getpid()}")
    with running.frozen():
        start = forks()
        churners = [workload("churning-threads 1") for _ in range(8)]
        while forks() < start + 45000:
            time.sleep(0.05)
        for churner in churners:
            churner.close()
    assert [row.get("partial", False) for row in running.drain()].count(True) == 1


@pytest.mark.parametrize("how, reason", [
    ("nobody", "cap_"), ("--no-bpf", "--no-bpf"), ("namespace", "pid or time namespace")])
def test_without_bpf_its_events_are_unknown_and_the_doctor_says_why(how, reason, public):
    flags = [how] if how == "--no-bpf" else []
    prefix = {"nobody": AS_NOBODY, "namespace": ["unshare", "--pid", "--fork", "--mount-proc"]}.get(how, [])
    options = {"prefix": prefix, "program": public / "evtop"}
    result = run(*flags, "-j", "-n", 1, "-d", 0.1, "-e", "sock_rx_bytes,runq_latency_max,processes_ended",
                 "-M", "cpu_pct", **options)
    (note,) = [line for line in result.stderr.splitlines() if "sock_rx_bytes" in line]
    assert note.startswith("evtop: sock_rx_bytes, runq_latency_max, processes_ended: ") and "BPF" in note
    for row in parse(result.stdout):
        assert row["sock_rx_bytes"] is row["runq_latency_max"] is row["processes_ended"] is None
        assert row["cpu_pct"] >= 0
    assert reason in run(*flags, "--doctor", **options).stdout.partition("missing  BPF")[2]
    panes = rows(*flags, "-P", "network,runqueue", **options)
    assert not any("sock_rate" in row or "runq_latency_max" in row for row in panes)
