"""Profiles on the screen: the keys that open them, the list and the flame graph."""

import os
import re

import pytest

from harness import LEAKY, SLOW, needs_bpf, needs_libdw, needs_root, wait_until
from terminal import table

pytestmark = needs_libdw


def flames(text):
    """Each frame's name, with its line, column and width."""
    return {found[1].strip(): (y, found.start(), len(found[0]))
            for y, line in enumerate(text.splitlines()) for found in re.finditer("▏([^▏]*)", line)}


def chosen(screen, target, **options):
    screen = screen("-d", 0.2, "--filter", f"pid == {target.pid}", prefix=["env", "TERM=xterm"], **options)
    screen.expect(lambda text: table(text, "PID"))
    screen.press("Down")
    return screen


def test_a_profile_from_the_open_files_is_named_after_their_process(terminal, program):
    target = program(SLOW, "split")
    screen = chosen(terminal, target)
    screen.press("l")
    screen.expect("pipe")
    screen.press("p")
    screen.expect(f"CPU time used by process ({target.pid})")


def test_the_flame_graph_zooms_searches_and_takes_the_mouse(terminal, program):
    target = program(SLOW, "split")
    screen = chosen(terminal, target, size=(120, 30))
    screen.press("p")
    screen.expect(lambda text: re.search(rf"CPU time used by slow \({target.pid}\) in [2-9]\.", text))
    screen.press("Z", "f")
    drawn = flames(screen.expect("▏one_quarter"))
    (y, x, width), (other_y, other_x, _) = drawn["three_quarters"], drawn["one_quarter"]
    assert (y, x) == (other_y, 0) == (drawn["split"][0] + 1, 0)
    assert width == other_x == pytest.approx(90, abs=9)

    screen.click(other_x + 2, y)
    screen.expect(lambda text: "three_quarters" not in text and flames(text)["one_quarter"][1] == 0
                  and re.search(r"~[123]\d\.\d%  one_quarter", text))
    screen.press("-")
    screen.expect("▏three_quarters")
    screen.press("Left", "Enter")
    screen.expect(lambda text: "one_quarter" not in text and "%  three_quarters" in text)
    screen.click(5, 5, button=65)
    # An interrupt that was sampled in it lies deeper still.
    screen.expect(lambda text: re.search(r"%  (spin|\S+_\[k])", text))
    screen.press("Escape")
    screen.expect("▏one_quarter")

    screen.press("/", "ONE_", "Enter")
    screen.expect(lambda text: re.search(r"~[123]\d\.\d% is in or below a call that has 'ONE_'", text)
                  and "%  one_quarter" in text)
    screen.press("t")
    screen.expect(lambda text: re.search(r"^▏spin.*\n▏three_quarters", text, re.M))
    screen.press("Escape")
    screen.expect("/ search")
    screen.press("Escape")
    screen.expect("[overview]")
    wait_until(lambda: len(os.listdir(f"/proc/{screen.pid}/task")) <= 2, "sampling to end")


def test_the_list_takes_the_mouse_and_says_when_its_target_has_ended(terminal, program):
    target = program(SLOW, "split")
    screen = chosen(terminal, target)
    screen.press("p")
    screen.expect("one_quarter")
    target.process.kill()
    text = screen.expect("It has ended.")
    y = next(y for y, line in enumerate(text.splitlines()) if line.endswith(" split"))
    screen.click(40, y)
    screen.click(40, y)
    screen.expect(lambda text: "+ split" in text and "three_quarters" not in text)


def test_the_keys_work_from_the_details(sized, program):
    target = program(SLOW, "waits")
    screen = chosen(sized, target)
    screen.press("Enter")
    screen.expect(lambda text: "blocked_on read pipe:[" in text
                  and re.search(r"socket +read tcp 127\.0\.0\.1:\d+", text))
    screen.press("b")
    screen.expect(f"spent blocked by slow ({target.pid})")
    screen.press("t")
    screen.expect(lambda text: "+ [timer]" in text
                  and re.search(r"[23]\.\d\d +~?3\d\.\d +\+ \[network\]", text))
    screen.press("i")
    screen.expect(lambda text: "[timer]" not in text and "idle waits are hidden" in text and "[lock]" in text)
    screen.press("p")
    screen.expect("This is time on a CPU")
    screen.press("Escape")
    screen.expect("BLOCKED ON")
    screen.press("Down", "Down", "b")
    screen.expect("spent blocked by thread ")
    screen.press("Escape")
    screen.expect("BLOCKED ON")
    screen.press("l")
    screen.expect("[open_files]")


@needs_root
def test_the_machine_and_a_group(terminal, program):
    program(SLOW, "split")
    screen = terminal("-d", 0.2, size=(120, 40))
    screen.expect("slow")
    screen.press("A")
    screen.expect("first choose a process")
    screen.press("p")
    screen.expect(lambda text: "used by the whole machine" in text and "three_quarters" in text)
    screen.press("Escape")
    screen.expect("[overview]")
    screen.press("y")
    screen.expect(lambda text: "PROCS" in text and "slow" in text)
    screen.press("/", "slow", "Enter", "p")
    text = screen.expect(lambda text: "used by every slow" in text and "three_quarters" in text)
    assert re.search(r"~100\.0 +- slow", text)


def test_the_sampled_event_can_be_changed(terminal, workload):
    worker = workload("spinning-threads 1")
    screen = terminal("-P", "profile", "-p", worker.pid, "-d", 0.2, size=(120, 50))
    screen.expect(f"of CPU time used by process {worker.pid}")
    screen.press("e", "no-such-event", "Enter")
    screen.expect("unknown event")
    screen.press("C-u", "minor-faults", "Enter")
    wait_until(lambda: worker.do("fault 100") or "touch_pages" in screen.text())
    screen.expect("minor-faults by process")


@needs_bpf
def test_the_key_a_misses_the_leak_that_capital_a_finds(terminal, program):
    target = program(LEAKY, "churn")
    screen = chosen(terminal, target)
    screen.press("A")
    screen.expect("stops by itself past 100.0%")
    target.round()
    screen.expect(lambda text: re.search(r"97\.7K +100 +0 +100\.0 +leak\n", text)
                  and re.search(r"slows its busiest thread by ~\d+\.\d%", text))
    screen.press("f")
    screen.expect("▏leak_beside_churn")
    screen.press("a")
    screen.expect("A finds it")
