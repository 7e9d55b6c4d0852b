"""Mount and network namespaces of a test's own, in which it makes trouble and asks evtop why."""

import contextlib
import os
import signal
import subprocess

from harness import EVTOP, INCIDENT, Program, Workload, parse

QUICK = bool(os.environ.get("INCIDENTS_QUICK"))


class Stage:
    def __init__(self, directory):
        self.directory = directory
        self.stack = contextlib.ExitStack()
        holder = self.own(Workload(prefix=["unshare", "--net", "--mount", "--propagation", "private"]))
        self.prefix = ["nsenter", f"--target={holder.pid}", "--net", "--mount"]
        self.shell("ip link set lo up")

    def own(self, thing):
        return self.stack.enter_context(contextlib.closing(thing))

    def shell(self, script):
        return subprocess.run([*self.prefix, "sh", "-ec", script], check=True, stdout=subprocess.PIPE,
                              text=True).stdout

    def incident(self, *arguments, prefix=()):
        """Starts a mode of tests/workloads/incident.c, and returns its pid."""
        return self.own(Program(*self.prefix, *prefix, INCIDENT, *arguments)).pid

    def start(self, *command, **options):
        """Starts any command, which is killed with its children when the test ends."""
        process = subprocess.Popen([*self.prefix, *map(str, command)], stdin=subprocess.DEVNULL,
                                   start_new_session=True, **options)
        self.stack.callback(process.communicate)
        self.stack.callback(kill_group, process)
        return process

    def why(self, *arguments, prefix=(), program=EVTOP):
        """Each finding as (rule, subject, culprit, culprit's pid)."""
        result = subprocess.run([*self.prefix, *prefix, program, "--why", "-j", *map(str, arguments)],
                                stdin=subprocess.DEVNULL, capture_output=True, text=True)
        self.rows = parse(result.stdout)
        assert result.returncode == (3 if self.rows else 0), result.stderr
        print(result.stdout, result.stderr)
        return sorted((row["rule"], row["subject"], row["culprit"], row["culprit_pid"])
                      for row in self.rows if not self.is_of_the_host(row))

    def is_of_the_host(self, row):
        """A build machine may really have a full disk or a crowded hypervisor."""
        return row["rule"] == "steal" or (
            row["rule"].startswith("fs_") and not row["subject"].startswith(str(self.directory)))

    def close(self):
        self.stack.close()


def kill_group(process):
    with contextlib.suppress(ProcessLookupError):
        os.killpg(process.pid, signal.SIGKILL)
