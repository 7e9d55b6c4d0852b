"""Every unknown value has a reason, whatever the event, the kind of row or the cause."""

import re
import shutil

import pytest

from harness import AS_NOBODY, FIXTURES, WORKLOAD, needs_root, parse, run, write_tree

KINDS = ["system", "cpu", "interface", "process", "thread", "user", "comm", "cgroup"]
DAMAGE = {"proc/1/statm": "x", "proc/2/cgroup": "", "proc/167/smaps_rollup": "Rss: 1 kB\n",
          "proc/meminfo": "", "proc/stat": "cpu0 1 2\n", "proc/net/dev": "lo: 1\n", "proc/uptime": "?",
          "proc/pressure/io": ""}


def explained(notes):
    """The columns that the notes on standard error are about."""
    subjects = [line.removeprefix("evtop: ").rpartition(": ")[0] for line in notes.splitlines()]
    return {name for each in subjects for name in re.split(", |: ", each)}


def assert_explained(text, notes):
    unknown = {field for row in parse(text) for field, value in row.items() if value is None}
    assert unknown <= explained(notes), notes
    return unknown


@pytest.fixture
def damaged(tmp_path):
    return write_tree(shutil.copytree(FIXTURES / "kernels/6.1-amd64/t0", tmp_path / "tree"), DAMAGE)


@pytest.fixture(params=["live", pytest.param("nobody", marks=needs_root), "damaged"])
def machine(request, public, damaged, workload):
    workload("zombie", "churning-threads 1").start("short-children 100000 1")
    flags = ["--root", damaged] if request.param == "damaged" else []
    prefix = AS_NOBODY if request.param == "nobody" else []
    return lambda *arguments: run(*flags, *arguments, prefix=prefix, program=public / "evtop")


def test_in_a_log_of_everything(machine, public):
    listed = [entry for entry in parse(machine("-j", "--list").stdout) if not entry.get("encodings")]
    panes = {}
    for kind in KINDS:
        names = [entry["name"] for entry in listed
                 if entry["kind"] in ("event", "metric") and kind in entry["rows"]]
        # A note names at most this many columns.
        for first in range(0, len(names), 30):
            panes[f"{kind}{first}"] = f"rows = {kind}\ncolumns = {', '.join(names[first:first + 30])}\n"
    (public / "conf").write_text("".join(f"[pane {name}]\n{body}" for name, body in panes.items()))
    result = machine("-j", "-n", 2, "-d", 0.1, "--config", public / "conf", "-P", ",".join(panes))
    assert len(assert_explained(result.stdout, result.stderr)) > 30


@pytest.mark.parametrize("formula, reason", [
    ("1 / (uptime - uptime)", "undefined, as after a division by zero"),
    ("change(stat_switches)", "not measured yet")])
def test_each_reason_is_given_once(formula, reason):
    said = run("-j", "-n", 3, "-d", 0.02, "-E", f"x={formula}").stderr
    assert said.startswith(f"evtop: x: {reason}") and said.count("\n") == 1


def test_none_is_given_when_nothing_is_unknown():
    assert run("-j", "-n", 2, "-d", 0.02, "-e", "uptime,stat_switches").stderr == ""


def test_in_a_commands_summary():
    result = run("-j", "--output", "/dev/stdout", "-E", "x=1 / (task_runtime * 0)", "--", WORKLOAD, "exit")
    assert assert_explained(result.stdout, result.stderr) == {"x"}


def titles_with_dashes(text):
    """Cells end where their titles do, or one column before if the title has the sort's arrow."""
    found, titles = set(), {}
    for line in text.splitlines():
        if re.match(r" *(PID|CPU|INTERFACE) ", line) and not re.search(r"[■·]", line):
            titles = {title.end(): title[0] for title in re.finditer(r"[^ ▼▲]+", line)}
        elif re.match(r" *(\d+|-|lo) ", line) and titles:
            found |= {titles[dash.end()] for dash in re.finditer(r"(?<= )-(?= |$)", line)
                      if dash.end() in titles}
    return found


@pytest.mark.parametrize("pane", ["overview", "memory", "network", "runqueue", "counters"])
def test_on_the_screen(damaged, terminal, pane):
    screen = terminal("--root", damaged, "-P", pane, "-d", 0.05, size=(200, 120))
    screen.expect(lambda text: " ····" in text and "not measured yet" not in text and "h help+notes" in text)
    screen.press("Z")
    dashes = titles_with_dashes(screen.expect("PAUSED"))
    screen.press("h")
    reasons = screen.expect("Notes: why values").partition("\nMoving")[0]
    assert dashes and dashes | {"load", "CPU", "Mem", "Net"} <= set(re.split(r"[\s,:;()]+", reasons))


def test_a_reason_comes_and_goes_with_its_cell_and_is_in_the_details(workload, terminal):
    parent = workload("zombie")
    screen = terminal("-p", f"{parent.pid},{parent.children()[0]}", "-e", "memory_rss", "-d", 0.1)
    screen.expect("nothing to measure, as for a kernel thread or an ended process (processes: RSS)")
    screen.press("End", "Enter")
    screen.expect(lambda text: "Esc back" in text and "nothing to measure" in text)
    screen.press("q", "\\", "memory_rss > 0", "Enter")
    screen.expect(lambda text: "filter:" in text and "nothing to measure" not in text)


def test_a_filter_that_gives_up_on_a_row_says_so(damaged):
    write_tree(damaged, {"proc/1/cmdline": "a" * 60 + "-b"})
    said = run("-j", "-n", 1, "-d", 0.01, "--root", damaged, "-e", "threads",
               "--filter", r'command =~ "^(a|aa)+\\1b"').stderr
    assert "the filter: the regular expression takes too many steps" in said
