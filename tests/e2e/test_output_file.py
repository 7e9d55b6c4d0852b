"""--output, and logs that cannot be written."""

import contextlib
import fcntl
import os
import signal
import subprocess

import pytest

from harness import EVTOP, needs_root, parse, run, started, state_of, wait_until

CSV = ["--format", "csv", "-d", "0.01", "-e", "load_1"]
HEADER = "time,interval,pane,load_1"


def lines_of(path):
    return path.read_text().splitlines() if path.exists() else []


@contextlib.contextmanager
def logging_to(path, *flags):
    with started([EVTOP, *flags, "--output", path]) as process:
        try:
            wait_until(lambda: len(lines_of(path)) > 1)
            yield process
        finally:
            process.terminate()
    assert process.returncode == 0


def test_runs_are_appended_under_one_header(tmp_path):
    for _ in range(2):
        assert run(*CSV, "-n", 2, "--output", tmp_path / "log").stdout == ""
    lines = lines_of(tmp_path / "log")
    assert len(lines) == 5 and lines[0] == HEADER and HEADER not in lines[1:]


@pytest.mark.parametrize("saved", [HEADER + "\n", "\ufeff" + HEADER + "\r\n", HEADER + "\r\nhalf,a"])
def test_a_file_that_was_saved_again_or_cut_short_is_carried_on(tmp_path, saved):
    (tmp_path / "log").write_bytes(saved.encode())
    run(*CSV, "-n", 1, "--output", tmp_path / "log")
    assert lines_of(tmp_path / "log")[:-1] == saved.splitlines()


@pytest.mark.parametrize("other", [HEADER + ",load_5\r\n", "time,interval,pane\r\n", "notes\n"])
def test_a_file_with_other_columns_is_left_alone(tmp_path, other):
    (tmp_path / "log").write_bytes(other.encode())
    assert "choose another file" in run(*CSV, "-n", 1, "--output", tmp_path / "log", status=2).stderr
    assert (tmp_path / "log").read_bytes() == other.encode()


def test_both_ways_of_rotating_get_a_new_header(tmp_path):
    path = tmp_path / "log"
    with logging_to(path, *CSV) as process:
        path.rename(tmp_path / "log.1")
        process.send_signal(signal.SIGHUP)
        wait_until(lambda: len(lines_of(path)) > 3)
        assert lines_of(path)[0] == HEADER
        process.send_signal(signal.SIGSTOP)
        wait_until(lambda: state_of(process.pid) == "T")
        os.truncate(path, 0)
        process.send_signal(signal.SIGCONT)
        wait_until(lambda: len(lines_of(path)) > 1)
    assert lines_of(path)[0] == HEADER


@needs_root
@pytest.mark.parametrize("format_", ["csv", "prometheus"])
def test_root_goes_on_writing_in_another_users_directory(tmp_path, format_):
    os.chown(tmp_path, 65534, 65534)
    path = tmp_path / "log"
    with logging_to(path, "--format", format_, "-d", "0.01", "-e", "load_1") as process:
        path.unlink()
        process.send_signal(signal.SIGHUP)
        wait_until(lambda: len(lines_of(path)) > 1)


@needs_root
@pytest.mark.parametrize("format_", ["text", "prometheus"])
@pytest.mark.parametrize("link, target, output", [
    ("log", "real/precious", "log"), ("log", "real/new", "log"), ("dir", "real", "dir/precious")])
def test_another_users_symlink_is_not_followed(tmp_path, format_, link, target, output):
    (tmp_path / "real").mkdir()
    (tmp_path / "real/precious").write_text("as it was\n")
    (tmp_path / link).symlink_to(target)
    os.lchown(tmp_path / link, 65534, 65534)
    flags = ["--format", format_, "-n", 1, "-d", 0.01, "-e", "load_1", "--output", tmp_path / output]
    assert "belongs to another user" in run(*flags, status=1).stderr
    assert os.listdir(tmp_path / "real") == ["precious"]
    assert lines_of(tmp_path / "real/precious") == ["as it was"]

    os.lchown(tmp_path / link, 0, 0)
    run(*flags)
    assert "load_1" in (tmp_path / output).read_text() and (tmp_path / link).is_symlink()


def test_devices_are_written_to_and_never_replaced():
    flags = ["--format", "prometheus", "-n", 1, "-d", 0.01, "-e", "load_1", "--output"]
    assert "evtop_load_1" in run(*flags, "/dev/stdout").stdout
    assert "No space left" in run(*flags, "/dev/full", status=1).stderr


def test_a_full_disk_leaves_only_whole_intervals(tmp_path):
    result = run("-j", "-d", 0.01, "-e", "threads", "--top", 3, "--output", tmp_path / "log",
                 prefix=["prlimit", "--fsize=1000"], status=1)
    assert "cannot write to" in result.stderr
    assert len(parse((tmp_path / "log").read_text())) in (3, 6)


def test_a_reader_that_takes_nothing_cannot_keep_evtop_alive():
    with started([EVTOP, "-j", "-d", "0.01", "-P", "memory"], stdout=subprocess.PIPE,
                 stderr=subprocess.DEVNULL) as process:
        fcntl.fcntl(process.stdout, fcntl.F_SETPIPE_SZ, 4096)
        first = process.stdout.peek()
        process.terminate()
        assert process.wait(30) == 0
        assert first and parse(process.stdout.read().decode())
