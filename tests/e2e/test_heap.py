"""What is allocated and never freed."""

import ctypes.util
import os
import re
import shutil
import subprocess
import time
from pathlib import Path

import pytest

from harness import (AS_NOBODY, LEAKY, MIB, TOP, needs_bpf, needs_libdw, output_of, parse, run, started,
                     total, wait_until, weight)

pytestmark = [pytest.mark.slow, needs_bpf, needs_libdw, pytest.mark.skipif(
    not os.path.exists("/sys/bus/event_source/devices/uprobe"), reason="this kernel has no uprobes")]
LEAKED = {"by_malloc": 100, "by_large_malloc": 5 * MIB, "by_empty_malloc": 0, "by_calloc": 30300,
          "by_realloc": 400000, "by_null_realloc": 500, "by_failed_realloc": 600, "by_posix_memalign": 700,
          "by_aligned_alloc": 800, "by_memalign": 900, "by_strdup": 10, "by_sparse_frame": 11}


@pytest.fixture(params=["glibc", "jemalloc", "tcmalloc_minimal"])
def allocator(request):
    """The prefix that runs a command with it."""
    if request.param == "glibc":
        return []
    if not (library := ctypes.util.find_library(request.param)):
        pytest.skip(f"lib{request.param} is not installed")
    return ["env", f"LD_PRELOAD={library}"]


@pytest.fixture
def tracked(log):
    """Gives the rows of the interval after some rounds of work."""
    def track(target, rounds=1, *flags):
        # The interfaces' rows mark the intervals in which nothing is live.
        running = log("-P", "heap,overview_interfaces", "-p", target.pid, *flags)
        found = running.during(lambda: [target.round() for _ in range(rounds)])
        return [row for row in found if "stack" in row and row["time"] == found[-1]["time"]]
    return track


def live(found, pattern=""):
    return weight(found, "heap_live_bytes", pattern)


def breakpoints(pid):
    """How many bytes of its libc's code differ from the file's."""
    line = re.search(r"^(\w+)-(\w+) r-xp (\w+) .* (/\S*/libc\.so.*)$",
                     Path(f"/proc/{pid}/maps").read_text(), re.M)
    start, end, offset = (int(number, 16) for number in line.groups()[:3])
    with open(f"/proc/{pid}/mem", "rb") as memory, open(line[4], "rb") as file:
        ours = os.pread(file.fileno(), end - start, offset)
        theirs = os.pread(memory.fileno(), end - start, start)
    return 0 if ours == theirs else sum(a != b for a, b in zip(ours, theirs))


def test_a_leak_beside_heavy_churn_ranks_first_as_heaptrack_has_it(program, tracked, tmp_path):
    with started(["heaptrack", "-o", tmp_path / "data", LEAKY, "churn"], stdin=subprocess.PIPE,
                 stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as heaptrack:
        heaptrack.communicate(b"\n\n")
    output_of("heaptrack_print", *tmp_path.glob("data.*"), "--flamegraph-cost-type", "leaked", "-F",
              tmp_path / "folded")
    theirs = sum(map(int, re.findall(r";leak\b[^;]*;? (\d+)$", (tmp_path / "folded").read_text(), re.M)))
    found = tracked(program(LEAKY, "churn"), 2)
    assert re.fullmatch("_start;.*;main;leak_beside_churn;leak", found[0]["stack"])
    assert found[0]["heap_live_bytes"] == 200000 == pytest.approx(theirs, rel=0.15)
    assert found[0]["heap_live_blocks"] == 200 and live(found) == 200000


def test_every_function_of_each_allocator(program, tracked, allocator):
    found = tracked(program(*allocator, LEAKY, "every-way"), 3)
    leaves = {row["stack"].partition("leak_in_every_way;")[2].removesuffix(";strdup") for row in found}
    assert leaves == set(LEAKED)
    assert {name: live(found, f";{name}\\b") for name in LEAKED} == {k: 3 * v for k, v in LEAKED.items()}
    assert weight(found, "heap_live_blocks", "by_empty_malloc") == 3
    assert not any("partial" in row for row in found)


@pytest.fixture(scope="module")
def in_cxx(tmp_path_factory):
    path = tmp_path_factory.mktemp("cxx") / "leaky"
    output_of("g++", "-std=c++17", "-O2", "-o", path, TOP / "tests/workloads/languages/leaky.cc")
    return path


def test_new_and_delete(program, tracked, allocator, in_cxx):
    found = tracked(program(*allocator, in_cxx))
    assert live(found, ";main;cache::by_new$") == live(found) == 8 + 1000 + 2000 + 512


def test_blocks_that_other_threads_free(program, tracked, allocator):
    found = tracked(program(*allocator, LEAKY, "threads"))
    assert live(found, ";produce;leak$") == 40000
    assert live(found, ";produce$") == 0


@pytest.mark.parametrize("mode", ["seccomp", "stacks"])
def test_a_strict_filter_and_switching_stacks_do_no_harm(program, tracked, mode):
    assert live(tracked(program(LEAKY, mode), 3), "leak$") == 300000


def test_an_exec_frees_everything(program, log):
    target = program(LEAKY, "exec")
    running = log("-P", "heap,overview_interfaces", "-p", target.pid)
    found = running.during(lambda: (target.ask(), target.round()))
    assert total(found[-4:], "heap_live_bytes", pane="heap") == 100000
    assert "on_other_stack;leak" in [row for row in found if row["pane"] == "heap"][-1]["stack"]


def test_a_command_as_folded_stacks_has_only_what_is_left_at_its_end():
    result = subprocess.run(f"(sleep 0.2; echo; sleep 0.3; echo) | $EVTOP --format folded -P heap -I 100 -- "
                            f"{LEAKY} stacks", shell=True, capture_output=True, text=True, check=True,
                            env={"EVTOP": str(TOP / "build/evtop"), **os.environ})
    assert re.findall(r"on_other_stack;leak (\d+)$", result.stderr, re.M) == ["200000"]


def test_a_commands_first_allocations_stay_live():
    found = parse(run("-j", "-P", "heap", "--output", "/dev/stdout", "--", "sh", "-c",
                      f"exec {LEAKY} at-once >/dev/null").stdout)
    assert total(found, "heap_live_bytes", pane="heap") == 100000


def test_a_child_is_rid_of_the_probes(program, log):
    target = program(LEAKY, "fork")
    running = log("-P", "heap,overview_interfaces", "-p", target.pid)
    if "uprobe_multi" not in output_of("sh", "-c", f"cat /proc/{running.process.pid}/fdinfo/*; true"):
        pytest.skip("this kernel takes each of a child's probes out at its first hit")
    target.round()
    child = int(Path(f"/proc/{target.pid}/task/{target.pid}/children").read_text())
    wait_until(lambda: breakpoints(child) == 0, "the child's probes to go")
    assert breakpoints(target.pid) > 5


def test_a_program_with_its_own_allocator_is_left_alone_while_it_starts(program, log, capfd, tmp_path):
    output_of("gcc", "-D_GNU_SOURCE", "-static", "-o", tmp_path / "whole", TOP / "tests/workloads/leaky.c")
    target = program(tmp_path / "whole", "at-once")
    running = log("-P", "heap,overview_interfaces", "-p", target.pid)
    assert not [row for row in running.during(target.round) if "stack" in row]
    assert "not probed in its first 3 s" in capfd.readouterr().err
    wait_until(lambda: any(row.get("stack", "").endswith(";leak") for row in running.during(target.round)))


def test_kill_9_leaves_the_target_as_it_was(program, log):
    target = program(LEAKY, "tight")
    running = log("-P", "heap,overview_interfaces", "-p", target.pid)
    target.round()
    assert breakpoints(target.pid) > 5
    print(file=target.process.stdin, flush=True)
    running.kill()
    wait_until(lambda: breakpoints(target.pid) == 0, "the probes to go")
    assert target.read()[0] == "done" and target.round()


def test_it_shows_its_slowdown_and_stops_past_the_limit(program, log, capfd):
    target = program(LEAKY, "tight")
    running = log("-P", "heap,overview_interfaces", "-p", target.pid, interval=0.5)
    deadline = time.monotonic() + 30
    while breakpoints(target.pid):
        assert time.monotonic() < deadline
        target.round()
    found = [row for row in running.drain() if "stack" in row]
    assert max(row["heap_slowdown_pct"] or 0 for row in found) > 100
    assert "slowed a thread by over 100% for 3 s; --max-slowdown" in capfd.readouterr().err


def test_frees_that_are_missed_stop_it_rather_than_show_as_leaks(program, log, capfd):
    target = program(LEAKY, "tight")
    running = log("-P", "heap,overview_interfaces", "-p", target.pid, "--max-slowdown", 1e6)
    with running.frozen():
        for _ in range(4):
            target.round()
    wait_until(lambda: "evtop fell behind" in capfd.readouterr().err)
    wait_until(lambda: breakpoints(target.pid) == 0, "the probes to go")
    assert all(row["heap_live_blocks"] <= 1 for row in running.drain() if "stack" in row)


def refusal(*arguments, **options):
    return run("-b", "-P", "heap", "-n", 1, *arguments, status=1, **options).stderr


def test_a_debugger_ends_it_and_keeps_it_from_beginning(program, log):
    target = program(LEAKY, "tight")
    log("-P", "heap,overview_interfaces", "-p", target.pid)
    assert breakpoints(target.pid) > 5
    seize = f"import ctypes\nctypes.CDLL(None).ptrace(0x4206, {target.pid}, 0, 0)\ninput('ready\\n')"
    tracer = program("/usr/bin/python3", "-c", seize)
    wait_until(lambda: breakpoints(target.pid) == 0, "the probes to go")
    assert f"process {tracer.pid} is tracing it" in refusal("-p", target.pid)
    assert breakpoints(target.pid) == 0


ODD_MALLOC = r"""
#include <unistd.h>
__asm__(".text; .globl malloc; .type malloc, @function; malloc: .cfi_startproc; xor %%eax, %%eax; %s;"
        ".cfi_endproc; .size malloc, . - malloc");
int main(void) { char byte; return write(1, "ready\n", 6) + read(0, &byte, 1); }
"""


@pytest.mark.skipif(os.uname().machine != "x86_64", reason="the code is for x86-64")
@pytest.mark.parametrize("code", ["ret; .byte 0x06", "jmp 1f + 1; 1: mov $0xc3, %eax; ret",
                                  "ret; .byte 0xb8, 0xc3", ".cfi_adjust_cfa_offset 8; ret"],
                         ids=["unknown", "jump-into-one", "cut-short", "tables-disagree"])
def test_code_that_is_not_understood_is_refused(program, tmp_path, code):
    subprocess.run(["gcc", "-xc", "-", "-o", tmp_path / "odd"], input=ODD_MALLOC % code, text=True,
                   check=True)
    target = program(tmp_path / "odd")
    assert re.search(r"the code of malloc at odd\+0x\w+ is not understood", refusal("-p", target.pid))
    assert breakpoints(target.pid) == 0


def test_other_refusals(program, public, tmp_path):
    first, second = program(LEAKY, "tight"), program(LEAKY, "tight")
    assert "give -p one pid" in refusal("-p", f"{first.pid},{second.pid}")
    assert "--no-bpf forbids" in refusal("-p", first.pid, "--no-bpf")
    assert "add -p PID or a command" in run("-P", "heap", status=2).stderr
    output_of("gcc", "-D_GNU_SOURCE", "-static", "-s", "-o", tmp_path / "bare",
              TOP / "tests/workloads/leaky.c")
    assert "it has no malloc to probe" in refusal("-p", program(tmp_path / "bare", "tight").pid)
    assert "it has no malloc to probe" in run(
        "-P", "heap", "--", "bash", "-c", f"exec {tmp_path}/bare tight < <(sleep 1)").stderr
    own = program(*AS_NOBODY, shutil.copy(LEAKY, public), "tight")
    assert "takes BPF, and so root" in refusal("-p", own.pid, prefix=AS_NOBODY, program=public / "evtop")
