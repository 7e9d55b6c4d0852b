"""evtop at work, as a log whose every row is checked or as a screen on a bare terminal."""

import contextlib
import fcntl
import json
import os
import pty
import select
import signal
import struct
import subprocess
import tempfile
import termios
import threading
import time
from pathlib import Path

from checker import Checker, check_ending, check_screen
from harness import PATIENCE, TOP, state_of, wait_until
from terminal import Terminal

PLAIN, ASAN, TSAN = (TOP / "build" / name for name in ("evtop", "sanitize/evtop", "threads/evtop"))
PANES = ["overview", "memory", "network", "runqueue", "counters", "disks", "tcp", "interrupts", "descriptors",
         "cgroups"]
ALL_PANES = ["-P", ",".join(PANES)]
ENTER_SCREEN, LEAVE_SCREEN = b"\x1b[?1049h", b"\x1b[?1049l"


class Running:
    """Its output is read on a thread, for as long as `flowing` is set."""

    def __init__(self, command, **streams):
        self.error_file = tempfile.TemporaryFile("w+")
        self.process = subprocess.Popen(list(map(str, command)), **{"stderr": self.error_file, **streams})
        self.flowing = threading.Event()
        self.flowing.set()
        self.failure = None
        self.reader = threading.Thread(target=self._read_or_fail, daemon=True)
        self.reader.start()

    def _read_or_fail(self):
        try:
            self.read()
        except Exception as failure:
            self.failure = failure

    @property
    def pid(self):
        """evtop's own: nsenter forks to enter a pid namespace."""
        children = Path(f"/proc/{self.process.pid}/task/{self.process.pid}/children").read_text().split()
        return int(children[0]) if children else self.process.pid

    @property
    def errors(self):
        return os.pread(self.error_file.fileno(), 1 << 20, 0).decode()

    def check_alive(self):
        if self.failure:
            raise self.failure
        assert self.process.poll() is None, self.errors

    def wait_until(self, condition, what):
        return wait_until(lambda: self.check_alive() or condition(), what)

    @contextlib.contextmanager
    def stopped(self):
        pid = self.pid
        os.kill(pid, signal.SIGSTOP)
        # nsenter stops with its child, and passes SIGCONT on.
        wait_until(lambda: state_of(pid) == state_of(self.process.pid) == "T", "the stop")
        yield
        self.process.send_signal(signal.SIGCONT)

    def wait(self, allowed=(0,), patience=PATIENCE):
        status = self.process.wait(patience)
        self.flowing.set()
        self.reader.join(PATIENCE)
        if self.failure:
            raise self.failure
        check_ending(status, self.errors, allowed)
        return status

    def end(self):
        self.check_alive()
        os.kill(self.pid, signal.SIGTERM)
        self.wait()

    def close(self):
        if self.process.poll() is None:
            os.kill(self.pid, signal.SIGKILL)
            self.process.kill()
            self.process.wait()
        self.flowing.set()
        self.reader.join(PATIENCE)
        self.error_file.close()


class CheckedLog(Running):
    def __init__(self, *arguments, program=ASAN, prefix=(), period=0.05, keep=True):
        self.checker = Checker(period, time.time())
        self.rows = []
        self.keep = keep
        super().__init__([*prefix, program, "-j", "-d", period, *arguments],
                         stdin=subprocess.DEVNULL, stdout=subprocess.PIPE)

    def read(self):
        with self.process.stdout as lines:
            for line in lines:
                row = json.loads(line)
                self.checker.take(row)
                if self.keep:
                    self.rows.append(row)
                self.flowing.wait()
        self.checker.finish(time.time())

    def advance(self, intervals):
        """Waits for so many more. It takes as long as it must, while they keep coming."""
        goal = self.checker.intervals + intervals
        while (now := self.checker.intervals) < goal:
            self.wait_until(lambda: self.checker.intervals > now, "another interval")

    def catch_up(self):
        """Waits for an interval that was sampled after this call."""
        now = time.time()
        while self.checker.previous_time <= now:
            self.advance(1)

    def known(self, field, **keys):
        return [row[field] for row in self.rows
                if row.get(field) is not None and all(row.get(key) == keys[key] for key in keys)]


class Console(Running):
    """Unlike tmux, it can stop reading, and shows what state the terminal is left in."""

    def __init__(self, *arguments, program=ASAN, prefix=(), errors_too=False):
        self.ours, self.theirs = pty.openpty()
        fcntl.ioctl(self.ours, termios.TIOCSWINSZ, struct.pack("4H", 40, 140, 0, 0))
        self.modes = termios.tcgetattr(self.theirs)
        self.output = b""
        streams = ["stdin", "stdout"] + ["stderr"] * errors_too
        super().__init__(["setsid", "--ctty", *prefix, program, *arguments],
                         **dict.fromkeys(streams, self.theirs))

    def read(self):
        while True:
            ended = self.process.poll() is not None
            if select.select([self.ours], [], [], 0.05)[0]:
                self.output = self.output[-(1 << 16):] + os.read(self.ours, 1 << 16)
            elif ended:
                return
            self.flowing.wait()

    def press(self, keys):
        os.write(self.ours, keys)

    def expect(self, text):
        self.wait_until(lambda: text in self.output, text)

    def redraw(self, text):
        """Only changes are sent, so a text is sure to come whole only after Ctrl-L."""
        self.output = b""
        self.press(b"\x0c")
        self.expect(text)

    def has_its_modes_back(self):
        return termios.tcgetattr(self.theirs) == self.modes

    def close(self):
        super().close()
        os.close(self.ours)
        os.close(self.theirs)


class Screen(Terminal):
    """In tmux, where its cells can be read."""

    def __init__(self, errors, *arguments, program=ASAN, prefix=(), size=(170, 50)):
        self.errors = errors
        super().__init__(*arguments, program=program, size=size, rules=True,
                         prefix=["sh", "-c", 'exec "$@" 2>"$0"', str(errors), *prefix])

    def expect(self, condition):
        try:
            return super().expect(condition)
        except AssertionError as failure:
            raise AssertionError(self.errors.read_text()) from failure

    def watch(self, title):
        """Lets a pane change a few times, and checks it while paused, lest it be half drawn."""
        seen = set()
        self.expect(lambda text: title in text and (seen.add(text) or len(seen) > 2))
        self.press("Z")
        check_screen(self.expect("PAUSED"))
        self.press("Z")
        self.expect(lambda text: "PAUSED" not in text)

    def visit(self, key, text, meanwhile=lambda: None):
        """Opens a view of the first process, waits for a text there, and comes back."""
        self.press("Down", key)
        self.expect(text)
        meanwhile()
        self.press("Escape")
        self.expect("[overview]")

    def visit_profiles(self):
        """Of a puppet whose threads spin, sleep, and come and go."""
        for key, text in ("p", "start_thread"), ("b", "pause"), ("A", "slows its busiest thread"):
            self.visit(key, text)

    def quit(self):
        self.press("q")
        check_ending(self.exit_status(), self.errors.read_text())
