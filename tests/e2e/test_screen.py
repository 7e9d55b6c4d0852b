import os
import pty
import re
import shutil
import subprocess

import pytest

from harness import AS_NOBODY, EVTOP, FIXTURES, WORKLOAD, has_pmu, needs_root, started
from terminal import lines_of, table
from test_batch import ODD_NAMES

PANES = {
    "overview": ["CPU-WAIT%", "RES", "GROWTH/s"],
    "memory": ["PSS", "RES", "GROWTH/s"],
    "network": ["RX/s", "TXPKT/s", "RXERR/s", "TXDROP/s"],
    "runqueue": ["CPU-WAIT%", "WAIT/SLICE", "SWITCH/s", "WAKE/s", "PID"],
    "counters": ["group: ", "CPU%", "PID"],
    "disks": ["BUSY%", "LATENCY", "USED%", "FULL-IN", "PID"],
    "tcp": ["established", "retransmits", "BACKLOG"],
    "interrupts": ["IRQ%", "RATE/s", "softirq"],
    "descriptors": ["FDS", "FD-LIMIT", "CONNS"],
    "cgroups": ["NAME", "CPU-MAX", "THROTTLE%", "CPU-WAIT%"],
}
WITHOUT_PROCESSES = "disks", "tcp", "interrupts", "cgroups"


def pids_on(text):
    return [int(row["PID"]) for row in table(text, "PID")]


def has_rates(text):
    return re.search(r"^CPU .* \d+\.\d%", text, re.M)


@pytest.mark.parametrize("user", ["own", pytest.param("nobody", marks=needs_root)])
def test_tab_goes_through_the_live_views(sized, public, user):
    screen = sized(program=public / "evtop", prefix=AS_NOBODY * (user == "nobody"))
    for name, titles in PANES.items():
        screen.expect(lambda text: f"[{name}]" in text and has_rates(text)
                      and ("\nlo " in text or pids_on(text) or name in WITHOUT_PROCESSES)
                      and all(title in text for title in titles)
                      and (name != "memory" or len(text.split("\n")[0]) < 160
                           or re.search("PSS-ANON +PSS-FILE +PSS-SHMEM", text)))
        screen.press("Tab")
    screen.expect("[overview]")
    screen.press("BTab")
    screen.expect("[cgroups]")
    screen.press("q")
    assert screen.exit_status() == 0


@needs_root
def test_a_note_goes_when_its_cause_does(terminal, workload, public):
    closed = workload()
    with started([*AS_NOBODY, "cat"], stdin=subprocess.PIPE) as readable:
        screen = terminal("-P", "memory", "-d", 0.1, "-p", f"{closed.pid},{readable.pid}",
                          program=public / "evtop", prefix=AS_NOBODY, size=(160, 50))
        screen.expect("need privilege")
        closed.close()
        screen.expect(lambda text: pids_on(text) == [readable.pid] and "need privilege" not in text)


def test_the_first_rates_do_not_wait_for_the_interval(terminal, workload):
    spinner = workload("spinning-threads 1")
    text = terminal("-d", 1000).expect(has_rates)
    (row,) = [row for row in table(text, "PID") if row["PID"] == str(spinner.pid)]
    assert 20 < float(row["CPU%"]) < 110


def test_columns_sort_both_ways(sized, workload):
    small, large, medium = (workload(f"hold {mib}").pid for mib in (1, 30, 10))
    screen = sized("-P", "memory", "-p", f"{small},{large},{medium}")
    for keys, mark, order in [([], "PSS▼", [large, medium, small]),
                              (["R"], "PSS▲", [small, medium, large]),
                              ([">"], "USS▼", [large, medium, small]),
                              (["<", "I"], "PSS▲", [small, medium, large]),
                              (["N"], "PID▲", sorted([small, large, medium])),
                              (["M"], "RES▼", [large, medium, small]),
                              ([">", "Tab", "BTab"], "VIRT▼", [large, medium, small])]:
        if keys:
            screen.press(*keys)
        screen.expect(lambda text: mark in text and pids_on(text) == order)


def test_each_table_of_a_pane_can_be_sorted(sized):
    screen = sized("-P", "runqueue")
    screen.expect(has_rates)
    screen.press("w", "R")
    screen.expect(lambda text: re.search(rf"^CPU▼.*\n +{os.cpu_count() - 1} ", text, re.M))


def test_rows_scroll(sized, workload):
    family = sorted(workload("children 100").children())
    screen = sized("-P", "memory", "-o", "-pid", "-p", ",".join(map(str, family)))
    page = len(pids_on(screen.expect(lambda text: has_rates(text) and pids_on(text))))
    for keys, first in [(["NPage"], page), (["PPage"], 0), (["End"], 100 - page), (["Home"], 0),
                        (["Down"] * page, 1), (["Up"] * page, 0), (["End", "Escape"], 0)]:
        screen.press(*keys)
        screen.expect(lambda text: pids_on(text) == family[first:first + page])


def test_a_row_that_scrolls_into_view_is_read_at_once(terminal, workload):
    family = sorted(workload("children 100").children())
    screen = terminal("-e", "nice", "-o", "-pid", "-d", 1000, "-p", ",".join(map(str, family)))
    screen.expect(has_rates)
    os.setpriority(os.PRIO_PROCESS, family[-1], 13)
    screen.press("End")
    screen.expect(lambda text: re.search(rf"^ *{family[-1]} +13 ", text, re.M))


def test_processes_come_and_go(terminal, workload):
    screen = terminal("-d", 0.1, "-e", "threads", "--filter", 'comm == "newcomer"')
    screen.expect(has_rates)
    newcomer = workload()
    newcomer.rename(b"newcomer")
    screen.expect(lambda text: pids_on(text) == [newcomer.pid])
    newcomer.close()
    screen.expect(lambda text: not pids_on(text))


def test_columns_that_do_not_fit_are_a_key_away(terminal):
    screen = terminal("-P", "memory")
    assert "VIRT" not in screen.expect("USS")
    screen.press(*["Right"] * 8)
    screen.expect("VIRT")
    screen.press(*["Left"] * 8)
    screen.expect(lambda text: "VIRT" not in text and " USS " in text)


def test_g_changes_the_event_group(sized):
    screen = sized("-P", "counters")
    if not has_pmu():
        screen.expect("no hardware counters here (no PMU), so this is the software group")
        screen.expect("FAULT/s")
        screen.press("g")
    for group, title in ("ipc", "IPC"), ("cache", "L1D-MPKI"):
        screen.expect(lambda text: f"group: {group}" in text
                      and (title in table(text, "PID")[0] if has_pmu() else "(no PMU)" in text))
        assert has_pmu() or title not in table(screen.text(), "PID")[0]
        screen.press("g")
    screen.press("G", "G", "G")
    screen.expect(lambda text: "group: software" in text and "CSW/s" in text)


def test_threads_command_lines_idle_tasks_pause_and_help(sized, workload):
    target = workload("sleeping-threads 2")
    screen = sized("-p", target.pid, "-d", 0.1)
    screen.expect(lambda text: pids_on(text) == [target.pid])
    screen.press("H")
    screen.expect(lambda text: [int(row["TID"]) for row in table(text, "PID")] == target.tids()
                  if "TID" in text else False)
    screen.press("H", "c")
    screen.expect(WORKLOAD[:12])
    screen.press("i")
    screen.expect(lambda text: "idle hidden" in text and not pids_on(text))
    screen.press("Z")
    screen.expect("PAUSED")
    screen.press("Z", "h")
    screen.expect("next table in the pane")
    screen.expect(lambda text: "reverse the order" in text or screen.press("Down"))
    screen.expect(lambda text: "= rate(change(memory_resident))" in text or screen.press("Down"))
    screen.press("q")
    screen.expect(lambda text: "[overview]" in text and "PAUSED" not in text)


def test_the_remaining_keys(sized):
    screen = sized()
    screen.expect(has_rates)
    for key, result in [("T", "TIME▼"), ("P", "CPU%▼"), ("?", "Help:"), ("Escape", "[overview]"),
                        ("F1", "Help:"), ("x", "[overview]"), ("C-l", "[overview]")]:
        screen.press(key)
        screen.expect(result)
    screen.press("F10")
    assert screen.exit_status() == 0


def test_odd_names_move_no_column(terminal, workload):
    targets = [workload() for _ in ODD_NAMES]
    for target, name in zip(targets, ODD_NAMES):
        target.rename(name)
    screen = terminal("-e", "comm,threads", "-p", ",".join(str(each.pid) for each in targets))
    text = screen.expect(lambda text: len(pids_on(text)) == len(targets))
    lines = [line.replace("日本語", "wide..") for line in lines_of(text)[7:7 + len(targets)]]
    assert len({len(line) for line in lines}) == 1 and all(line.endswith(" 1") for line in lines)
    assert "?[2J?]0;x?" in text


@pytest.mark.parametrize("stuck", ["1/smaps_rollup", "meminfo"])
def test_keys_answer_while_a_read_is_stuck(terminal, tmp_path, stuck):
    tree = shutil.copytree(FIXTURES / "kernels/6.1-amd64/t0", tmp_path / "tree")
    (tree / "proc" / stuck).unlink()
    os.mkfifo(tree / "proc" / stuck)
    screen = terminal("--root", tree, "-P", "memory")
    screen.expect("reading..." if stuck == "meminfo" else
                  lambda text: re.search(r"167 +\d.*a\) b \(c", text))
    screen.press("Tab")
    screen.expect("[overview]")
    screen.press("q")
    assert screen.exit_status() == 0


def test_any_size_will_do(terminal):
    screen = terminal("-d", 0.05)
    for size in [(1, 1), (2, 3), (20, 5), (500, 200), (7, 40), (40, 12)]:
        screen.resize(*size)
        screen.press("Tab", "End", "h", "h", ">")
    screen.resize(100, 30)
    screen.expect(lambda text: has_rates(text) and len(text.splitlines()[0]) == 100)


def test_an_unknown_terminal_and_a_plain_locale(terminal):
    text = terminal(prefix=["env", "TERM=no-such-terminal", "LC_ALL=C"]).expect(has_rates)
    assert text.isascii() and "CPU%v" in text


def test_a_lost_terminal_ends_the_program_with_no_signal():
    ours, theirs = pty.openpty()
    with started([EVTOP], stdin=theirs, stdout=theirs, start_new_session=True,
                 env={**os.environ, "TERM": "xterm"}) as process:
        os.close(theirs)
        drawn = b""
        while b"COMMAND" not in drawn:
            drawn += os.read(ours, 65536)
        os.close(ours)
        assert process.wait(30) == 0


def test_a_count_ends_the_screen(terminal):
    assert terminal("-n", 2, "-d", 0.05).exit_status() == 0
