"""Among many sleepers, the screen visits only the tasks that a hook has seen run."""

import os
import signal
import subprocess

import pytest

from harness import CPUS, attached_programs, needs_bpf, run, started, wait_until
from terminal import table

pytestmark = [needs_bpf, pytest.mark.slow]


def is_hooked(screen):
    return "evtop_runs" in attached_programs(screen.pid)


@pytest.fixture
def hooked(terminal, workload):
    """Starts a screen that has these processes, and waits for the hook."""
    if "ok       BPF: scanning only" not in run("--doctor").stdout:
        pytest.skip("needs Linux 6.2")
    workload("children 1500 0")

    def start(*pids):
        screen = terminal("-d", 0.2, "--filter", " | ".join(f"pid == {pid}" for pid in pids), size=(160, 40))
        wait_until(lambda: is_hooked(screen), "the hook")
        return screen
    return start


def cells(text, title):
    return {int(row["PID"]): row[title] for row in table(text, "PID")}


def test_a_task_that_never_leaves_its_cpu_is_still_read(hooked, workload):
    if len(CPUS) < 2:
        pytest.skip("needs two CPUs")
    hog = workload(f"pin {CPUS[-1]}", prefix=["chrt", "--fifo", "1"])
    hog.start("burn 60000")
    screen, times = hooked(hog.pid), set()
    screen.expect(lambda text: times.add(cells(text, "TIME").get(hog.pid)) or len(times) > 8)
    screen.expect(lambda text: float(cells(text, "CPU%")[hog.pid]) > 80)


def test_a_zombie_leaves_when_it_is_reaped_though_it_does_not_run(hooked):
    with started(["true"]) as zombie, started(["sleep", "600"]) as sleeper:
        screen = hooked(zombie.pid, sleeper.pid)
        screen.expect(lambda text: cells(text, "S") == {zombie.pid: "Z", sleeper.pid: "S"})
        os.kill(sleeper.pid, signal.SIGKILL)
        screen.expect(lambda text: cells(text, "S") == {zombie.pid: "Z", sleeper.pid: "Z"})
        zombie.wait()
        sleeper.wait()
        screen.expect("no row passes the filter")
        assert is_hooked(screen)


def test_the_hook_gives_way_to_a_fast_pipe_and_comes_back(hooked):
    screen = hooked(os.getpid())
    with started(["perf", "bench", "sched", "pipe", "--threaded", "-l", "2000000000"],
                 stdout=subprocess.DEVNULL) as pipe:
        wait_until(lambda: not is_hooked(screen), "the hook to go")
        pipe.kill()
    wait_until(lambda: is_hooked(screen), "the hook")


def test_no_task_is_missed_when_more_run_than_the_hook_has_room_for(hooked, workload):
    crowd = workload("sleeping-threads 9000")
    late = workload()
    screen = hooked(late.pid)
    screen.press("Z")
    screen.expect("PAUSED")
    crowd.stop()
    late.do("burn 350")
    screen.press("Z")
    screen.expect(lambda text: cells(text, "TIME").get(late.pid, "").startswith("3"))
