"""Where threads wait: by call path, in words, and for how long."""

import os
import re
import shutil
import signal
import subprocess
import time
from pathlib import Path

import pytest

from harness import (AS_NOBODY, CPUS, SLOW, TOP, needs_bpf, needs_libdw, needs_root, parse, rows, run,
                     state_of, wait_until, weight)

KINDS = {"on_pipe": "pipe", "on_socket": "network", "on_one_polled": "network", "on_listener": "network",
         "on_timer": "timer", "on_child": "child", "on_condition": "condition", "take_the_lock": "lock"}
may_trace = pytest.mark.skipif(
    os.geteuid() != 0 and Path("/proc/sys/kernel/yama/ptrace_scope").exists(),
    reason="Yama may close a process to another that is not its parent")
pytestmark = may_trace


@pytest.fixture
def asleep(program):
    def start(*command):
        target = program(*command)
        target.wait_for_sleep()
        return target
    return start


def blocked(*arguments, seconds=0.5, **options):
    return parse(run("-j", "-P", "blocked", "-n", 1, "-d", seconds, *arguments, **options).stdout)


def threads_on(found, pattern):
    return weight(found, "stack_blocked_threads", pattern)


@needs_libdw
def test_five_threads_on_one_mutex(asleep, each_scan):
    found = blocked("-p", asleep(SLOW, "mutex").pid)
    (queue,) = [row for row in found if re.search(r";take_the_lock;.*\[lock\]$", row["stack"])]
    assert queue["stack_blocked_threads"] == pytest.approx(5, rel=0.03)
    assert queue["wait_kind"] == "lock" and "estimated" not in queue


@needs_libdw
def test_a_deadlock_that_began_earlier_shows_both_paths(asleep, each_scan):
    found = blocked("-p", asleep(SLOW, "deadlock").pid)
    for function in "first_then_second", "second_then_first":
        assert threads_on(found, rf"^[^[][^;]*;[^;]*;{function};\w*pthread_mutex_lock;.*\[lock\]$") == \
            pytest.approx(1, rel=0.03)


@needs_libdw
def test_each_kind_of_wait_and_those_that_are_idle(asleep, each_scan):
    target = asleep(SLOW, "waits")
    found = blocked("-p", target.pid)
    for function, kind in KINDS.items():
        assert threads_on(found, rf";{function};.*_\[k\];\[{kind}\]$") == pytest.approx(1, rel=0.03), function
    busy = {row["stack"].split(";")[2] for row in blocked("-p", target.pid, "-i", seconds=0.1)}
    assert busy == {"on_pipe", "on_socket", "on_one_polled", "on_child", "take_the_lock"}


@needs_libdw
@pytest.mark.parametrize("flags", ["-O0", "-O2 -fno-omit-frame-pointer"])
def test_with_frame_pointers_whose_register_proc_does_not_tell(asleep, each_scan, tmp_path, flags):
    subprocess.run(["gcc", "-D_GNU_SOURCE", *flags.split(), "-o", tmp_path / "slow",
                    TOP / "tests/workloads/slow.c"], check=True)
    found = blocked("-p", asleep(tmp_path / "slow", "waits").pid, seconds=0.2)
    assert {row["stack"].split(";")[2] for row in found if ";main;" not in row["stack"]} == set(KINDS)


@needs_libdw
@pytest.mark.slow
def test_short_sleeps_weigh_as_much_as_long_ones(program):
    """With 800 looks, 10 points are over four standard deviations."""
    if len(CPUS) < 2:
        pytest.skip("on one CPU, evtop's timer ends the short sleeps")
    target = program("taskset", "-c", CPUS[-1], SLOW, "naps")
    found = blocked("-p", target.pid, seconds=16, prefix=["taskset", "-c", str(CPUS[0])])
    in_long, in_short, passed = map(float, [target.read() for _ in range(16)][-1])
    assert 100 * threads_on(found, "long_naps") / threads_on(found, "") == \
        pytest.approx(100 * in_long / (in_long + in_short), abs=10)
    assert threads_on(found, "") == pytest.approx((in_long + in_short) / passed, abs=0.03)
    assert threads_on(found, "") < 1.01
    assert all(row["estimated"] for row in found)


@needs_libdw
def test_threads_and_processes_that_last_only_a_few_looks(program, tmp_path):
    """Nearly every look finds one of each, which stands for the time since the last."""
    os.symlink(shutil.which("sleep"), tmp_path / "napper")
    program("sh", "-c", f"echo ready; while {tmp_path}/napper 0.021; do :; done")
    program(SLOW, "brief-threads")
    found = blocked(seconds=2)
    assert threads_on(found, ";nap_once;") == pytest.approx(1, abs=0.2)
    assert threads_on([row for row in found if row["comm"] == "napper"], "") == pytest.approx(0.95, abs=0.25)


@needs_libdw
def test_a_sleep_that_was_stopped_and_has_gone_on(program):
    target = program("sh", "-c", "echo ready; exec sleep 100")
    wait_until(lambda: blocked_on(target.pid) == {"sleep": "clock_nanosleep"})
    target.process.send_signal(signal.SIGSTOP)
    wait_until(lambda: blocked_on(target.pid) == {"sleep": "stopped"})
    target.process.send_signal(signal.SIGCONT)
    wait_until(lambda: blocked_on(target.pid) == {"sleep": "restart_syscall"})
    assert [row["wait_kind"] for row in blocked("-p", target.pid, seconds=0.1)] == ["timer"]


@needs_libdw
def test_waiting_for_a_cpu_is_not_blocked_time(program):
    program("taskset", "-c", CPUS[0], SLOW, "split")
    assert blocked("-p", program("taskset", "-c", CPUS[0], SLOW, "two-threads").pid) == []


@needs_libdw
def test_a_thread_the_machine_and_a_command(asleep):
    target = asleep(SLOW, "waits")
    assert [row["wait_kind"] for row in blocked("--tid", target.thread("pipe"), seconds=0.1)] == ["pipe"]
    assert threads_on(blocked(), "on_condition") == pytest.approx(1, rel=0.1)
    text = run("--format", "folded", "-P", "blocked", "--", "sh", "-c", "sleep 0.5; true").stderr
    for comm, kind in ("sh", "child"), ("sleep", "timer"):
        times = re.findall(rf"^{comm};.*;\[{kind}\] (\d+)$", text, re.M)
        assert sum(map(int, times)) == pytest.approx(0.5e9, rel=0.15)


@needs_libdw
@needs_root
def test_without_privilege_only_ones_own(asleep, public):
    nobody = {"prefix": AS_NOBODY, "program": public / "evtop"}
    if Path("/proc/sys/kernel/yama/ptrace_scope").exists():
        pytest.skip("Yama may close even one's own processes")
    own, other = asleep(*AS_NOBODY, shutil.copy(SLOW, public), "mutex"), asleep(SLOW, "mutex")
    assert threads_on(blocked("-p", own.pid, **nobody), "take_the_lock") == pytest.approx(5, rel=0.03)
    assert "need privilege" in run("-P", "blocked", "-p", other.pid, status=1, **nobody).stderr
    assert all(row["partial"] for row in blocked(seconds=0.1, **nobody))
    assert rows("-e", "blocked_on", "-p", f"{own.pid},{other.pid}", "--filter", f"pid == {other.pid}",
                **nobody)[0]["blocked_on"] is None


def blocked_on(pid, *flags):
    return {row["comm"]: row["blocked_on"] for row in rows("-e", "blocked_on", "-p", pid, *flags)}


def test_each_wait_in_words(asleep):
    target = asleep(SLOW, "waits")
    said = blocked_on(target.pid, "-H")
    for name, pattern in {"pipe": r"read pipe:\[\d+\]", "socket": r"read tcp 127\.0\.0\.1:\d+",
                          "polled": r"p?poll tcp 127\.0\.0\.1:\d+", "timer": "clock_nanosleep",
                          "listener": r"accept tcp 127\.0\.0\.1:\d+",
                          "child": r"wait4 \d+", "lock": "futex"}.items():
        assert re.fullmatch(pattern, said[name])
    assert blocked_on(target.pid) == {"slow": said["pipe"]}, "a process goes by a thread that is not idle"


def test_a_socket_is_named_by_its_peer(script):
    target = script("import socket\nserver = socket.create_server(('127.0.0.1', 0))\n"
                    "client = socket.create_connection(server.getsockname())\n"
                    "print(server.getsockname()[1], flush=True)\nclient.recv(1)")
    wait_until(lambda: state_of(target.pid) == "S")
    assert list(blocked_on(target.pid).values()) == [f"recvfrom tcp 127.0.0.1:{target.said}"]


@pytest.mark.parametrize("function, call", [("flock", "flock"), ("lockf", "fcntl")])
def test_a_file_lock_names_its_holder(script, tmp_path, function, call):
    take = f"import fcntl, sys\nfile = open(sys.argv[1], 'w')\n%s\nfcntl.{function}(file, fcntl.LOCK_EX)\n%s"
    script(take % ("", "input('\\n')"), tmp_path / "other")
    holder = script(take % ("", "input('\\n')"), tmp_path / "a.lock")
    waiter = script(take % ("print(flush=True)", ""), tmp_path / "a.lock")
    wait_until(lambda: state_of(waiter.pid) == "S")
    (said,) = blocked_on(waiter.pid).values()
    assert re.fullmatch(rf"{call} {tmp_path}/a.lock held by {holder.pid} \(python[\d.]*\)", said)


def test_it_follows_the_task(log, script, tmp_path):
    os.mkfifo(tmp_path / "fifo")
    target = script("import sys\ninput('\\n')\nprint(flush=True)\nopen(sys.argv[1])\nwhile True: pass",
                    tmp_path / "fifo")
    running = log("-e", "blocked_on", "-p", target.pid)
    assert running.drain()[-1]["blocked_on"].startswith("read pipe:")
    assert running.during(target.step)[-1]["blocked_on"] == f"openat {tmp_path}/fifo"
    assert running.during(lambda: open(tmp_path / "fifo", "w").close())[-1]["blocked_on"] == ""


@needs_root
def test_a_file_system_that_never_answers(dead_fuse, mounts, script):
    target = script("import os, sys\nprint(flush=True)\nos.stat(sys.argv[1])", dead_fuse / "file",
                    prefix=mounts)
    wait_until(lambda: state_of(target.pid) in "SD")
    assert re.fullmatch(rf"\w*stat\w* {dead_fuse}/file", *blocked_on(target.pid).values())
    target.process.kill()
    target.close = lambda: None


def stuck(program):
    target = program(SLOW, "stuck")
    wait_until(lambda: state_of(target.pid) == "D")
    return target


def test_stuck_time_without_bpf_is_the_least_that_it_can_be(program):
    found = rows("--no-bpf", "-e", "stuck_time,blocked_on", "-p", stuck(program).pid, "-n", 3, "-d", 0.2)
    assert found[2]["stuck_time"] - found[0]["stuck_time"] == pytest.approx(0.4e9, rel=0.1)
    assert all(row["partial"] and row["blocked_on"] in ("vfork", "clone") for row in found)
    assert rows("-e", "stuck_time", "-p", program(SLOW, "mutex").pid)[0]["stuck_time"] == 0


@needs_bpf
def test_stuck_time_with_bpf_includes_the_time_before_evtop(program):
    target = stuck(program)
    began = time.monotonic()
    # The clock of an idle CPU's runqueue stands still.
    for cpu in CPUS:
        program("taskset", "-c", cpu, "nice", SLOW, "split")
    time.sleep(1)
    (row,) = rows("-e", "stuck_time", "-p", target.pid)
    assert 1e9 < row["stuck_time"] < (time.monotonic() - began + 0.1) * 1e9 and "partial" not in row
