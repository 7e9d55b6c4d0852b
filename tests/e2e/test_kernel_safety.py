"""Nothing that evtop loads or opens can hurt the machine."""

import json
import os
import re
import subprocess
from pathlib import Path

import pytest

from harness import (CPUS, TOP, attached_programs, needs_bpf, needs_root, one_row, parse, preload, run,
                     total, wait_until)

# None of these can allocate with kmalloc, sleep or wake a task, in Linux 6.1 or later.
SAFE_MAPS = {"array", "percpu_array", "hash", "perf_event_array"}
SAFE_HELPERS = {1: "map_lookup_elem", 2: "map_update_elem", 3: "map_delete_elem", 5: "ktime_get_ns",
                8: "get_smp_processor_id", 14: "get_current_pid_tgid", 22: "perf_event_read",
                55: "perf_event_read_value", 113: "probe_read_kernel", 115: "probe_read_kernel_str",
                127: "seq_write"}
# These programs run with no lock held. None of their helpers writes to another process.
UNLOCKED_HELPERS = {
    "sleeper.bpf.c": {141: "get_task_stack", 175: "task_pt_regs"},
    "heap.bpf.c": {112: "probe_read_user", 131: "ringbuf_reserve", 132: "ringbuf_submit",
                   133: "ringbuf_discard", 134: "ringbuf_query", 158: "get_current_task_btf",
                   174: "get_attach_cookie"},
}
NO_PREALLOC = 1

# Answers as Linux before 6.1 does, which refuses a perf event's program a hash that allocates.
OLD_KERNEL = """
#define _GNU_SOURCE
#include <dlfcn.h>
#include <errno.h>
#include <linux/bpf.h>
#include <sys/syscall.h>

long syscall(long number, long a, union bpf_attr *b, long c, long d, long e, long f)
{
    if (number == SYS_bpf && (int)a == BPF_PROG_LOAD && b->prog_type == BPF_PROG_TYPE_PERF_EVENT)
        return errno = EINVAL, -1;
    return ((long (*)())dlsym(RTLD_NEXT, "syscall"))(number, a, b, c, d, e, f);
}
"""

USERS_MAP = """#include <evtop.h>
struct { int (*type)[%d]; int (*max_entries)[%d]; int (*map_flags)[%d]; int *key; evtop_u64 *value; }
    extra EVTOP_SECTION(".maps");
EVTOP_CPU_COUNTER(n);
EVTOP_ON(%s) { evtop_add(n, 1); %s; }
"""
HASH, TASK_STORAGE = 1, 29


@pytest.fixture
def old_kernel(tmp_path):
    """The prefix that runs evtop as if on one."""
    return ["env", preload(tmp_path, OLD_KERNEL), "ASAN_OPTIONS=verify_asan_link_order=0"]


@pytest.fixture
def users_object(tmp_path):
    def write(map_type, entries, flags, tracepoint="sched_switch", use=""):
        (tmp_path / "mine.bpf.c").write_text(USERS_MAP % (map_type, entries, flags, tracepoint, use))
        return tmp_path / "mine.bpf.c"
    return write


def bpftool(*arguments):
    return json.loads(subprocess.run(["bpftool", "-j", *map(str, arguments)], capture_output=True,
                                     check=True).stdout)


def maps_of(pid):
    numbers = {number for program in attached_programs(pid).values()
               for number in bpftool("prog", "show", "id", program)["map_ids"]}
    return [bpftool("map", "show", "id", number) for number in numbers]


def open_events(pid):
    return sum(fd.exists() and "perf_event" in os.readlink(fd) for fd in Path(f"/proc/{pid}/fd").iterdir())


@needs_bpf
def test_the_loaded_hooks_have_only_safe_maps(log):
    pid = log("-e", "runq_latency_max,runq_culprit,sock_tx_bytes,page-faults,task_runtime").process.pid
    assert {"evtop_latency", "evtop_culprits", "evtop_plain", "evtop_exit"} <= set(attached_programs(pid))
    found = maps_of(pid)
    assert {each["type"] for each in found} <= SAFE_MAPS
    assert all(each["flags"] & NO_PREALLOC for each in found if each["type"] == "hash"), "none pins memory"


@needs_bpf
def test_the_programs_call_only_safe_helpers():
    """The kernel rewrites the calls of a loaded program, so they are read from the compiler."""
    flags = subprocess.run(["make", "-s", "print-bpf-flags"], cwd=TOP / "build", capture_output=True,
                           text=True, check=True).stdout.split()
    called = set()
    for source in (TOP / "src/sources/bpf/programs").glob("*.bpf.c"):
        code = subprocess.run(["clang", *flags, "-S", source, "-o", "-"], cwd=TOP / "build",
                              capture_output=True, text=True, check=True).stdout
        called |= set(map(int, re.findall(r"^\tcall (\d+)$", code, re.M))) - set(
            UNLOCKED_HELPERS.get(source.name, ()))
    assert called == set(SAFE_HELPERS)


@needs_bpf
def test_the_latency_hook_forgets_tasks_that_end(log, workload):
    pid = log("-e", "runq_latency_max").process.pid
    (waited,) = [each["id"] for each in maps_of(pid) if each["name"] == "waited"]

    def remembered():
        return len(bpftool("map", "dump", "id", waited))

    before = remembered()
    many_tasks = workload("sleeping-threads 2000")
    wait_until(lambda: remembered() > before + 1500)
    many_tasks.close()
    wait_until(lambda: remembered() < before + 500)


@needs_bpf
def test_a_wait_that_began_on_another_cpu_is_counted_whole(log, workload):
    if len(CPUS) < 2:
        pytest.skip("needs two CPUs")
    victim = workload(f"pin {CPUS[0]}")
    hog = workload(f"pin {CPUS[0]}", prefix=["chrt", "--fifo", "1"])
    mover = ["taskset", "-c", str(CPUS[1])]
    running = log("-p", victim.pid, "-e", "runq_latency_max")

    def starve_then_move():
        victim.do("naps 1 1")
        hog.start("burn 600")
        victim.start("burn 100")
        subprocess.run([*mover, "sh", "-c", f"sleep 0.3; taskset -pc {CPUS[1]} {victim.pid}"], check=True)
        victim.finish()
        hog.finish()

    assert max(row["runq_latency_max"] or 0 for row in running.during(starve_then_move)) > 250e6


@needs_bpf
def test_before_linux_6_1_the_context_switch_is_not_hooked(old_kernel, log, capfd):
    running = log("-e", "runq_latency_max,sock_tx_bytes,page-faults,processes_ended", prefix=old_kernel)
    found = running.drain()
    assert set(attached_programs(running.process.pid)) & {"evtop_exit", "evtop_latency", "evtop_plain"} == \
        {"evtop_exit"}
    assert all(row["runq_latency_max"] is None and row["sock_tx_bytes"] is not None for row in found)
    assert any(row["page-faults"] is not None for row in found), "tasks are counted one by one"
    assert "could deadlock" in capfd.readouterr().err
    assert re.search(r"missing  BPF: runqueue.*\n.*Linux 6\.1", run("--doctor", prefix=old_kernel).stdout)


@needs_bpf
def test_a_users_hash_is_preallocated_only_before_linux_6_1(old_kernel, users_object, log):
    path = users_object(HASH, 100, NO_PREALLOC, use="evtop_add_to(evtop_process_value(&extra), 1)")
    for prefix, flags in ([], NO_PREALLOC), (old_kernel, 0):
        running = log("--bpf", path, "-A", prefix=prefix)
        assert [each["flags"] for each in maps_of(running.process.pid) if each["name"] == "extra"] == [flags]
        assert total(running.drain(), "n") > 0


@needs_bpf
def test_a_users_task_storage_is_kept_from_the_scheduler_before_linux_6_4(users_object):
    old = {"prefix": ["setarch", "--uname-2.6"]}
    result = run("--bpf", users_object(TASK_STORAGE, 0, NO_PREALLOC), "-a", "-n", 1, status=1, **old)
    assert "can deadlock Linux before 6.4" in result.stderr
    elsewhere = users_object(TASK_STORAGE, 0, NO_PREALLOC, "sched_process_fork")
    assert one_row("--bpf", elsewhere, "-a", **old)["n"] >= 0


@needs_bpf
def test_a_users_maps_may_not_pin_much_of_the_memory(users_object):
    memory = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGESIZE")
    path = users_object(HASH, min(memory // 250, 2**32 - 1), 0)
    assert re.search(r"would pin \d+ MiB.*fewer entries", run("--bpf", path, "-a", "-n", 1, status=2).stderr)


@pytest.fixture(scope="module")
def tracepoints():
    names = [row["name"] for row in parse(run("-j", "--list", "*:*").stdout) if row["available"]]
    if len(names) < 600:
        pytest.skip("needs a kernel with more tracepoints than the limit")
    return names


@needs_root
@pytest.mark.parametrize("rows_flags", [["-a"], [], ["-p", os.getpid()]], ids=["cpus", "tasks", "target"])
def test_all_tracepoints_at_once_are_refused(tracepoints, rows_flags):
    result = run("-j", "-n", 1, "-e", "*:*", *rows_flags, status=1)
    assert f"{len(tracepoints)} tracepoints are asked for, and the limit is 512" in result.stderr


@needs_root
def test_the_limit_is_on_all_that_are_in_use_and_none_is_opened(tracepoints, log, capfd):
    plain = [name for name in tracepoints if re.fullmatch(r"[a-z]\w*:\w+", name)]
    running = log("-a", "-e", ",".join(plain[:413]) + ",cs", "-E", "rest=" + "+".join(plain[413:513]))
    (row,) = running.next()
    assert row[plain[0]] is row["rest"] is None and row["cs"] > 0
    assert open_events(running.process.pid) == os.cpu_count()
    assert "513 tracepoints" in capfd.readouterr().err


@needs_root
def test_on_the_screen_counting_resumes_below_the_limit(tracepoints, terminal, tmp_path):
    (tmp_path / "panes.conf").write_text("[pane many]\nrows = cpu\ncolumns = sched:sched_switch, *:*\n"
                                         "[pane one]\nrows = cpu\ncolumns = sched:sched_switch\n")
    screen = terminal("--config", tmp_path / "panes.conf", "-P", "many,one", "-d", 0.2, size=(160, 40))
    screen.expect("the limit is 512")
    assert open_events(screen.pid) == 0
    screen.press("Tab")
    screen.expect(lambda text: "limit" not in text and re.search(r"^ +0 +[1-9]", text, re.M))


@needs_root
@pytest.mark.parametrize("name", ["2:1", "uprobe/retprobe=0/"], ids=["ftrace:function", "uprobe"])
def test_events_with_a_hook_for_each_cpu_are_refused(name):
    if "uprobe" in name and not os.path.exists("/sys/bus/event_source/devices/uprobe"):
        pytest.skip("this kernel has no uprobes")
    assert "perf probe" in run("-A", "-n", 1, "-e", name, status=1).stderr
