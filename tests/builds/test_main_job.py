"""Logs and the screen show real values."""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

from harness import MIB, one_row, parse, run, started
from terminal import table

MAKE_ZOMBIES = """
import os, sys
for _ in range(300):
    os.fork() or os._exit(0)
print(flush=True)
sys.stdin.read()
"""


@pytest.fixture
def launch():
    """How evtop is started."""
    return {}


def runtime_of(pid):
    return int(Path(f"/proc/{pid}/schedstat").read_text().split()[0])


def test_a_json_log_has_a_known_process(launch, busy):
    before = runtime_of(busy)
    row = one_row("-p", busy, "-d", 0.5, "-e", "memory_uss,task_runtime,ppid", **launch)
    assert 0 < row["task_runtime"] <= runtime_of(busy) - before
    assert 200 * MIB < row["memory_uss"] < 220 * MIB
    assert (row["pid"], row["ppid"], row["comm"]) == (busy, os.getpid(), "busy-é\ufffd")


def test_a_text_log_has_it(launch, busy):
    titles, cells = run("-b", "-n", 1, "-d", 0.1, "-P", "memory", "-p", busy, **launch).stdout.splitlines()
    row = dict(zip(titles.split(), cells.split()))
    assert row["pid"] == str(busy)
    assert 200 * MIB < int(row["memory_pss"]) < 220 * MIB


def test_the_screen_shows_it_and_obeys_keys(launch, busy, terminal):
    screen = terminal("-p", busy, "-d", 0.2, size=(160, 40), **launch)

    def shows_its_size(title):
        # In ASCII, a v after a title marks the sorted column.
        return lambda text: any(
            row["PID"] == str(busy) and re.fullmatch(r"2[01]\dM", row.get(title, ""))
            for row in table(text.replace(title + "v", title), "PID"))

    screen.expect(shows_its_size("RES"))
    screen.press("Tab")
    screen.expect(shows_its_size("PSS"))
    screen.press("q")
    assert screen.exit_status() == 0


def test_why_finds_zombies_and_their_parent(launch):
    command = [sys.executable, "-c", MAKE_ZOMBIES]
    with started(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as parent:
        parent.stdout.readline()
        found = parse(run("--why", "-j", "-n", 8, "-d", 0.5, "--filter", 'rule == "zombies"', status=3,
                          **launch).stdout)
    assert [row["culprit_pid"] for row in found] == [parent.pid]
