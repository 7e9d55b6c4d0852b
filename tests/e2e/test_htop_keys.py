"""What somebody who is used to htop will press."""

import os
import re
import signal
from pathlib import Path

import pytest

from harness import AS_NOBODY, configured, needs_root, rows, state_of, wait_until
from terminal import table
from test_dialogs import answer, expect_cursor, titles, trio  # noqa: F401
from test_screen import has_rates, pids_on

pytestmark = pytest.mark.slow
needs_kernel_threads = pytest.mark.skipif(
    not Path("/proc/2/comm").exists() or Path("/proc/2/comm").read_text() != "kthreadd\n",
    reason="needs a pid namespace that has the kernel's threads")


@pytest.fixture
def three(trio):  # noqa: F811
    return trio


@pytest.fixture
def watching(terminal, three):
    def start(*flags, **options):
        screen = terminal("-p", ",".join(str(each.pid) for each in three), "-d", 0.1, *flags, **options)
        screen.expect(lambda text: len(pids_on(text)) == 3)
        screen.press("N")
        screen.expect("PID▲")
        return screen
    return start


def nice_of(target):
    return [os.getpriority(os.PRIO_PROCESS, tid) for tid in target.tids()]


def test_f6_offers_every_column_to_sort_by(watching, three):
    screen = watching(prefix=["env", "TERM=xterm"])
    screen.press("F6")
    lines = screen.expect("Sort processes by").splitlines()
    screen.click(3, next(y for y, line in enumerate(lines) if line.startswith("RES ")))
    screen.expect(lambda text: "RES▼" in text and pids_on(text) == [three[i].pid for i in (1, 2, 0)])
    screen.press("F6", "Down", "Enter")
    screen.expect("MEM%▼")
    screen.press("F6", "Home", "Escape")
    screen.expect(lambda text: "MEM%▼" in text and "Sort" not in text)


def test_a_filter_is_shown_until_esc_clears_it(watching, three):
    screen = watching()
    for leave in ["Escape"], ["F4", "Escape"]:
        answer(screen, "F4", "beta")
        screen.expect(lambda text: pids_on(text) == [three[1].pid] and "filter: beta (processes)" in text
                      and "Esc clear filter" in text and "C:cgroups" in text)
        screen.press(*leave)
        screen.expect(lambda text: len(pids_on(text)) == 3 and "filter:" not in text)
    watching("--filter", "threads > 1").expect("--filter threads > 1")


@pytest.mark.skipif(os.cpu_count() < 2, reason="needs two CPUs")
def test_a_condition_is_for_the_table_in_focus_and_a_text_for_processes(watching, three):
    screen = watching()
    screen.press("w")
    answer(screen, "F4", "cpu == 1")
    text = screen.expect("filter: cpu == 1 (CPUs)")
    assert [row["CPU"] for row in table(text.partition("PID")[0], "CPU")] == ["1"]
    assert len(pids_on(text)) == 3
    answer(screen, "F4", "alphab")
    screen.expect(lambda text: pids_on(text) == [three[2].pid] and "filter: alphab (processes)" in text)


def test_a_text_that_only_the_table_in_focus_has_is_for_it(terminal, workload):
    screen = terminal("-P", "disks", "-p", workload().pid, size=(100, 50))
    screen.expect(has_rates)
    screen.press("w")
    answer(screen, "F4", "/")
    screen.expect("filter: / (file systems)")


def test_f7_and_f8_change_the_nice_of_every_thread(watching, three):
    start = nice_of(three[0])[0]
    os.setpriority(os.PRIO_PROCESS, three[0].tids()[1], start + 5)
    screen = watching()
    screen.press("Down", "F8", "F8")
    screen.expect(f"{three[0].pid} (alpha) now has nice {start + 2}")
    assert nice_of(three[0]) == [start + 2, start + 7] and nice_of(three[1]) == [start] * 2
    screen.press("F7")
    screen.expect(f"now has nice {start + 1}" if os.geteuid() == 0 else "only root may")


@needs_root
def test_a_refused_nice_says_why(terminal, workload, public):
    target = workload(prefix=AS_NOBODY, program=public / "puppet")
    screen = terminal("-p", target.pid, prefix=AS_NOBODY, program=public / "evtop", size=(100, 24))
    screen.expect(pids_on)
    screen.press("Down", "F7")
    screen.expect("only root may lower a nice value")


def test_tagged_processes_are_reniced_and_signalled_together(watching, three):
    screen = watching()
    screen.press("Down", "x", "Down", "Space")
    screen.expect("2 tagged")
    assert len(re.findall(r"\x1b\[4[35]m *\d+ ", screen.text("-e"))) == 2
    answer(screen, "r", "15")
    wait_until(lambda: [nice_of(each)[0] == 15 for each in three] == [True, False, True])
    screen.press("k")
    screen.expect("Signal 2 tagged (alpha, alphabet)?")
    screen.press("Enter")
    assert [three[i].process.wait(30) for i in (0, 2)] == [-signal.SIGTERM] * 2
    screen.expect(lambda text: pids_on(text) == [three[1].pid] and "tagged" not in text)
    screen.press("F8")
    screen.expect("first choose")
    assert nice_of(three[1])[0] != 1


def test_tags_stay_after_a_signal_and_a_visit_to_another_pane(watching, three):
    screen = watching()
    screen.press("H")
    screen.expect("TID")
    screen.press("Home", "x")
    answer(screen, "k", "STOP")
    wait_until(lambda: state_of(three[0].pid) == "T")
    screen.press("8")
    screen.expect("RATE/s")
    screen.expect(lambda text: re.search(r"[▁-▇]{4}$", text, re.M))
    screen.press("0")
    screen.expect(lambda text: "TID" in text and has_rates(text))
    answer(screen, "k", "CONT")
    wait_until(lambda: state_of(three[0].pid) == "S")
    screen.expect("1 tagged")


def test_tags_are_taken_off_and_do_not_outlive_their_process(watching, three):
    screen = watching()
    for key in "U", "Escape":
        screen.press("Home", "x", "x")
        screen.expect("2 tagged")
        screen.press(key)
        screen.expect(lambda text: "tagged" not in text)
    screen.press("Home", "x", "x", "k")
    screen.expect("Signal 2 tagged")
    three[0].close()
    screen.expect(lambda text: "1 tagged" in text)
    screen.press(*"STOP", "Enter")
    screen.expect(f"done for 1 of 2; {three[0].pid} has ended")
    wait_until(lambda: state_of(three[1].pid) == "T")
    assert state_of(three[2].pid) == "S"


@needs_root
@needs_kernel_threads
def test_idle_programs_come_before_idle_kernel_threads(terminal, workload):
    target = workload()
    terminal("-p", f"2,{target.pid}", "-e", "uid", "-o", "uid").expect(
        lambda text: pids_on(text) == [target.pid, 2])


@needs_kernel_threads
def test_k_hides_kernel_threads(terminal, workload, each_scan):
    target = workload()
    chosen = "-p", f"2,{target.pid}"
    assert {row["pid"]: row["kernel_thread"] for row in rows(*chosen, "-e", "kernel_thread")} == {
        2: 1, target.pid: 0}
    screen = terminal(*chosen)
    screen.expect(lambda text: len(pids_on(text)) == 2)
    for keys in ["K"], ["H"], ["2"]:
        screen.press(*keys)
        screen.expect(lambda text: pids_on(text) == [target.pid] and "kernel threads hidden" in text
                      and ("TID" in text) == (keys == ["H"]))
    screen.press("K")
    screen.expect(lambda text: len(pids_on(text)) == 2)


def test_vim_keys_move_and_what_they_did_is_elsewhere(watching, three, tmp_path):
    screen = watching(*configured(tmp_path, "[evtop]\r\nVIM_KEYS = Yes\r\n"), size=(160, 50))
    screen.expect(lambda text: "? help" in text and "X signal" in text)
    screen.press("j", "j", "j", "k")
    expect_cursor(screen, three[1].pid)
    screen.press("X")
    screen.expect(f"Signal {three[1].pid} (beta)?")
    screen.press("Escape")
    screen.expect("q quit")
    screen.press("F")
    screen.expect("[open_files]")
    screen.press("F4", *"hjkl")
    screen.expect(": hjkl")


def test_a_key_that_does_nothing_says_so(terminal):
    screen = terminal("-P", "tcp")
    screen.expect(has_rates)
    for key, said in [("z", "z does nothing here; h lists the keys"), ("F12", "that key does nothing here"),
                      ("w", "only one table"), ("K", "table of processes"), ("H", "no processes"),
                      ("c", "table of processes"), ("y", "no processes"), ("i", "table of processes"),
                      ("+", "only a tree folds"), ("1", "lists the CPUs"), ("Left", "no more columns"),
                      ("x", "first choose a process"), ("U", "nothing is tagged"), ("7", "already"),
                      ("]", "through a recording")]:
        screen.press(key)
        screen.expect(lambda text: said in text.splitlines()[-1])
    screen.press("0")
    screen.expect(pids_on)
    screen.press("Enter", "z")
    screen.expect("z does nothing here; Esc goes back")


@pytest.mark.parametrize("downs, first, title", [(0, "PID", "RES"), (2, "PID", "system_meminfo_dirty")])
def test_a_machine_s_event_for_processes_offers_what_would_work(terminal, workload, downs, first, title):
    screen = terminal("-e", "threads", "-p", workload().pid)
    screen.expect(pids_on)
    answer(screen, "e", "meminfo_dirty")
    screen.expect(lambda text: "meminfo_dirty has no value for processes" in text and re.search(
        r"^memory_resident .*\nmemory_pss .*\nsystem\(meminfo_dirty\) ", text, re.M))
    screen.press(*["Down"] * downs, "Enter")
    screen.expect(lambda text: "Enter choose" not in text and title in titles(text)
                  and table(text, first)[0][title] != "-")


def test_it_offers_another_table_of_the_pane_too(terminal):
    screen = terminal("-P", "runqueue", size=(200, 50))
    screen.expect(has_rates)
    answer(screen, "e", "iowait_pct")
    screen.expect(lambda text: re.search("iowait_pct +In the table of CPUs", text))
    screen.press("End", "Enter")
    screen.expect(lambda text: re.search(r"^CPU .* IOWAIT%", text, re.M))
