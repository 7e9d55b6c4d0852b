"""evtop's screen, in a tmux server of its own."""

import os
import shlex
import signal
import subprocess
import tempfile
import time

from harness import EVTOP, PATIENCE, wait_until


class Terminal:
    def __init__(self, *arguments, size=(80, 24), prefix=(), program=EVTOP, rules=False):
        """Without `rules`, the state of this machine cannot add a line to the screen."""
        arguments = arguments if rules or not str(program).endswith("evtop") else ("--no-rules", *arguments)
        self.directory = tempfile.TemporaryDirectory()
        command = shlex.join([*prefix, str(program), *map(str, arguments)])
        self.tmux("new-session", "-d", "-x", size[0], "-y", size[1], f"exec {command}", ";",
                  "set", "remain-on-exit", "on", ";", "set", "status", "off", ";",
                  "set", "escape-time", "0")
        self.pid, self.server = map(int, self.tmux("display", "-p", "#{pane_pid} #{pid}").split())

    def tmux(self, *arguments):
        return subprocess.run(
            ["tmux", "-u", "-f", "/dev/null", "-S", f"{self.directory.name}/socket",
             *map(str, arguments)], check=True, capture_output=True, encoding="utf-8",
            timeout=PATIENCE).stdout

    def press(self, *keys):
        self.tmux("send-keys", *keys)

    def click(self, x, y, button=0):
        """Counts from 0. The wheel's buttons are 64 and 65."""
        self.press("-l", f"\x1b[<{button};{x + 1};{y + 1}M\x1b[<{button};{x + 1};{y + 1}m")

    def resize(self, width, height):
        self.tmux("resize-window", "-x", width, "-y", height)

    def text(self, *flags):
        return self.tmux("capture-pane", "-p", *flags)

    def expect(self, condition):
        """Waits for a text to appear, or for a function of the screen to hold."""
        def holds(text):
            try:
                return condition(text) if callable(condition) else condition in text
            except LookupError:  # a screen that is half drawn can lack a row or a cell
                return False

        deadline = time.monotonic() + PATIENCE
        while True:
            # The first match can be on a screen that is half drawn.
            if holds(text := self.text()) and holds(text := self.text()):
                return text
            assert time.monotonic() < deadline, f"expected {condition} in:\n{text.rstrip()}"
            time.sleep(0.02)

    def exit_status(self):
        def report():
            # tmux can miss a SIGCHLD as a pane closes.
            os.kill(self.server, signal.SIGCHLD)
            return self.tmux("display", "-p", "#{pane_dead_status}").strip()
        return int(wait_until(report, "evtop's exit"))

    def close(self):
        self.tmux("kill-server")
        self.directory.cleanup()


def lines_of(text):
    """A screen's lines, numbered alike in a container and outside one."""
    return [line for line in text.splitlines() if not line.startswith("In a container")]


def table(text, first_title):
    """The rows under a line of titles, each as a dict. Its last column must be a name."""
    lines = [line.replace("▼", " ").replace("▲", " ").replace("*", " ").split()
             for line in text.splitlines()]
    starts = [i for i, words in enumerate(lines) if words[:1] == [first_title]]
    if not starts:
        return []
    titles = lines[starts[-1]]
    return [dict(zip(titles, words)) for words in lines[starts[-1] + 1:]
            if words and words[0].isdigit()]
