"""Recordings: what they give back, and what becomes of them."""

import configparser
import itertools
import os
import re
import shutil
import subprocess
from datetime import datetime, timedelta, timezone

import pytest

from harness import (AS_NOBODY, EVTOP, FIXTURES, MIB, TOP, needs_root, parse, parse_time, run, started, total,
                     wait_until)
from recording_file import (BASELINE, FILE_HEADER, KEY, block, change, description, every_block, file_header,
                            listed_rows, needs_libzstd)
from terminal import table

pytestmark = needs_libzstd

SAMPLE = FIXTURES / "recordings/version-1.rec"
VIEWS = "overview,memory,network,runqueue,counters"
SMALL = ["-d", 0.01, "-p", os.getpid(), "-e", "task_runtime"]


@pytest.fixture
def file(tmp_path):
    return tmp_path / "test.rec"


@pytest.fixture
def task_churn(workload):
    workload("churning-threads 1", "children 20 20").start("short-children 100000 2")


def replay(file, *flags, **options):
    return run("--replay", file, "-j", *flags, **options)


def times(text):
    return list(dict.fromkeys(row["time"] for row in parse(text)))


def block_offsets(data):
    """The last is the file's end."""
    return list(itertools.accumulate(map(len, every_block(data)), initial=len(FILE_HEADER)))


@pytest.mark.parametrize("flags", [
    [], ["-P", VIEWS], ["-P", VIEWS, "--no-bpf"], ["-H", "-c"], ["-t"], ["-u", "root", "-a", "-M", "usage"],
    ["--rows", "comm", "-e", "cs,memory_pss", "-E", "mean=avg(cpu_pct, 3)"], ["-C", "0", "-P", "runqueue"],
    ["-p", os.getpid(), "-E", "share=task_runtime/system(task_runtime)/#num_cpus"]], ids=str)
def test_a_replay_is_the_log_byte_for_byte(file, task_churn, flags):
    live = run("--record", file, "-j", "-n", 6, "-d", 0.05, *flags).stdout
    assert len(times(live)) == 6 and replay(file, *flags).stdout == live


@pytest.mark.parametrize("format_", [["-b"], ["--format", "prometheus"], ["-x", ",", "--rows", "process"]],
                         ids=str)
def test_other_formats_too_across_key_blocks(file, format_):
    live = run("--record", file, "-n", 130, *SMALL, *format_).stdout
    assert live and run("--replay", file, "-e", "task_runtime", *format_).stdout == live


def test_a_new_expression_over_a_silent_recording(file, workload):
    worker = workload()
    with started([EVTOP, "--record", file, "-d", "0.05"], stdout=subprocess.PIPE,
                 stderr=subprocess.PIPE, text=True) as recorder:
        wait_until(lambda: subprocess.run([EVTOP, "--replay", file], capture_output=True).returncode == 0)
        worker.do("fault 5000", "hold 8", "naps 3 100")
        recorder.terminate()
        output, said = recorder.communicate()
    assert (recorder.returncode, output, file.stat().st_mode & 0o777) == (0, "", 0o600)
    assert "costly" in said and "memory_pss" in said
    found = parse(replay(file, "-p", worker.pid, "-E", "mib=task_faults_minor*4096/1MiB",
                         "-E", "grew=change(memory_resident)").stdout)
    assert total(found, "mib") == pytest.approx(5000 / 256 + 8, abs=0.2)
    assert total(found, "grew") == pytest.approx(8 * MIB, rel=0.05)

    every_view = replay(file, "-P", VIEWS, "-n", 1)
    assert {row["pane"] for row in parse(every_view.stdout)} == set(VIEWS.split(","))
    assert all(row["memory_pss"] is None for row in parse(every_view.stdout) if row["pane"] == "memory")
    assert re.search(r"memory_pss.*: not recorded", every_view.stderr)
    assert "not recorded" in replay(file, "-e", "branch-misses", status=1).stderr
    assert "unknown event" in replay(file, "-e", "no_such_thing", status=2).stderr


def test_without_pss_the_memory_pane_is_in_the_order_of_resident_memory():
    rows = parse(replay(SAMPLE, "-n", 1, "-P", "memory").stdout)
    sizes = [row["memory_resident"] for row in rows if row["memory_pss"] is None and row["pid"]]
    assert sizes == sorted(sizes, reverse=True) and sizes[0] > sizes[-1]


def test_the_version_1_sample_from_arm64_opens_whole():
    expected = parse(SAMPLE.with_suffix(".json").read_text())
    found = parse(replay(SAMPLE, "-P", "counters,overview").stdout)
    assert len(found) == len(expected)
    for row, wanted in zip(found, expected):
        assert {key: row[key] for key in wanted} == wanted
    assert {round(row["ipc"], 2) for row in found if row.get("comm") == "puppet" and "ipc" in row} >= {0.5}
    assert parse(replay(SAMPLE, "-n", 1, "-a", "-E", "n=#num_cpus").stdout)[0]["n"] == 4


def test_the_version_2_sample_opens_whole():
    sample = FIXTURES / "recordings/version-2.rec"
    expected = parse(sample.with_suffix(".json").read_text())
    found = parse(replay(sample, "-P", "overview,memory,host,tcp").stdout)
    assert sample.read_bytes()[16] == 2 and len(found) == len(expected)
    for row, wanted in zip(found, expected):
        assert {key: row[key] for key in wanted} == wanted
    packages = parse(replay(sample, "--rows", "package", "-e", "cpu_count").stdout)
    assert {row["cpu_count"] for row in packages} == {2}


def test_recording_goes_on_in_a_file_of_version_1(file):
    shutil.copy(SAMPLE, file)
    flags = ["-a", "-e", "cpu_busy_time"]
    added = run("--record", file, "-j", "-n", 3, "-d", 0.01, *flags).stdout
    result = replay(file, *flags)
    assert (result.stdout, result.stderr) == (replay(SAMPLE, *flags).stdout + added, "")
    assert replay(file, "-P", VIEWS).stdout.startswith(replay(SAMPLE, "-P", VIEWS).stdout)
    assert file.read_bytes()[16] == 2 and file.read_bytes()[32:].startswith(SAMPLE.read_bytes()[32:])


def test_a_kind_of_row_from_a_later_release_is_skipped(file):
    kinds = {"machine": 1, "galaxy": 3, "system": 1}
    level = {"type": "level", "unit": "count", "exists": True}
    head = description({"stars": {**level, "rows": {"galaxy": 1}}, "step": {**level, "rows": {"machine": 1}}},
                       [["galaxy", "stars", False], ["machine", "step", False]], version=2, kinds=list(kinds))
    key = (head + listed_rows(kinds, kinds) + b"\0" + change(1) * 3 + change(99) * 3 +
           b"\0" + change(1) + change(5))
    later = listed_rows(kinds, {"machine": 1}, is_key=False) + b"\0" + b"\0" + change(0) + change(2)
    file.write_bytes(file_header(2) + block(key, 100, 2, 1, KEY | BASELINE) + block(later, 101, 2, 2, 0))
    result = replay(file, "-a", "-e", "step")
    assert [row["step"] for row in parse(result.stdout)] == [7] and not result.stderr


@needs_root
def test_a_replay_needs_no_privilege_and_holds_none(public, terminal):
    sample = shutil.copy(SAMPLE, public)
    assert replay(sample, prefix=AS_NOBODY, program=public / "evtop").stdout == replay(SAMPLE).stdout
    screen = terminal("--replay", SAMPLE)
    screen.expect("paused")
    assert "CapPrm:\t0000000000000000" in open(f"/proc/{screen.pid}/status").read()


@pytest.mark.slow
def test_a_cut_at_any_byte_loses_only_the_incomplete_interval(file, tmp_path):
    lines = run("--record", file, "-j", "-n", 5, *SMALL).stdout.splitlines(keepends=True)
    data, cut = file.read_bytes(), tmp_path / "cut.rec"
    *_, start, middle, end = block_offsets(data)
    for length in range(start, end + 1):
        cut.write_bytes(data[:length])
        result = replay(cut, "-e", "task_runtime")
        whole = 3 + (length >= middle) + (length == end)
        assert (result.stdout, result.stderr) == ("".join(lines[:whole]), "")


@pytest.mark.parametrize("lost", [1, 20, 60, "all but 5"])
def test_recording_goes_on_in_a_file_that_was_cut(file, lost):
    first = run("--record", file, "-j", "-n", 3, *SMALL).stdout.splitlines(keepends=True)
    os.truncate(file, file.stat().st_size - lost if isinstance(lost, int) else 5)
    second = run("--record", file, "-j", "-n", 2, *SMALL).stdout
    result = replay(file, "-e", "task_runtime")
    kept = first[:2] if isinstance(lost, int) else []
    assert (result.stdout, result.stderr) == ("".join(kept) + second, "")


def test_after_a_kill_every_logged_interval_is_there(file, log):
    running = log("--record", file, *SMALL[2:], interval=0.01)
    found = running.drain()
    running.kill()
    running.process.wait()
    assert parse(replay(file, "-e", "task_runtime").stdout)[1:len(found) + 1] == found


@needs_root
def test_a_full_disk_leaves_a_recording_that_can_go_on(tmp_path):
    flags = " ".join(map(str, SMALL))
    script = f"""mount -t tmpfs -o size=16k none . && cd $PWD
        {EVTOP} --record r -j {flags}; echo "status $?" >&2
        mount -o remount,size=1m . && {EVTOP} --record r -j -n 2 {flags}
        echo replay; {EVTOP} --replay r -j -e task_runtime"""
    result = subprocess.run(["unshare", "--mount", "sh", "-c", script], cwd=tmp_path, capture_output=True,
                            text=True, timeout=60)
    live, replayed = result.stdout.split("replay\n")
    assert live == replayed and len(times(live)) > 10
    assert re.fullmatch("evtop: cannot write to r: No space left.*intact\nstatus 1\n", result.stderr)


@pytest.mark.parametrize("place", [3, 12, 36, 50], ids=["frame", "marker", "length", "payload"])
def test_damage_is_reported_and_skipped(file, place):
    lines = run("--record", file, "-j", "-n", 70, *SMALL).stdout.splitlines()
    data = bytearray(file.read_bytes())
    data[block_offsets(data)[10] + place] ^= 0x40
    file.write_bytes(data)
    result = replay(file, "-e", "task_runtime")
    # Two baselines come before the first interval, and the next key block serves as a third.
    assert result.stdout.splitlines() == lines[:8] + lines[59:]
    assert result.stderr.count("is damaged") == 1


@pytest.mark.parametrize("contents, cause", [
    (b"my notes\n" * 10, "is not a recording"), (b"x", "is not a recording"),
    (SAMPLE.read_bytes()[:16] + b"\3" + SAMPLE.read_bytes()[17:], "format version 3")],
    ids=["text", "one byte", "newer"])
def test_a_foreign_or_newer_file_is_refused_and_left_alone(file, contents, cause):
    file.write_bytes(contents)
    assert cause in run("--replay", file, status=2).stderr
    assert cause in run("--record", file, "-n", 1, status=2).stderr
    assert file.read_bytes() == contents


@pytest.mark.parametrize("flags, cause", [
    ("--replay /none", "No such file"), ("--replay /", "plain file"), ("--from 10:00", "add --replay"),
    ("--record x -- true", "takes no command"), ("-q", "takes --record"),
    ("--record x --replay y", "choose one"),
    (f"--replay {SAMPLE} --from noon", "is not a time"), (f"--replay {SAMPLE} --to 25:00", "is not a time")])
def test_wrong_flags(flags, cause):
    assert cause in run(*flags.split(), status=2).stderr


@pytest.mark.parametrize("flags", [["--replay"], ["--format", "prometheus", "--replay"], ["--record"]],
                         ids=str)
def test_a_log_never_goes_into_the_recording(file, flags):
    shutil.copy(SAMPLE, file)
    result = run(*flags, file, "-n", 1, "--output", f"{file.parent}/./{file.name}", status=2)
    assert "over the recording" in result.stderr and file.read_bytes() == SAMPLE.read_bytes()


def test_damage_to_the_first_marker_and_blocks(file):
    lines = run("--record", file, "-j", "-n", 70, *SMALL).stdout.splitlines()
    data = file.read_bytes()
    file.write_bytes(data[:20] + bytes(500) + data[520:])
    assert replay(file, "-e", "task_runtime").stdout.splitlines() == lines[59:]


def test_a_range_has_the_past_that_its_functions_need(file):
    mean = ["-E", "mean=avg(duration_time, 20)"]
    lines = run("--record", file, "-j", "-n", 50, *SMALL, *mean).stdout.splitlines()
    start = times(lines[40])[0]
    assert replay(file, "-e", "task_runtime", *mean, "--from", start).stdout.splitlines() == lines[40:]


def test_the_events_of_a_middle_run_are_found(file):
    for event in "task_runtime", "io_read_bytes", "task_runtime":
        run("--record", file, "-d", 0.01, "-n", 1, "-p", os.getpid(), "-e", event)
    assert parse(replay(file, "-e", "io_read_bytes").stdout)[0]["io_read_bytes"] is not None


def test_runs_with_different_targets(file, workload):
    other = workload("naps 0")
    for target in ["-p", os.getpid()], [], ["-p", other.pid]:
        run("--record", file, "-d", 0.01, "-n", 1, *target, "-e", "threads")
    own = parse(replay(file, "-p", os.getpid(), "-e", "threads").stdout)
    assert [row["pid"] for row in own] == [os.getpid()] * 2
    totals = parse(replay(file, "-a", "-e", "threads").stdout)
    assert [row.get("partial", False) for row in totals] == [True, False, True]


@pytest.mark.parametrize("kind", ["system", "user", "comm"])
def test_a_total_of_more_processes_than_were_recorded_is_partial(file, workload, kind):
    pids = [workload().pid for _ in range(3)]
    run("--record", file, "-d", 0.01, "-n", 1, "-p", f"{pids[0]},{pids[1]}", "-e", "threads")

    def total_of(*flags):
        (row,) = parse(replay(file, "--rows", kind, "-e", "threads", *flags).stdout)
        return row["threads"], "partial" in row

    assert total_of("-p", pids[0]) == (1, False)
    assert total_of("-p", f"{pids[0]},{pids[2]}") == (1, True)
    assert total_of("-u", os.geteuid()) == (2, True)


@needs_root
def test_a_recording_of_a_user_has_all_of_that_users_pids_and_no_others(file, workload, public):
    theirs = workload(prefix=AS_NOBODY, program=public / "puppet").pid
    run("--record", file, "-d", 0.01, "-n", 1, "-u", "nobody", "-e", "threads")
    for pids, partial in (theirs, False), (f"{theirs},{os.getpid()}", True):
        result = replay(file, "-a", "-e", "threads", "-p", pids)
        assert ("partial" in result.stdout, "partial" in result.stderr) == (partial, partial)


def test_a_total_of_more_cpus_than_were_recorded_is_partial(file):
    cpus = sorted(os.sched_getaffinity(0))[:2]
    if len(cpus) < 2:
        pytest.skip("needs two CPUs")
    flags = ["-a", "-e", "cpu_idle_time"]
    run("--record", file, "-d", 0.01, "-n", 1, "-C", cpus[0], *flags)
    assert "partial" not in parse(replay(file, *flags).stdout)[0]
    assert parse(replay(file, "-C", f"{cpus[0]},{cpus[1]}", *flags).stdout)[0]["partial"]


@needs_root
def test_call_paths_belong_to_the_recorded_process_alone(file, workload):
    target = workload("naps 0")
    target.start("short-children 100000 2")
    flags = ["-P", "allocations", "-p"]
    logged = run("--record", file, "-j", "-n", 2, "-d", 0.2, *flags, target.pid).stdout
    assert logged and replay(file, *flags, target.pid).stdout == logged
    assert "record them with" in replay(SAMPLE, "-P", "allocations", status=2).stderr
    assert subprocess.run([EVTOP, "--replay", file, "-j", *flags, "1"], capture_output=True).stdout == b""


@needs_root
def test_the_order_of_pids_does_not_make_another_target(file, workload):
    first, second = workload(), workload()
    first.start("short-children 100000 2")
    flags = ["-P", "allocations", "-p"]
    logged = run("--record", file, "-j", "-n", 2, "-d", 0.2, *flags, f"{first.pid},{second.pid}").stdout
    assert logged and replay(file, *flags, f"{second.pid},{first.pid}").stdout == logged


def test_metrics_of_a_bpf_counter_that_was_not_recorded_are_unknown(tmp_path):
    config = tmp_path / "evtop.conf"
    config.write_text("[evtop]\nbpf = syscalls.bpf.c\n[metric twice]\nexpr = 2 * syscalls\n")
    (row,) = parse(replay(SAMPLE, "--config", config, "-n", 1, "-a", "-M", "twice,cpu_pct").stdout)
    assert row["twice"] is None and row["cpu_pct"] > 0
    assert "did you mean 'cycles'" in replay(SAMPLE, "--config", config, "-e", "cycls", status=2).stderr


def test_cpus_that_the_recorded_machine_lacked_are_named():
    said = "evtop: -C: these CPUs were not online, and are left out: 4-5,9\n"
    for cpus, expected in ("2-5,9", said), ("2-3", ""):
        result = replay(SAMPLE, "-C", cpus, "-A", "-M", "cpu_pct")
        assert ({row["cpu"] for row in parse(result.stdout)}, result.stderr) == ({2, 3}, expected)


def test_two_recorders_do_not_share_a_file(file, log):
    log("--record", file, *SMALL[2:])
    assert "another evtop is recording" in run("--record", file, "-n", 1, status=1).stderr


def test_a_range_of_time(file):
    lines = run("--record", file, "-j", "-n", 150, *SMALL).stdout.splitlines()
    stamps = times("\n".join(lines))

    def between(*flags, **options):
        return replay(file, "-e", "task_runtime", *flags, **options).stdout.splitlines()

    for first, last in (0, 3), (58, 61), (59, 59), (119, 149):
        assert between("--from", stamps[first], "--to", stamps[last]) == lines[first:last + 1]
    there = datetime.fromtimestamp(parse_time(stamps[70]), timezone(timedelta(hours=-7)))
    for written in (there.strftime("%F %T.%f"), there.strftime(" %T.%f"), there.isoformat(),
                    stamps[70].lower(), f"@{parse_time(stamps[70])}"):
        assert between("--from", written, "-n", 1, env={"TZ": "MST7"}) == [lines[70]], written
    assert between("--from", "-0.001") == lines[-1:] and between("--to", "+1h") == lines
    assert "the recording runs from" in replay(file, "--from", "+1h", status=1).stderr


def shown_time(text):
    found = re.search(r"(?:paused |playing) (\S+ \S+)", text)
    return found and found[1]


def test_the_screen_steps_jumps_and_plays(sized):
    stamps = [stamp[:19].replace("T", " ") for stamp in times(replay(SAMPLE).stdout)]
    screen = sized("--replay", SAMPLE, "-d", 0.05, prefix=["env", "TZ=UTC"])

    def after(keys, index):
        screen.press(*keys)
        return screen.expect(lambda text: shown_time(text) == stamps[index] and table(text, "PID"))

    after(["C-l"], 0)
    second = table(after(["]"], 1), "PID")
    after(["]"], 2)
    assert table(after(["["], 1), "PID") == second
    after(["Tab"] * 4, 1)
    screen.expect(lambda text: "[counters]" in text and "IPC" in text and shown_time(text) == stamps[1])
    after(["j", stamps[3][11:], "Enter"], 3)
    after(["j", "-1h", "Enter"], 0)
    screen.press("[")
    screen.expect("the recording begins here")
    assert "playing" in after(["Z"], -1)
    for key in "kra":
        screen.press("Down", key)
        screen.expect("there is no process to act on")


def test_recording_from_the_screen_keeps_what_was_looked_at(file, terminal, workload):
    holder = workload("hold 7")
    screen = terminal("--record", file, "-d", 0.1)
    screen.expect(lambda text: "recording" in text and "COMMAND" in text)
    screen.press("Z")
    screen.expect(lambda text: "would stop the recording" in text)
    screen.press("Tab")
    screen.expect(lambda text: re.search(r"\d+ +\S+M +7\.\d+M", text))
    screen.press("q")
    assert screen.exit_status() == 0
    rows = parse(replay(file, "-p", holder.pid, "-e", "memory_pss,cpu_pct").stdout)
    sizes = [row["memory_pss"] for row in rows]
    assert sizes[-1] > 7 * MIB


def test_the_commands_of_the_service(tmp_path):
    unit = configparser.ConfigParser(interpolation=None)
    unit.read(TOP / "systemd/evtop-record.service")
    for number in range(100):
        (tmp_path / f"2020-01-01T{number:03}.rec").touch()
    (tmp_path / "notes").touch()
    for key in "ExecStartPre", "ExecStart":
        command = unit["Service"][key].replace("$$", "$").replace("%%", "%").replace("3600", "1 -d 0.01")
        subprocess.run(command, shell=True, check=True, cwd=tmp_path,
                       env={**os.environ, "PATH": f"{os.path.dirname(EVTOP)}:{os.environ['PATH']}"})
    *kept, newest = sorted(tmp_path.glob("*.rec"))
    assert [path.name for path in kept] == [f"2020-01-01T{number:03}.rec" for number in range(29, 100)]
    assert replay(newest).stdout and (tmp_path / "notes").exists()
