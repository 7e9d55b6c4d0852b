"""The keys that ask something, the mouse, and a long run of random keys."""

import fcntl
import os
import pty
import random
import re
import select
import signal
import struct
import subprocess
import termios
import time

import pytest

from harness import AS_NOBODY, EVTOP, needs_root, state_of, wait_until
from test_screen import has_rates, pids_on

pytestmark = pytest.mark.slow


@pytest.fixture
def trio(workload):
    """Three processes with names and sizes of their own, in order of pid."""
    targets = [workload(f"hold {mib}", "sleeping-threads 1") for mib in (5, 40, 20)]
    for target, name in zip(targets, [b"alpha", b"beta", b"alphabet"]):
        target.rename(name)
    return targets


@pytest.fixture
def watching(sized, trio):
    def start(*flags, **options):
        screen = sized("-p", ",".join(str(each.pid) for each in trio), "-o", "-pid", "-d", 0.1,
                       *flags, **options)
        screen.expect(lambda text: len(pids_on(text)) == 3)
        return screen
    return start


def answer(screen, key, text):
    screen.press(key, "C-u")
    screen.press("-l", "--", text)
    screen.press("Enter")


def expect_cursor(screen, pid):
    def is_there(_):
        return re.search(rf"^(\x1b\[\d+m)*\x1b\[7m(\x1b\[\d+m)* *{pid} ", screen.text("-e"), re.M)
    screen.expect(is_there)


def titles(text):
    line = [line for line in text.splitlines() if "PID" in line][-1]
    return line.replace("▲", " ").replace("▼", " ").split()


def test_search_goes_to_each_match_as_it_is_typed(watching, trio):
    screen = watching()
    screen.press("/", "B", "e")
    expect_cursor(screen, trio[1].pid)
    screen.press("Enter", "F3")
    expect_cursor(screen, trio[2].pid)
    screen.press("F3")
    expect_cursor(screen, trio[1].pid)
    answer(screen, "/", "gamma")
    screen.expect("no row has this text")


def test_a_filter_is_text_or_a_condition(watching, trio):
    screen = watching()
    screen.press("\\", "a", "l", "p")
    screen.expect(lambda text: pids_on(text) == [trio[0].pid, trio[2].pid])
    screen.press("Escape")
    screen.expect(lambda text: len(pids_on(text)) == 3)
    answer(screen, "o", "memory_pss > 30MiB")
    screen.expect(lambda text: pids_on(text) == [trio[1].pid] and "filter: memory_" in text)
    answer(screen, "F4", "memory_psss > 1")
    screen.expect(lambda text: re.search(r"did you mean\s+'memory_pss'\?", text) and "\n  ^" in text)
    screen.press("C-u", "Enter")
    screen.expect(lambda text: len(pids_on(text)) == 3 and "filter:" not in text)


def test_a_user_can_be_chosen(watching):
    screen = watching()
    answer(screen, "u", "nobody")
    screen.expect(lambda text: "user: nobody" in text and not pids_on(text))
    screen.press("u", "C-u", "Enter")
    screen.expect(lambda text: len(pids_on(text)) == 3)


def test_the_interval_can_be_changed(sized, workload):
    target = workload()
    screen = sized("-p", target.pid, "-d", 1000)
    screen.expect(has_rates)
    answer(screen, "d", "0")
    screen.expect("from 10 ms")
    screen.press("BSpace", ".", "1", "Enter")
    for name in "first", "second":
        target.rename(name.encode())
        screen.expect(name)


def test_an_expression_is_completed_checked_and_added(watching):
    screen = watching("-e", "threads")
    screen.press("=")
    screen.press("-l", "twice = 2 * memory_an")
    screen.press("Tab")
    screen.expect("memory_anonymous memory_anon_huge_pages")
    screen.press("C-u")
    screen.press("-l", "twice = 2 * threa")
    screen.press("Tab", "+", "Enter")
    screen.expect("ends where a value should follow")
    screen.press("BSpace", "Enter")
    screen.expect(lambda text: re.search(r" 2 +4\.00 +beta", text) and "twice" in titles(text))
    answer(screen, "=", "threads == 2")
    screen.expect(lambda text: titles(text) == ["PID", "THR", "twice", "x1", "COMMAND"])


def test_the_browser_shows_a_live_value_and_adds_a_column(watching):
    screen = watching("-e", "threads")
    screen.press("e")
    screen.press("-l", "no file backs")
    screen.expect(lambda text: re.search(r"Now, for the system: 6\d\.\dM", text))
    screen.press("Enter")
    screen.expect(lambda text: re.search(r" 40\.\dM +beta", text))
    answer(screen, "e", "net_rx_bytes")
    screen.expect("net_rx_bytes has no value for processes")


def test_columns_are_moved_and_removed(watching):
    screen = watching("-e", "threads,nice,state")
    screen.press("f", ">", "Down", "x", "Enter")
    screen.expect(lambda text: "COMMAND" in text and titles(text) == ["PID", "NI", "THR", "COMMAND"])
    screen.press("F2", "DC", "DC")
    screen.expect("at least one column")
    screen.press("a")
    screen.expect("Events, metrics and groups")


def test_a_signal_goes_to_the_chosen_process_only_when_confirmed(watching, trio):
    screen = watching()
    screen.press("k")
    screen.expect("first choose a process")
    screen.press("Down", "Down", "k")
    screen.expect(f"Signal {trio[1].pid} (beta)?")
    screen.press("Escape")
    screen.expect("q quit")
    answer(screen, "F9", "stop")
    wait_until(lambda: state_of(trio[1].pid) == "T")
    screen.press("Down", "k", "Enter")
    assert trio[2].process.wait(30) == -signal.SIGTERM
    assert [each.process.poll() for each in trio[:2]] == [None, None]


def test_a_process_that_ends_is_not_mistaken_for_its_neighbour(watching, trio):
    screen = watching()
    screen.press("Down", "k")
    screen.expect(f"Signal {trio[0].pid}")
    trio[0].close()
    screen.expect(lambda text: len(pids_on(text)) == 2)
    screen.press("Enter")
    screen.expect("has ended, so nothing was done")
    screen.press("Escape")
    screen.expect("q quit")
    screen.press("k")
    screen.expect("first choose a process")


def test_renice_reaches_every_thread(watching, trio):
    screen = watching()
    screen.press("Down")
    answer(screen, "r", "20")
    screen.expect("from -20 to 19")
    screen.press("BSpace", "BSpace", "7", "Enter")
    wait_until(lambda: [os.getpriority(os.PRIO_PROCESS, tid) for tid in trio[0].tids()] == [7, 7])


@needs_root
def test_root_can_signal_other_users_but_file_capabilities_cannot(terminal, workload, public):
    target = workload(prefix=["setpriv", "--reuid=61234"], program=public / "puppet")
    subprocess.run(["setcap", "cap_kill=ep", public / "evtop"], check=True)
    for prefix in AS_NOBODY, []:
        screen = terminal("-p", target.pid, prefix=prefix, program=public / "evtop")
        screen.expect(pids_on)
        screen.press("Down", "k", "Enter")
        if prefix:
            screen.expect("Operation not permitted")
    assert target.process.wait(30) == -signal.SIGTERM


def test_the_cursor_stays_on_its_process_as_rows_reorder(watching, trio):
    screen = watching("-e", "memory_resident")
    screen.press(">", "Down")
    expect_cursor(screen, trio[1].pid)
    trio[0].do("hold 100")
    screen.expect(lambda text: pids_on(text)[0] == trio[0].pid)
    expect_cursor(screen, trio[1].pid)


def test_the_mouse_sorts_selects_scrolls_and_changes_pane(watching, trio):
    screen = watching("-P", "memory", prefix=["env", "TERM=xterm"])

    def click(word, button=0):
        y, line = next((y, line) for y, line in enumerate(screen.text().splitlines()) if word in line)
        place = f"{line.index(word) + 1};{y + 1}"
        screen.press("-l", f"\x1b[<{button};{place}M" + (f"\x1b[<0;{place}m" if not button else ""))

    click("USS")
    screen.expect(lambda text: "USS▼" in text and pids_on(text)[0] == trio[1].pid)
    click("USS")
    screen.expect("USS▲")
    click("alphabet")
    expect_cursor(screen, trio[2].pid)
    click("alphabet", button=65)
    expect_cursor(screen, trio[1].pid)
    click("3:net")
    screen.expect("[network]")


@pytest.mark.parametrize("key, sign", [("x", "[overview]"), ("F1", "Help:"), ("Enter", "Esc back")])
def test_ctrl_l_wipes_what_another_program_wrote(terminal, key, sign):
    screen = terminal("-d", "600")
    screen.expect(has_rates)
    screen.press(key)
    screen.expect(sign)
    with open(screen.tmux("display", "-p", "#{pane_tty}").strip(), "w") as tty:
        tty.write("\x1b7\x1b[24;70Hscribble\x1b8")
    screen.expect("scribble")
    screen.press("C-l")
    screen.expect(lambda text: "scribble" not in text and sign in text)


def test_ctrl_z_and_fg_leave_the_terminal_sane(terminal):
    screen = terminal("--norc", program="bash", prefix=["env", "PS1=ready> "])
    screen.press(f"before=$(stty -g); {EVTOP}", "Enter")
    for leave in "C-z", "C-c":
        screen.expect(has_rates)
        screen.press(leave)
        screen.expect(lambda text: "ready>" in text and not has_rates(text))
        assert screen.tmux("display", "-p", "#{alternate_on} #{cursor_flag} #{mouse_any_flag}") == "0 1 0\n"
        screen.press(f'clear; [ "$before" = "$(stty -g)" ] && echo sane-$((6 * 7))-{leave}', "Enter")
        screen.expect(f"sane-42-{leave}")
        screen.press("fg", "Enter")


KEYS = [*(bytes([letter]) for letter in b"\t\r\x1b\x7f\x15 wWtgG<>RIPMTN/\\oue=fkrdHciZh?axKU!01249.+-*(:_s"),
        *(b"\x1b" + code for code in [b"OA", b"OB", b"OC", b"OD", b"OH", b"OF", b"[5~", b"[6~", b"[Z", b"[3~",
                                      b"OQ", b"OR", b"OS", b"[17~", b"[18~", b"[19~", b"[20~"]),
        b"\x1b\x1b", b"\xff", "語".encode(), b"cpu_pct", b"memory_"]


@needs_root
def test_twenty_thousand_random_keys_and_resizes_are_clean(tmp_path, public):
    chance = random.Random(6)
    ours, theirs = pty.openpty()
    # In a pid namespace of its own, k and r reach only what this starts; with -u, not evtop itself.
    script = (f'{" ".join(AS_NOBODY)} {public}/puppet "children 60" "sleeping-threads 3" "naps 1 600000" '
              '>/dev/null </dev/null & exec "$0" -u 65534')
    with open(tmp_path / "errors", "w") as errors, subprocess.Popen(
            ["unshare", "--pid", "--fork", "--kill-child", "--mount-proc", "setsid", "--ctty", "sh", "-c",
             script, EVTOP], stdin=theirs, stdout=theirs, stderr=errors,
            env={**os.environ, "TERM": "xterm"}) as process:
        def read_for(seconds):
            while select.select([ours], [], [], seconds)[0]:
                os.read(ours, 1 << 16)
                seconds = 0

        def unread():
            return struct.unpack("i", fcntl.ioctl(theirs, termios.FIONREAD, bytes(4)))[0]

        try:
            wait_until(lambda: b"COMMAND" in os.read(ours, 1 << 16))
            pressed = 0
            while pressed < 20000 and process.poll() is None:
                if chance.random() < 0.2:
                    size = [chance.choice([1, 2, 5, 24, 200]), chance.choice([1, 3, 20, 80, 500])]
                    fcntl.ioctl(ours, termios.TIOCSWINSZ, struct.pack("4H", *size, 0, 0))
                click = f"\x1b[<{chance.choice([0, 64, 65])};{chance.randint(1, 90)};{chance.randint(1, 30)}M"
                os.write(ours, b"".join(chance.choices(KEYS, k=19)) + click.encode())
                pressed += 20
                deadline = time.monotonic() + 30
                while read_for(0.002) or (unread() and process.poll() is None):
                    assert time.monotonic() < deadline, "evtop stopped taking keys"
            os.close(ours)
            status = process.wait(30)
        finally:
            process.kill()
            os.close(theirs)
    assert (status, (tmp_path / "errors").read_text(), pressed) == (0, "", 20000)
