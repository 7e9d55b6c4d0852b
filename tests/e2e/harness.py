"""Runs evtop, and processes whose behaviour is known."""

import contextlib
import json
import os
import queue
import signal
import subprocess
import threading
import time
from datetime import datetime
from pathlib import Path

import pytest

TOP = Path(__file__).resolve().parents[2]
EVTOP = os.environ.get("EVTOP", str(TOP / "build/evtop"))
PUPPET = str(TOP / "build/tests/workloads/puppet")
FIXTURES = TOP / "tests/fixtures"
PAGE = os.sysconf("SC_PAGESIZE")
MIB = 1 << 20
CPUS = sorted(os.sched_getaffinity(0))
PARANOID = int(Path("/proc/sys/kernel/perf_event_paranoid").read_text())
AS_NOBODY = ["setpriv", "--reuid=65534", "--regid=65534", "--clear-groups"]
PATIENCE = 30

needs_root = pytest.mark.skipif(os.geteuid() != 0, reason="needs root")


def run(*arguments, status=0, prefix=(), program=EVTOP, env=None):
    result = subprocess.run(
        [*prefix, program, *map(str, arguments)], stdin=subprocess.DEVNULL, capture_output=True,
        timeout=120, env={**os.environ, **(env or {})}, encoding="utf-8")
    assert result.returncode == status, result.stderr
    return result


def parse(text):
    return [json.loads(line) for line in text.splitlines()]


def rows(*arguments, **options):
    """The rows of one short interval."""
    return parse(run("-j", "-n", 1, "-d", 0.1, *arguments, **options).stdout)


def one_row(*arguments, **options):
    (row,) = rows(*arguments, **options)
    return row


def total(found, field, **keys):
    return sum(row[field] for row in found if all(row.get(k) == v for k, v in keys.items()))


def wait_until(condition, what="the condition"):
    deadline = time.monotonic() + PATIENCE
    while not (result := condition()):
        assert time.monotonic() < deadline, f"timed out waiting for {what}"
        time.sleep(0.01)
    return result


def state_of(pid):
    return Path(f"/proc/{pid}/stat").read_bytes().rpartition(b") ")[2][:1].decode()


def has_pmu():
    return parse(run("-j", "--list", "ref-cycles").stdout)[0]["available"]


def write_tree(root, files):
    for name, text in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(text)
    return root


class Puppet:
    """tests/workloads/puppet.c lists the commands."""

    def __init__(self, *commands, prefix=(), program=PUPPET):
        self.process = subprocess.Popen(
            [*prefix, program], stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)
        self.pid = self.process.pid
        self.do("naps 0", *commands)

    def do(self, *commands):
        for command in commands:
            print(command, file=self.process.stdin, flush=True)
            assert self.process.stdout.readline() == "ok\n"

    def rename(self, name):
        self.do("name " + name.hex())

    def tids(self):
        return sorted(map(int, os.listdir(f"/proc/{self.pid}/task")))

    def children(self):
        return [int(pid) for pid in
                Path(f"/proc/{self.pid}/task/{self.pid}/children").read_text().split()]

    def stop(self):
        self.process.send_signal(signal.SIGSTOP)
        wait_until(lambda: all(state_of(tid) == "T" for tid in self.tids()))

    def close(self):
        self.process.kill()
        self.process.communicate()


class Log:
    """A running `evtop -j`, read one interval at a time."""

    def __init__(self, *arguments, prefix=(), program=EVTOP, interval=0.1):
        self.process = subprocess.Popen(
            [*prefix, program, "-j", "-d", str(interval), *map(str, arguments)],
            stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, text=True)
        self.intervals = queue.Queue()
        self.reader = threading.Thread(target=self._read)
        self.reader.start()
        self.next()

    def _read(self):
        interval = []
        for line in self.process.stdout:
            row = json.loads(line)
            if interval and row["time"] != interval[0]["time"]:
                self.intervals.put(interval)
                interval = []
            interval.append(row)

    def next(self):
        return self.intervals.get(timeout=PATIENCE)

    def drain(self):
        """Every row up to an interval that began after this call."""
        now = time.time()
        found, later = [], 0
        while later < 2:
            interval = self.next()
            found += interval
            later += parse_time(interval[0]["time"]) > now
        return found

    def during(self, action):
        """The rows of all the intervals that the action overlaps."""
        self.drain()
        action()
        return self.drain()

    @contextlib.contextmanager
    def frozen(self):
        """Stops evtop between two samples."""
        pid = self.process.pid
        while True:
            self.process.send_signal(signal.SIGSTOP)
            wait_until(lambda: state_of(pid) == "T")
            if Path(f"/proc/{pid}/syscall").read_text().split()[2] == "0x1":  # ppoll of one
                break
            self.process.send_signal(signal.SIGCONT)
            time.sleep(0.01)
        yield
        self.process.send_signal(signal.SIGCONT)

    def close(self):
        self.process.send_signal(signal.SIGCONT)
        self.process.terminate()
        status = self.process.wait(PATIENCE)
        self.reader.join()
        self.process.stdout.close()
        assert status == 0


def parse_time(text):
    return datetime.strptime(text, "%Y-%m-%dT%H:%M:%S.%f%z").timestamp()
