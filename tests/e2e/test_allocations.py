"""Which process leaks, and which code paths allocate."""

import contextlib
import os
import re
import shutil
import socket
import subprocess
from pathlib import Path

import pytest

from harness import (AS_NOBODY, CPUS, MIB, PARANOID, PATHS, TOP, WORKLOAD, needs_libdw, needs_root, parse,
                     rows, run, started, total, wait_for_sampling, wait_until)
from sysfs import with_cpus_in_sysfs
from terminal import table

SIZES = {"large_path": 256, "medium_path": 128, "small_path": 64}


def profile(*command, **options):
    found = parse(run("-j", "-P", "allocations", "--output", "/dev/stdout", "--", *command, **options).stdout)
    return [row for row in found if row["pane"] == "allocations"]


def touched(found, pattern):
    return sum(row["touched_bytes"] for row in found if re.search(pattern, row["stack"]))


def assert_three_paths(found, root="^_start;__libc_start_main;.*;main;", within=0.1):
    for name, mib in SIZES.items():
        assert touched(found, f"{root}take_paths;{name};touch$") == pytest.approx(mib * MIB, rel=within)


@contextlib.contextmanager
def waiting(*command):
    """Gives the workload's pid, and a function that lets it do its work."""
    with started([*map(str, command), "wait"], stdin=subprocess.PIPE, stdout=subprocess.PIPE,
                 text=True) as process:
        def work():
            print(file=process.stdin, flush=True)
            assert process.stdout.readline() == "done\n"

        assert process.stdout.readline() == "ready\n"
        yield process.pid, work


def attached(log, *command, **options):
    with waiting(*command) as (pid, work):
        # The system's row marks the intervals in which nothing is touched.
        running = log("-P", "allocations,overview_interfaces", "-p", pid, **options)
        return [row for row in running.during(work) if "stack" in row]


@needs_libdw
def test_three_paths_through_one_helper_as_a_command():
    assert_three_paths(profile(PATHS))


@needs_libdw
def test_three_paths_in_a_running_process(log):
    found = attached(log, PATHS)
    assert_three_paths(found)
    assert {row["comm"] for row in found} <= {"paths", None}
    assert any(row.get("estimated") for row in found), "a storm is thinned"


@needs_libdw
def test_a_thread_that_starts_later(log):
    assert_three_paths(attached(log, PATHS, "thread"), root="^(?!.truncated)[^;]*;[^;]*;")


@needs_libdw
def test_huge_pages_count_at_their_size():
    if "[never]" in Path("/sys/kernel/mm/transparent_hugepage/enabled").read_text():
        pytest.skip("transparent huge pages are switched off")
    assert_three_paths(profile(PATHS, "huge"))


@needs_libdw
def test_a_slow_leak_is_counted_exactly(log, workload):
    leaker = workload("fault 1")
    running = log("-P", "allocations,overview_interfaces", "-p", leaker.pid)
    found = running.during(lambda: leaker.do(*["fault 10", "naps 1 10"] * 20))
    leaks = [row for row in found if row.get("stack", "").endswith(";touch_pages")]
    assert total(leaks, "touched_bytes") == leaks[-1]["touched_total_bytes"] == 200 * 4096
    assert not any("estimated" in row for row in leaks)


@needs_libdw
def test_a_library_that_is_loaded_later_with_a_cxx_name(log, tmp_path):
    (tmp_path / "cxx.h").write_text('long touch(long) __asm__("_ZN5arena4growEl");\n')
    subprocess.run(["gcc", "-O2", "-shared", "-fPIC", "-include", tmp_path / "cxx.h", "-o",
                    tmp_path / "libpaths.so", TOP / "tests/workloads/paths.c"], check=True)
    found = attached(log, PATHS, "library", tmp_path / "libpaths.so")
    assert touched(found, "^_start;.*;main;.*small_path;arena::grow$") == pytest.approx(64 * MIB, rel=0.1)


@needs_libdw
def test_a_stripped_program_has_offsets_and_no_server_is_asked(tmp_path):
    subprocess.run(["strip", "-o", tmp_path / "bare", PATHS], check=True)
    with socket.create_server(("127.0.0.1", 0)) as server:
        url = "http://%s:%d" % server.getsockname()
        top = max(profile(tmp_path / "bare", env={"DEBUGINFOD_URLS": url}),
                  key=lambda row: row["touched_bytes"])
        server.setblocking(False)
        with pytest.raises(BlockingIOError):
            server.accept()
    assert top["stack"].startswith("_start;")
    offsets = re.findall(r"bare\+(0x[0-9a-f]+)", top["stack"])[-2:]
    names = subprocess.run(["addr2line", "-fe", PATHS, *offsets], capture_output=True, text=True).stdout
    assert names.split("\n")[0:4:2] == ["large_path", "touch"]


@needs_libdw
@needs_root
def test_a_program_in_another_mount_namespace(log, tmp_path):
    script = f'mount -t tmpfs none {tmp_path} && cp {PATHS} {tmp_path} && exec {tmp_path}/paths "$@"'
    assert_three_paths(attached(log, "unshare", "--mount", "sh", "-c", script, "sh"))


@needs_libdw
@needs_root
@pytest.mark.parametrize("offset", [-10, 100000])
def test_in_a_time_namespace_perf_has_another_clock(offset):
    if not os.path.exists("/proc/self/ns/time"):
        pytest.skip("this kernel has no time namespaces")
    shifted = ["unshare", "--time", "--fork", f"--monotonic={offset}", f"--boottime={offset}"]
    assert_three_paths(profile(PATHS, prefix=shifted))


@needs_libdw
@needs_root
def test_in_a_pid_namespace():
    assert_three_paths(profile(PATHS, prefix=["unshare", "--pid", "--fork", "--mount-proc"]))


@needs_libdw
@needs_root
def test_on_a_cpu_that_sysfs_leaves_out(log, tmp_path):
    if len(CPUS) < 2:
        pytest.skip("needs two CPUs")
    assert_three_paths(attached(log, "taskset", "-c", CPUS[-1], PATHS,
                                prefix=with_cpus_in_sysfs(tmp_path, "online", CPUS[0])))


@needs_libdw
def test_a_program_that_was_replaced_on_disk(log, tmp_path):
    program = shutil.copy(PATHS, tmp_path)
    with waiting(program) as (pid, work):
        os.unlink(program)
        shutil.copy(WORKLOAD, program)
        found = log("-P", "allocations,overview_interfaces", "-p", pid).during(work)
    assert_three_paths([row for row in found if "stack" in row])


@needs_libdw
def test_a_stack_that_is_too_deep_says_so():
    assert touched(profile(PATHS, "deep"), r"^\[truncated\](;deep_path){10,};touch$") > 1.5 * MIB


@needs_libdw
def test_python_reaches_its_entry_point_and_matches_its_growth(log):
    script = ("import sys\nprint('ready', flush=True)\ninput()\n"
              "keep = [str(i) for i in range(2000000)]\nprint('done', flush=True)\nsys.stdin.read()")
    with waiting("/usr/bin/python3", "-c", script) as (pid, work):
        found = log("-P", "allocations,memory", "-p", pid).during(work)
    sizes = [row["memory_rss"] for row in found if "memory_rss" in row]
    paths = [row for row in found if "stack" in row]
    assert total(paths, "touched_bytes") == pytest.approx(sizes[-1] - sizes[0], rel=0.15)
    assert touched(paths, "^_start;.*;Py_BytesMain;.*;_PyEval_EvalFrameDefault") > 0.9 * touched(paths, "")


@needs_libdw
def test_folded_stacks_of_a_pipeline():
    text = run("--format", "folded", "--", "sh", "-c", f"{PATHS} | cat; {WORKLOAD} 'hold 1' exit").stderr
    lines = [line for line in text.splitlines() if not line.startswith("evtop: ")]
    assert all(re.fullmatch(r"\S.* [1-9]\d*", line) for line in lines)
    assert {"sh", "cat", "paths", "puppet"} <= {line.partition(";")[0] for line in lines}
    large = re.search(r"^paths;_start;.*;large_path;touch (\d+)$", text, re.MULTILINE)
    assert int(large[1]) == pytest.approx(256 * MIB, rel=0.04)
    assert "use it with -P allocations" in run("--format", "folded", "-P", "memory", status=2).stderr


@needs_libdw
def test_lost_samples_are_reported(log, workload, capfd):
    worker = workload(f"pin {CPUS[0]}")
    running = log("-P", "allocations,overview_interfaces", "-p", worker.pid)
    with running.frozen():
        worker.do("fault 20000")
    wait_until(lambda: "samples were lost" in capfd.readouterr().err)
    worker.do("hold 1")
    found = [row for row in running.drain() if "stack" in row]
    everything = {row["stack"]: row["touched_total_bytes"] for row in found}
    assert everything["[lost samples]"] > 19000 * 4096
    # The last sample can stand for some hundred faults too many. A loss counted twice would add 95%.
    assert sum(everything.values()) == pytest.approx(20000 * 4096 + MIB, rel=0.1)
    assert all(row["estimated"] for row in found if row["stack"] == "[lost samples]")


@needs_libdw
@needs_root
@pytest.mark.skipif(PARANOID != 2, reason="needs perf_event_paranoid 2; scripts/test-guests tries level 3")
def test_without_privilege_only_ones_own(public, log, workload):
    nobody = {"prefix": AS_NOBODY, "program": public / "evtop"}
    found = attached(log, *AS_NOBODY, shutil.copy(PATHS, public), **nobody)
    assert_three_paths(found)
    assert all(row["user_only"] for row in found)
    refusal = run("-P", "allocations", "-p", workload().pid, status=1, **nobody).stderr
    assert "only your own processes" in refusal


def test_call_paths_need_a_target():
    assert "add -p PID or a command" in run("-P", "allocations", status=2).stderr


def tree_of(text):
    return [line[27:].rstrip() for line in text.splitlines()[3:-1] if re.match(r" *~?\d", line)]


@needs_libdw
def test_the_key_a_opens_a_tree_that_folds_and_turns_over(sized):
    with waiting(PATHS) as (pid, work):
        screen = sized("-d", 0.2, "--filter", f"pid == {pid}")
        screen.expect("paths")
        screen.press("Down", "a")
        text = screen.expect("no page fault yet")
        assert "includes what was freed later" in text and "absent here: A finds it" in text
        wait_for_sampling(screen.pid)
        work()
        text = screen.expect(lambda text: re.search(r"~6\d\.\dM +0 +~1[345]\.\d +- small_path", text))
        assert f"first touched by paths ({pid})" in text
        names = [line.strip(" -+") for line in tree_of(text)]
        assert names[:2] == ["paths", "_start"] and names.index("large_path") < names.index("medium_path")
        screen.press("Space")
        screen.expect(lambda text: tree_of(text)[:1] == ["  + paths"] and "large_path" not in text)
        screen.press("t")
        screen.expect(lambda text: tree_of(text)[:1] == ["  + touch"])
        screen.press("Right")
        screen.expect("medium_path")
        screen.press("Escape")
        screen.expect("[overview]")
        wait_until(lambda: len(os.listdir(f"/proc/{screen.pid}/task")) <= 2, "sampling to end")


@needs_libdw
def test_the_pane_opens_as_the_tree_with_its_table_behind(terminal, workload):
    worker = workload("churning-threads 1")
    screen = terminal("-P", "allocations", "-p", worker.pid, "-d", 0.2, size=(120, 30))
    screen.expect("touch_pages")
    screen.press("Escape")
    screen.expect(lambda text: "[allocations]" in text and ";fault_and_end" in text)
    screen.press("a")
    screen.expect("from the top down")
    screen.press("q")
    assert screen.exit_status() == 0


def test_a_leak_is_told_from_copy_on_write_and_from_churn(workload):
    workers = f"ppid == {workload('workers 200').pid}"
    found = rows("-P", "memory", "-o", "memory_leak_rate", "--filter", workers, "-n", 10, "-d", 0.25)
    last = {row["comm"]: row for row in found[-4:]}
    assert found[-4]["comm"] == "leaker"
    assert last["leaker"]["memory_leak_rate"] == pytest.approx(9 * MIB, rel=0.2)
    assert last["dirtier"]["memory_cow_rate"] == pytest.approx(18 * MIB, rel=0.2)
    assert last["dirtier"]["memory_leak_rate"] == last["idler"]["memory_leak_rate"] == 0
    assert last["leaker"]["memory_cow_rate"] == 0


def test_the_memory_pane_shows_trends_and_sorts_by_leak(sized, workload):
    screen = sized("-P", "memory", "-d", 0.2, "--filter", f"ppid == {workload('workers 50').pid}")
    screen.expect("TREND")
    screen.press("L")
    screen.expect(lambda text: [row["COMMAND"] for row in table(text, "PID")][:1] == ["leaker"]
                  and re.search(r"▁[▂-▆]+▇ .*leaker", text) and re.search(r"▁{6} .*idler", text))
