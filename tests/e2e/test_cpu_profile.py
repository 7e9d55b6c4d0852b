"""Where CPU time goes, by call path."""

import os
import re
import shutil
import subprocess

import pytest

from harness import (AS_NOBODY, CPUS, PARANOID, PATHS, SLOW, MIB, PAGE, has_pmu, needs_libdw, needs_root,
                     output_of, parse, run, weight)

pytestmark = needs_libdw
MAIN = "^_start;__libc_start_main;[^;]*;main;"


def profile(*arguments, seconds=1, **options):
    return parse(run("-j", "-P", "profile", "-n", 1, "-d", seconds, *arguments, **options).stdout)


def share(found, pattern, field="stack_cpu_time"):
    return 100 * weight(found, field, pattern) / weight(found, field)


def test_a_split_of_75_and_25_as_perf_record_has_it(program, tmp_path):
    """With 1,500 samples, 5 points are over four standard deviations."""
    target = program(SLOW, "split")
    with subprocess.Popen(["perf", "record", "-q", "-F", "499", "--call-graph", "dwarf,2048", "-p",
                           str(target.pid), "-o", tmp_path / "data", "sleep", "3"]) as recording:
        found = profile("-p", target.pid, seconds=3)
    assert recording.returncode == 0
    theirs = output_of("perf", "script", "--no-inline", "-F", "ip,sym", "-i", tmp_path / "data")
    large, small = theirs.count("three_quarters"), theirs.count("one_quarter")
    assert 100 * large / (large + small) == pytest.approx(75, abs=5)
    assert share(found, MAIN + "split;three_quarters;spin") == pytest.approx(75, abs=5)
    assert share(found, MAIN + "split;one_quarter;spin") == pytest.approx(25, abs=5)
    assert all(row["estimated"] and row["stack"] != "[not sampled]" for row in found)


def test_the_paths_add_up_to_the_process(program):
    found = parse(run("-j", "-P", "profile,processes", "-n", 1, "-p", program(SLOW, "split").pid).stdout)
    (process,) = [row for row in found if row["pane"] == "processes"]
    assert weight(found, "stack_cpu_pct") == pytest.approx(process["cpu_pct"], rel=0.1)


def test_threads_too_brief_for_a_sample_have_a_row(workload):
    result = run("-j", "-P", "profile,processes", "-n", 1, "-d", 0.5, "-p",
                 workload("churning-threads 1").pid)
    found = parse(result.stdout)
    (process,) = [row for row in found if row["pane"] == "processes"]
    # The events of a thread stop counting before its exit is over.
    assert 0.5 < weight(found, "stack_cpu_pct") / process["cpu_pct"] < 1.1
    assert share(found, r"^\[not sampled\]$") > 50
    assert "ended before their first sample" in result.stderr
    assert "comm: a row in brackets may be of several processes" in result.stderr


def test_one_thread(program):
    target = program(SLOW, "two-threads")
    assert 25 < share(profile("-p", target.pid, seconds=0.5), "other_thread") < 75
    assert share(profile("--tid", target.thread("other"), seconds=0.5), ";other_thread;spin") > 95
    assert share(profile("--tid", target.pid, seconds=0.5), MAIN) > 95


def test_a_command_with_its_children_as_folded_stacks():
    text = run("--format", "folded", "-P", "profile", "--", "sh", "-c", f"{SLOW} split 0.5 >&-; true").stderr
    times = re.findall(r"^slow;_start;.*;main;split;\w+;spin (\d+)$", text, re.M)
    assert sum(map(int, times)) == pytest.approx(0.5e9, rel=0.2)


@needs_root
def test_the_kernels_frames_follow_the_programs(program):
    found = profile("-p", program(SLOW, "kernel").pid, seconds=0.5)
    assert share(found, MAIN + r"read_zeros;\w*read;(.*;)?vfs_read_\[k\];read_zero_\[k\]") > 50
    assert not any("[unknown]" in row["stack"] or "user_only" in row for row in found)


def test_the_vdso_is_unwound(program):
    found = profile("-p", program(SLOW, "vdso").pid, seconds=0.5)
    assert share(found, MAIN + "ask_the_time") > 95


@needs_root
def test_the_whole_machine_has_no_idle_time(program):
    program("taskset", "-c", CPUS[-1], SLOW, "split")
    found = profile()
    assert weight([row for row in found if row["comm"] == "slow"], "stack_cpu_pct", MAIN) > 60
    assert weight([row for row in found if row["comm"] == "swapper"], "stack_cpu_pct") < 10
    if len(CPUS) > 1:
        assert "slow" not in {row["comm"] for row in profile("-C", CPUS[0], seconds=0.5)}


@needs_root
def test_one_users_processes_short_lived_ones_too(program, public):
    shutil.copy(SLOW, public)
    program(SLOW, "vdso")
    program(*AS_NOBODY, "sh", "-c", f"echo ready; while {public}/slow split 0.02 >&-; do :; done")
    found = profile("-u", "nobody")
    assert share(found, MAIN + "split") > 70
    assert weight(found, "stack_cpu_time", "ask_the_time") == 0


def test_another_event_leads_to_its_code():
    found = parse(run("-j", "-P", "profile", "-e", "minor-faults", "--output", "/dev/stdout", "--",
                      PATHS).stdout)
    assert weight(found, "minor-faults", ";large_path;touch") == pytest.approx(256 * MIB / PAGE, rel=0.15)
    text = run("--format", "folded", "-P", "profile", "-e", "minor-faults", "--", PATHS).stderr
    assert int(re.search(r";large_path;touch (\d+)", text)[1]) == pytest.approx(256 * MIB / PAGE, rel=0.15)


def test_cache_misses_need_a_pmu(program):
    pid = program(SLOW, "split").pid
    if has_pmu():
        assert share(profile("-p", pid, "-e", "instructions"), "three_quarters", "instructions") > 60
    else:
        assert "no PMU" in run("--rows", "stack", "-e", "cache-misses", "-p", pid, status=1).stderr


@needs_root
@pytest.mark.skipif(PARANOID != 2, reason="needs perf_event_paranoid 2")
def test_without_privilege_the_machine_is_ones_own_processes(program, public):
    program(SLOW, "vdso")
    program(*AS_NOBODY, shutil.copy(SLOW, public), "split")
    result = run("-j", "-P", "profile", "-n", 1, "-d", 0.5, prefix=AS_NOBODY, program=public / "evtop")
    found = parse(result.stdout)
    assert "only your own processes" in result.stderr
    assert all(row["partial"] and row["user_only"] for row in found)
    assert share(found, MAIN + "split") > 80


def test_a_recording_keeps_it(program, tmp_path):
    flags = ("-j", "-P", "profile", "-e", "page-faults")
    target = program(SLOW, "split")
    live = run(*flags, "-n", 2, "-d", 0.2, "-p", target.pid, "--record", tmp_path / "r").stdout
    assert "three_quarters" in live
    assert run(*flags, "--replay", tmp_path / "r").stdout == live


@pytest.mark.parametrize("flag, argument", [("--tid", "0"), ("--tid", "1,2"), ("--max-slowdown", "-5")])
def test_bad_arguments(flag, argument):
    assert f"{flag}: expected" in run(flag, argument, status=2).stderr


def test_a_thread_excludes_other_targets():
    assert "takes no -p" in run("--tid", os.getpid(), "-p", 1, status=2).stderr


def test_a_program_that_is_written_again_in_place(tmp_path):
    script = (f"cp {PATHS} {tmp_path}/a; {tmp_path}/a; sleep 0.3; cp {SLOW} {tmp_path}/a; "
              f"{tmp_path}/a split 0.2 >&-")
    text = run("--format", "folded", "-P", "profile", "--", "sh", "-c", script).stderr
    assert ";main;split;three_quarters;spin" in text


def test_a_thread_that_does_not_exist():
    assert "no such process" in run("-P", "profile", "--tid", 4194304 + os.getpid(), status=1).stderr
