import json
import re

import pytest

from guest import PAUSE_SECONDS, assert_leaks, assert_three_paths, assert_unharmed, assert_waits, boot_amd64

GATED = ["yield", "schedule", "schedule_idle", "wake", "wake_local"]
ALWAYS = ["runtime", "wait", "timeslices"]


@pytest.fixture(scope="module", params=["6.1-amd64", "6.12-amd64"])
def reports(request, tmp_path_factory):
    return boot_amd64(request.param, tmp_path_factory.mktemp("guest"))


def test_all_runqueue_events_move_with_the_sysctl_on(reports):
    result = reports["schedstat-1"]
    assert all(result.total(f"schedstat_{name}") > 0 for name in GATED + ALWAYS)
    assert result.total("schedstat_yield", cpu=1) == 300
    assert not any("estimated" in row for row in result.rows)


def test_five_are_unknown_with_it_off(reports):
    result = reports["schedstat-0"]
    assert all(set(result.values(f"schedstat_{name}")) == {None} for name in GATED)
    assert all(result.total(f"schedstat_{name}") > 0 for name in ALWAYS)
    assert "sysctl kernel.sched_schedstats=1" in result.stderr


@pytest.mark.parametrize("action", ["leave_and_return", "leave_and_return_unseen"])
def test_counting_resumes_after_a_cpu_returns(reports, action):
    result = reports[action]
    faults = result.values("page-faults", cpu=2)
    assert None in faults
    assert sum(filter(None, faults)) >= 5000
    assert None not in result.values("page-faults", cpu=3)
    assert (len(faults) < len(result.values("cpu", cpu=3))) == (action == "leave_and_return")
    last = [row for row in result.rows if row["cpu"] == 2][-1]
    assert last["cpu-clock"] == pytest.approx(last["interval"] * 1e9, rel=0.3)


def test_a_reused_pid_is_another_process(reports):
    result = reports["reuse"]
    assert result.rows[0]["memory_anonymous"] > 20 << 20
    assert result.values("memory_anonymous", comm="second")[0] < 4 << 20
    assert result.total("task_faults_minor", comm="second") == pytest.approx(4900, abs=300)
    assert "have ended" in reports["reuse-of-target"].stderr
    assert max(reports["reuse-of-target"].values("memory_anonymous")) < 4 << 20


# What can be counted: own tasks in user mode, kernel mode, each CPU, other users' tasks.
@pytest.mark.parametrize("level, capability, allowed", [
    (3, "none", ""), (3, "perfmon", ""), (3, "sys_admin", "own kernel cpus other"),
    (2, "none", "own"), (2, "perfmon", "own kernel cpus other"),
    (1, "none", "own kernel"), (1, "perfmon", "own kernel cpus other"),
    (0, "none", "own kernel cpus"), (0, "perfmon", "own kernel cpus other")])
def test_each_permission_gives_data_or_advice(reports, level, capability, allowed):
    own, other, cpus, doctor = (reports[f"{level}-{capability}-{name}"]
                                for name in ("own", "other", "cpus", "doctor"))
    if "own" in allowed:
        (row,) = own.rows
        assert row["page-faults"] > 0
        assert row.get("user_only", False) == ("kernel" not in allowed)
        assert row["cs"] > 0 if "kernel" in allowed else row["cs"] is None
    else:
        assert own.status == 1 and "perf_event_paranoid 3" in own.stderr
    if "cpus" in allowed:
        assert any(cpus.values("cs"))
    else:
        assert cpus.status == 1 and "sysctl kernel.perf_event_paranoid=0" in cpus.stderr
    if "other" in allowed:
        assert other.total("cs") > 0
    else:
        assert other.status == 1 and "--doctor" in other.stderr

    assert doctor.stdout.count("ok       perf events") == len(allowed.split())
    if "other" not in allowed:
        needed = "cap_sys_admin" if level == 3 else "cap_perfmon,cap_bpf"
        assert f"sudo setcap {needed},cap_sys_ptrace" in doctor.stdout


def test_root_counts_at_debians_default_level(reports):
    result = reports["3-root-cpus"]
    assert result.total("sched:sched_switch") == pytest.approx(result.total("cs"), rel=0.1)
    assert result.total("cs") > 0


def counts_through_bpf(reports):
    return "ok       BPF: perf events" in reports["bpf-doctor"].stdout


def test_every_bpf_program_loads(reports, request):
    # Debian's 6.12.122 gives no kind of program the helper bpf_perf_event_read_value.
    assert counts_through_bpf(reports) or "6.12" in request.node.name
    doctor = reports["bpf-doctor"].stdout
    # Finding a task by its pid takes Linux 6.2.
    follows_tasks = "ok       BPF: scanning only the tasks that ran" in doctor
    assert follows_tasks == ("6.12" in request.node.name)
    assert doctor.count("ok       BPF") == 7 + counts_through_bpf(reports) + follows_tasks


@pytest.mark.parametrize("kind, count", [("process", 2), ("thread", 4)])
def test_the_bpf_scan_agrees_with_proc(reports, kind, count):
    through_bpf, through_proc = (
        [{**row, "time": None, "interval": None} for row in reports[f"scan-{kind}{flag}"].rows]
        for flag in ("-b", "--no-bpf"))
    assert through_bpf == through_proc and len(through_bpf) == count
    assert max(row["task_total_time"] for row in through_bpf) > 0.1


@pytest.mark.parametrize("protocol", ["tcp", "udp"])
def test_traffic_is_charged_with_and_without_the_socket_tracepoints(reports, protocol):
    assert [reports[protocol].total(f"sock_{way}_bytes", comm=comm) for comm in ("puppet", "receiver")
            for way in ("tx", "rx")] == [2 << 20, 0, 0, 2 << 20]


def test_short_processes_are_all_there(reports):
    assert reports["stream"].total("processes_ended", comm="brief") == 60
    assert reports["stream"].total("task_runtime", comm="brief") > 60 * 20e6


def test_the_hooks_waits_are_the_kernels_own(reports):
    result = reports["latency"]
    assert result.total("runq_wait") == pytest.approx(result.total("schedstat_wait"), rel=0.1)
    assert result.total("runq_wait") > 0.5e9
    assert result.total("runq_timeslices") == pytest.approx(result.total("schedstat_timeslices"), rel=0.05)


def test_the_culprit_is_measured(reports):
    waiting = [row for row in reports["culprit"].rows if row["runq_culprit"]]
    assert {row["runq_culprit"] for row in waiting} == {"[own threads]"}
    assert not any("estimated" in row for row in waiting)


def test_tasks_are_counted_again_on_a_cpu_that_returns(reports):
    assert reports["switches-hotplug"].total("page-faults") == pytest.approx(5000, abs=100)
    assert any("partial" in row for row in reports["switches-hotplug"].rows)


def test_a_compiled_counter_works_with_no_compiler(reports):
    # It also writes two answers, and stops itself.
    assert 4321 <= reports["syscalls"].total("syscalls") <= 4321 + 8


def test_hidepid_hides_nothing_from_root_and_bpf_shows_others_nothing_more(reports):
    assert [size > 0 for size in reports["hidepid"].values("memory_resident")] == [True, True]
    assert set(reports["hidepid-hooks"].values("user")) == {"65534"}
    assert None not in reports["hidepid-hooks"].values("processes_ended")


def test_call_paths_for_root_and_the_reason_for_others(reports):
    assert_three_paths(reports["paths"])
    assert reports["paths-refused"].status == 1
    assert "perf_event_paranoid 3" in reports["paths-refused"].stderr


def test_events_on_threads_are_limited_by_the_machines_memory(reports):
    allowed = int(re.search(r"than (\d+) descriptors", reports["many-events"].stderr)[1])
    assert 20_000 < allowed < (512 << 20) / (16 << 10)


def test_no_probe_is_planted_for_each_cpu(reports):
    assert reports["kprobe"].status == 1 and "perf probe" in reports["kprobe"].stderr


def test_the_kernel_is_unharmed(reports):
    assert_unharmed(reports)


def test_a_disk_of_100_iops_is_as_iostat_has_it(reports):
    (peer,) = json.loads(reports["iostat"].stdout)["sysstat"]["hosts"][0]["statistics"][0]["disk"]
    (disk,) = (row for row in reports["disks"].rows if "disk" in row)
    ours = [disk["disk_write_iops"], disk["disk_write_rate"] / 1024, disk["disk_latency"] / 1e6,
            disk["disk_queue"], disk["disk_busy_pct"]]
    assert ours == pytest.approx([peer[name] for name in ("w/s", "wkB/s", "w_await", "aqu-sz", "util")],
                                 rel=0.1)
    assert ours == pytest.approx([100, 800, 40, 4, 100], rel=0.1)
    assert reports["disks"].total("io_write_rate", comm="dd") == pytest.approx(800 * 1024, rel=0.1)
    assert reports["disks"].values("host_disk_write_rate", pane="host") == [disk["disk_write_rate"]]


def test_listeners_and_descriptors_without_the_kernels_shortcuts(reports):
    (listener,) = reports["listener"].rows
    assert listener["listener"].endswith(":80") and (listener["listen_queue"], listener["comm"]) == (0, "nc")
    assert reports["task-fds"].values("task_fds") == [len(reports["descriptors"].stdout.split())]


def test_a_profile_leaves_out_the_time_that_the_hypervisor_took(reports):
    result = reports["paused"]
    longest = max(result.values("interval"))
    assert longest >= PAUSE_SECONDS
    assert result.total("stack_cpu_time", interval=longest) / 1e9 < longest - PAUSE_SECONDS / 2
    assert any(";three_quarters;spin" in stack for stack in result.values("stack"))
    assert "[not sampled]" not in result.stdout + result.stderr


def test_blocked_time(reports):
    assert_waits(reports)


def test_the_live_heap(reports):
    assert_leaks(reports)
