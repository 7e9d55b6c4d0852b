"""Who takes a task's CPU."""

import os
import re
import shutil

import pytest

from harness import AS_NOBODY, CPUS, SLOW, needs_bpf, needs_root, rows
from terminal import table

CPU = CPUS[-1]
COLUMNS = ("-e", "runq_culprit,runq_culprit_pid,affinity", "-M", "runq_culprit_pct", "-d", 0.7)


@pytest.fixture
def pinned(program, tmp_path):
    def start(name, mode="split", *prefix):
        return program("taskset", "-c", CPU, *prefix, shutil.copy(SLOW, tmp_path / name), mode)
    return start


@pytest.mark.parametrize("flags", [pytest.param([], marks=needs_bpf), ["--no-bpf"]], ids=["bpf", "no-bpf"])
def test_a_pinned_victim_names_its_hog(pinned, flags):
    victim, hog = pinned("victim"), pinned("hog", "two-threads")
    pinned("minor")
    (row,) = rows(*COLUMNS, "-p", victim.pid, *flags)
    assert (row["runq_culprit"], row["runq_culprit_pid"]) == ("hog", hog.pid)
    assert row["runq_culprit_pct"] == pytest.approx(200 / 3, abs=8)
    assert row["affinity"] == (str(CPU) if os.cpu_count() > 1 else "")
    assert ("estimated" in row) == bool(flags)


def test_its_own_threads(pinned, each_scan):
    target = pinned("pair", "two-threads")
    for row in rows(*COLUMNS, "-p", target.pid) + rows(*COLUMNS, "-H", "-p", target.pid):
        assert (row["runq_culprit"], row["runq_culprit_pid"]) == ("[own threads]", target.pid)
        assert row["runq_culprit_pct"] > 80


def test_a_task_that_does_not_wait_has_none(workload, pinned, each_scan):
    pinned("hog")
    (row,) = rows(*COLUMNS, "-p", workload().pid, "-d", 0.2)
    assert (row["runq_culprit"], row["runq_culprit_pid"], row["runq_culprit_pct"]) == ("", None, None)
    assert row["affinity"] == "" or len(CPUS) < os.cpu_count()


def test_a_victim_that_hardly_ever_runs(pinned, each_scan):
    victim, hog = pinned("victim", "split", "chrt", "--idle", "0"), pinned("hog")
    found = rows(*COLUMNS, "-p", victim.pid, "-d", 0.3, "-n", 3)
    assert [row["runq_culprit_pid"] for row in found] == [hog.pid] * 3


@needs_root
def test_without_privilege(pinned, public):
    victim, hog = pinned("victim"), pinned("hog")
    (row,) = rows(*COLUMNS, "-p", victim.pid, prefix=AS_NOBODY, program=public / "evtop")
    assert row["runq_culprit_pid"] == hog.pid and row["estimated"]


def test_the_released_log_keeps_its_columns():
    assert not {"runq_culprit", "affinity"} & {name for row in rows("-P", "runqueue") for name in row}


def test_the_runqueue_pane_and_a_cpus_details(pinned, sized):
    if len(CPUS) < 2:
        pytest.skip("with one CPU no task is pinned")
    victim, hog = pinned("victim"), pinned("hog")
    screen = sized("-P", "runqueue", "-d", 0.3)
    hog_pid = f"~?{hog.pid} +" if sized.keywords["size"][0] > 80 else ""
    screen.expect(lambda text: re.search(
        rf"^ *{victim.pid} .* {CPU} +hog +{hog_pid}~?(9\d|100)\.\d +victim", text, re.M))
    screen.press("w", "End", "Enter")
    screen.expect(lambda text: f"cpu {CPU}" in text and {
        (row["PINNED"], row.get("COMMAND")) for row in table(text, "PID")[:2]} == {
        (str(CPU), "victim"), (str(CPU), "hog")})
