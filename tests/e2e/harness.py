"""Runs evtop, and processes whose behaviour is known."""

import contextlib
import json
import os
import queue
import re
import signal
import subprocess
import sys
import threading
import time
from datetime import datetime
from pathlib import Path

import pytest

TOP = Path(__file__).resolve().parents[2]
EVTOP = os.environ.get("EVTOP", str(TOP / "build/evtop"))
WORKLOAD = str(TOP / "build/tests/workloads/puppet")
PATHS = str(TOP / "build/tests/workloads/paths")
SLOW = str(TOP / "build/tests/workloads/slow")
LEAKY = str(TOP / "build/tests/workloads/leaky")
INCIDENT = str(TOP / "build/tests/workloads/incident")
FIXTURES = TOP / "tests/fixtures"
PAGE = os.sysconf("SC_PAGESIZE")
MIB = 1 << 20
CPUS = sorted(os.sched_getaffinity(0))
PARANOID = int(Path("/proc/sys/kernel/perf_event_paranoid").read_text())
AS_NOBODY = ["setpriv", "--reuid=65534", "--regid=65534", "--clear-groups"]
UNPREEMPTED = ["chrt", "--fifo", "1"]
PATIENCE = 30


def built_with(library, *needing_it):
    """The program itself is asked, since an installed one has no build beside it."""
    said = subprocess.run([EVTOP, *needing_it], stdin=subprocess.DEVNULL, capture_output=True, text=True)
    return f"built without {library}" not in said.stdout + said.stderr


BUILT_WITH_BPF = built_with("BPF", "--list", "sock_rx_bytes")
BUILT_WITH_LIBDW = built_with("libdw", "-P", "allocations", "--", "true")
BUILT_WITH_LIBZSTD = built_with("libzstd", "-b", "--replay", "/dev/null")

needs_root = pytest.mark.skipif(os.geteuid() != 0, reason="needs root")
needs_preload = pytest.mark.skipif("sanitize" in EVTOP, reason="ASan must be the first library loaded")
needs_libdw = pytest.mark.skipif(
    not BUILT_WITH_LIBDW or (os.geteuid() != 0 and PARANOID > 2),
    reason="needs a build with libdw, and the right to sample")
needs_bpf = pytest.mark.skipif(
    os.geteuid() != 0 or os.stat("/proc/self/ns/pid").st_ino != 0xEFFFFFFC
    or not os.path.exists("/sys/kernel/btf/vmlinux") or not BUILT_WITH_BPF,
    reason="needs a build with BPF, a kernel with BTF, and root in the first pid namespace")

# What the task scan gives, whether by BPF or by /proc.
SCANNED = ["state", "nice", "priority", "last_cpu", "user_time", "system_time", "task_total_time",
           "task_faults_minor", "task_faults_major", "task_runtime", "task_wait", "task_timeslices",
           "task_switches_voluntary", "task_switches_forced", "io_read_bytes", "io_write_bytes"]
SCANNED_OF_PROCESSES = ["ppid", "uid", "user", "threads", "zombies", "cgroup", "memory_size",
                        "memory_resident", "memory_shared", "memory_text", "memory_data"]
# Given to every run. The fixture each_scan changes them.
COMMON_FLAGS = []


def run(*arguments, status=0, prefix=(), program=EVTOP, env=None):
    result = subprocess.run(
        [*prefix, program, *COMMON_FLAGS, *map(str, arguments)], stdin=subprocess.DEVNULL,
        capture_output=True, timeout=120, env={**os.environ, **(env or {})}, encoding="utf-8")
    assert result.returncode == status, result.stderr
    return result


@contextlib.contextmanager
def started(*command, **options):
    """Unlike Popen's own `with`, it does not wait for ever once the test has failed."""
    with subprocess.Popen(*command, **options) as process:
        try:
            yield process
        except BaseException:
            process.kill()
            raise


def output_of(*command):
    return subprocess.run(list(map(str, command)), check=True, capture_output=True, text=True).stdout


def configured(directory, text):
    """The flags that load this configuration."""
    (directory / "evtop.conf").write_text(text)
    return "--config", directory / "evtop.conf"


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


def weight(found, field, pattern=""):
    """The sum over the call paths that match a regular expression."""
    return sum(row[field] for row in found if re.search(pattern, row.get("stack", "\0")) and field in row)


def wait_until(condition, what="the condition"):
    deadline = time.monotonic() + PATIENCE
    while not (result := condition()):
        assert time.monotonic() < deadline, f"timed out waiting for {what}"
        time.sleep(0.01)
    return result


def wait_for_sampling(pid):
    """The sampler's threads start once its events are open."""
    wait_until(lambda: len(os.listdir(f"/proc/{pid}/task")) >= 4, "sampling to begin")


def state_of(pid):
    return Path(f"/proc/{pid}/stat").read_bytes().rpartition(b") ")[2][:1].decode()


def has_pmu():
    return parse(run("-j", "--list", "ref-cycles").stdout)[0]["available"]


def describe_program(number):
    return subprocess.run(["bpftool", "-j", "prog", "show", "id", number], capture_output=True)


def program_exists(number):
    return describe_program(number).returncode == 0


def attached_programs(pid):
    """The ids of the BPF programs that a process holds links to, by name."""
    found = {}
    for info in Path(f"/proc/{pid}/fdinfo").iterdir():
        with contextlib.suppress(FileNotFoundError, KeyError):
            for number in re.findall(r"link_id:.*prog_id:\t(\d+)", info.read_text(), re.S):
                found[json.loads(describe_program(number).stdout)["name"]] = number
    return found


def preload(directory, source):
    """Compiles a library, and gives the word with which env has it loaded."""
    library = directory / "preloaded.so"
    subprocess.run(["gcc", "-shared", "-fPIC", "-xc", "-", "-o", library], input=source, text=True,
                   check=True)
    return f"LD_PRELOAD={library}"


def write_tree(root, files):
    for name, text in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(text)
    return root


class Workload:
    """A process named "puppet" that runs the commands listed in tests/workloads/puppet.c."""

    def __init__(self, *commands, prefix=(), program=WORKLOAD):
        self.process = subprocess.Popen(
            [*prefix, program], stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)
        self.pid = self.process.pid
        self.do("naps 0", *commands)

    def start(self, command):
        print(command, file=self.process.stdin, flush=True)

    def finish(self):
        assert self.process.stdout.readline() == "ok\n"

    def do(self, *commands):
        for command in commands:
            self.start(command)
            self.finish()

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

    def resume(self):
        self.process.send_signal(signal.SIGCONT)

    def close(self):
        if self.process.returncode is None:
            self.process.kill()
            self.process.communicate()


class Program:
    """A command that prints "ready", and then perhaps a line for each that it reads."""

    def __init__(self, *command, **options):
        self.process = subprocess.Popen(list(map(str, command)), stdin=subprocess.PIPE,
                                        stdout=subprocess.PIPE, text=True, **options)
        self.pid = self.process.pid
        assert self.read() == ["ready"]

    def read(self):
        return self.process.stdout.readline().split()

    def ask(self):
        print(file=self.process.stdin, flush=True)
        return self.read()

    def round(self):
        """Has tests/workloads/leaky.c do its work once, and returns the seconds that this took."""
        said = self.ask()
        assert said[:1] == ["done"], f"it ended with {self.process.wait()}"
        return float(said[1])

    def thread(self, name):
        (tid,) = [int(task.name) for task in Path(f"/proc/{self.pid}/task").iterdir()
                  if (task / "comm").read_text() == name + "\n"]
        return tid

    def wait_for_sleep(self):
        """Until all of its threads but the first are asleep."""
        wait_until(lambda: all(state_of(tid) == "S" for tid in os.listdir(f"/proc/{self.pid}/task")
                               if int(tid) != self.pid))

    def close(self):
        self.process.kill()
        self.process.communicate()


class Script:
    """Python code that runs up to its first input(), and on to the next at each step."""

    def __init__(self, code, *arguments, prefix=()):
        self.process = subprocess.Popen(
            [*prefix, sys.executable, "-c", code, *map(str, arguments)], stdin=subprocess.PIPE,
            stdout=subprocess.PIPE, text=True)
        self.pid = self.process.pid
        self.said = self._read()

    def _read(self):
        """The prompt, which must end in a newline."""
        line = self.process.stdout.readline()
        assert line, "the script ended"
        return line.strip()

    def step(self):
        print(file=self.process.stdin, flush=True)
        return self._read()

    def close(self):
        self.process.kill()
        self.process.communicate()


class Log:
    """A running `evtop -j`, read one interval at a time."""

    def __init__(self, *arguments, prefix=(), program=EVTOP, interval=0.1):
        self.process = subprocess.Popen(
            [*prefix, program, *COMMON_FLAGS, "-j", "-d", str(interval), *map(str, arguments)],
            stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, text=True)
        self.intervals = queue.Queue()
        self.reader = threading.Thread(target=self._read, daemon=True)
        self.reader.start()
        self.expected_status = 0
        assert self.next(), "evtop ended"

    def _read(self):
        interval = []
        for line in self.process.stdout:
            row = json.loads(line)
            if interval and row["time"] != interval[0]["time"]:
                self.intervals.put(interval)
                interval = []
            interval.append(row)
        self.intervals.put(interval)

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

    def rest(self):
        """Every row until evtop ends by itself."""
        self.reader.join(PATIENCE)
        return [row for interval in self.intervals.queue for row in interval]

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

    def kill(self):
        self.process.kill()
        self.expected_status = -signal.SIGKILL

    def close(self):
        self.process.send_signal(signal.SIGCONT)
        self.process.terminate()
        status = self.process.wait(PATIENCE)
        self.reader.join()
        self.process.stdout.close()
        assert status == self.expected_status


def parse_time(text):
    return datetime.strptime(text, "%Y-%m-%dT%H:%M:%S.%f%z").timestamp()
