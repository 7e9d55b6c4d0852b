"""Benchmarks and logs for people: -r, --label and --human."""

import csv
import os
import re
import signal
import statistics
import subprocess
import sys

import pytest

from harness import (EVTOP, MIB, PAGE, WORKLOAD, needs_libdw, needs_root, parse, rows, run, started,
                     wait_until)

pytestmark = pytest.mark.slow
BRIEF = "-n", 1, "-d", 0.05


def summary(*arguments, **options):
    (row,) = parse(run("-j", *arguments, **options).stderr)
    return row


def varying(directory, *steps):
    """A command that runs the next of these lines of shell each time."""
    (directory / "steps").write_text("".join(f"{step}\n" for step in steps))
    return "--", "sh", "-c", f'cd {directory}; echo >>count; eval "$(sed -n "$(wc -l <count)p" steps)"'


def test_the_mean_and_the_deviation_of_counters_and_of_peak_memory(tmp_path):
    sizes = [40, 80, 60, 140]
    row = summary("-r", 4, "-e", "memory_rss,task_faults_minor",
                  *varying(tmp_path, *(f"echo hold {mib} | {WORKLOAD}" for mib in sizes)))
    assert (row["runs"], row["exit_status"], row["pane"]) == (4, 0, "summary")
    for field, unit in ("memory_rss", MIB), ("task_faults_minor", MIB / PAGE):
        assert row[field] / unit == pytest.approx(statistics.mean(sizes), abs=6)
        assert row[field + "_stddev"] / unit == pytest.approx(statistics.stdev(sizes), abs=2)


@needs_root
def test_it_agrees_with_perf_stat(tmp_path):
    """perf's field is the standard error of the mean, as a share of it.

    Some versions of perf print the last run's count in place of the mean, so those are the same here.
    """
    found = []
    for program in [EVTOP], ["perf", "stat"]:
        (tmp_path / "count").write_text("")
        command = varying(tmp_path, *(f"echo hold {mib} | {WORKLOAD}" for mib in (50, 100, 200, 150, 125)))
        found += [subprocess.run([*program, "-r", "5", "-x,", "-e", "page-faults", *command], check=True,
                                 capture_output=True, text=True).stderr.strip().split(",")]
    ours, theirs = found
    assert len(ours) == len(theirs) and ours[1:3] == theirs[1:3] and ours[5] == theirs[5]
    assert float(ours[0]) == pytest.approx(float(theirs[0]), rel=0.01)
    assert float(ours[3].rstrip("%")) == pytest.approx(float(theirs[3].rstrip("%")), abs=0.2)


def test_the_status_is_that_of_the_first_run_that_failed(tmp_path):
    row = summary("-r", 4, "-e", "duration_time", *varying(tmp_path, "true", "exit 5", "exit 6", "true"),
                  status=5)
    assert (row["runs"], row["exit_status"]) == (4, 5)


def test_one_run_has_no_deviation():
    assert summary("-r", 1, "-e", "duration_time", "--", "true")["duration_time_stddev"] is None


@pytest.mark.parametrize("sent", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_ends_the_runs_and_those_that_were_whole_are_reported(tmp_path, sent):
    command = varying(tmp_path, "true", "true", "touch began; exec sleep 100")
    with started(["env", "--default-signal", EVTOP, "-j", "-r", "9", "-e", "duration_time", *command],
                 stderr=subprocess.PIPE, text=True) as process:
        wait_until((tmp_path / "began").exists)
        process.send_signal(sent)
        note, report = process.communicate()[1].splitlines()
    assert note == f"evtop: -r: {sent.name} ended the series after 2 of 9 runs"
    assert (process.returncode, parse(report)[0]["runs"]) == (128 + sent, 2)


def test_a_series_that_is_cut_short_says_so_though_the_command_ends_well(tmp_path):
    command = varying(tmp_path, "trap 'exit 0' TERM; touch began; while :; do sleep 0.05; done")
    with started([EVTOP, "-r", "3", *command], stderr=subprocess.PIPE, text=True) as process:
        wait_until((tmp_path / "began").exists)
        process.terminate()
        assert "SIGTERM ended the series after 0 of 3 runs" in process.communicate()[1]
    assert process.returncode == 128 + signal.SIGTERM


def test_a_named_pipe_gets_the_report(tmp_path):
    os.mkfifo(tmp_path / "pipe")
    with started([EVTOP, "-j", "-r", "3", "--output", tmp_path / "pipe", "--", "true"]) as process:
        (row,) = parse((tmp_path / "pipe").read_text())
        assert (row["runs"], process.wait()) == (3, 0)


def test_runs_with_other_columns_are_not_mixed(tmp_path):
    for name, columns in ("first", "user_time, task_wait"), ("second", "task_wait, user_time"):
        (tmp_path / name).write_text(f"[pane command]\nrows = system\ncolumns = {columns}\n")
    said = run("-r", 3, "--config", tmp_path / "first", *varying(tmp_path, "cp second first"),
               status=2).stderr
    assert "the columns changed between two runs" in said and "summary" not in said
    os.mkfifo(tmp_path / "pipe")
    assert "cannot be a pipe" in run("-r", 2, "--config", tmp_path / "pipe", "--", "true", status=2).stderr


def test_each_run_gets_evtop_s_own_signals_and_limits():
    probe = "--", "grep", "-hE", "^Sig[BI]|open files|^Cap", "/proc/self/status", "/proc/self/limits"
    assert run("-r", 2, *probe).stdout == 2 * subprocess.run(probe[1:], capture_output=True, text=True).stdout


def test_a_reason_is_given_once_and_text_has_a_line_for_each_figure():
    said = run("-r", 3, "-E", "none=1/0", "-e", "duration_time", "--", "true").stderr
    assert said.count("evtop: none: ") == 1
    assert re.search(r"^runs +3\n(.*\n)*duration_time +0\.\d+ s +stddev \S+ s \(\d+\.\d%\)$", said, re.M)


@pytest.mark.parametrize("flags, status, said", [
    (["-r", 3], 2, "name it, as in"), (["-r", 0, "--", "true"], 2, "-r: "),
    (["-r", 2, "-I", 100, "--", "true"], 2, "takes no interval"),
    (["-r", 2, "-A", "--", "true"], 2, "mean of one total"),
    (["-r", 2, "-e", "nonsense", "--", "true"], 2, "unknown event"),
    (["-r", 2, "--", "/no/such"], 127, "command not found"),
    (["--human", "-j"], 2, "keeps exact numbers"), (["--label", ""], 2, "expected a text"),
    (["--label", "a", "-E", "label=1"], 2, "rename that column")])
def test_a_mistake_is_told_once(flags, status, said):
    result = run(*flags, status=status)
    assert result.stderr.count(said) == 1 and "summary" not in result.stderr


def test_labels_tell_appended_runs_apart(tmp_path):
    for label in "before", '=after, "tuned"':
        run("--format", "csv", "--output", tmp_path / "runs.csv", "--label", label, "-r", 2,
            "-e", "user_time", "--", "true")
    with open(tmp_path / "runs.csv", newline="") as file:
        found = list(csv.DictReader(file))
    assert [(row["label"], row["runs"]) for row in found] == [("before", "2"), ('\'=after, "tuned"', "2")]
    assert float(found[0]["user_time_stddev"]) >= 0


def test_every_row_of_every_format_has_the_label():
    label, columns = 'a"b,\x1b\n', ("-A", "-e", "user_time")
    assert {row["label"] for row in rows("--label", label, "-P", "overview,tcp")} == {label}
    for flags, pattern in [([], r'Z  a"b,\?\?  '), (["-x,"], ",a_b_\ufffd\ufffd$"),
                           (["--format", "prometheus"], r',label="a\\"b,\ufffd\\n",')]:
        lines = [line for line in run(*BRIEF, *columns, "--label", label, *flags).stdout.splitlines()
                 if not line.startswith(("#", "time "))]
        assert len(lines) >= os.cpu_count() and all(re.search(pattern, line) for line in lines), lines


@needs_libdw
def test_a_label_is_the_root_of_a_folded_stack():
    said = run("--format", "folded", "--label", "a;b", "--", sys.executable, "-c", "b'x' * 50_000_000").stderr
    stacks = [line for line in said.splitlines() if not line.startswith("evtop: ")]
    assert all(line.startswith("a:b;") for line in stacks), said
    assert any(line.startswith("a:b;python") for line in stacks)


def test_human_abbreviates_as_the_screen_does(workload):
    flags = (*BRIEF, "-p", workload("hold 30").pid, "-e", "memory_anonymous,task_total_time",
             "-E", "big=2500000")
    assert re.search(r" 30\.\dM +(0|\S+ms) +2\.50M  puppet$", run("--human", *flags).stdout)
    assert re.search(r" 3\d{7} .* 2500000  puppet$", run(*flags).stdout)
    assert re.search(r"^duration_time +1\d\dms$", run("--human", "--", "sleep", 0.1).stderr, re.M)


def test_an_interval_with_no_rows_has_no_header(workload):
    target = workload()
    flags = "-d", "0.05", "-p", str(target.pid), "--filter", 'comm == "wanted"'
    assert "# overview: process" not in run("-n", 2, *flags).stdout
    assert run("-n", 3, "-e", "threads", *flags).stdout == ""
    with started([EVTOP, "-e", "threads", *flags], stdout=subprocess.PIPE, text=True) as process:
        target.rename(b"wanted")
        assert process.stdout.readline().split() == ["time", "pid", "threads", "comm"]
        process.terminate()
