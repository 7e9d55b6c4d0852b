"""Runs evtop on a simulated machine, and compares its rows with what the model implies."""

import contextlib
import itertools
import re

import pytest
from pytest import approx

import expected
from harness import TOP, UNPREEMPTED, Log, needs_bpf, parse, run
from model import MODEL_CPUS

RATIO_TOLERANCE = 0.01
# For what is divided by a time that the simulator does not give: the interval, or CPU time.
RATE_TOLERANCE = 0.1
INTERVAL = 0.2
CPUS_PANE = re.search(r"^\[pane counters_cpus\]\n(.+\n)*columns = .*",
                      (TOP / "metrics/builtin-panes.conf").read_text(), re.M)[0]

# The three ways in which evtop counts for processes.
each_way = pytest.mark.parametrize("way", [pytest.param("bpf", marks=needs_bpf), "no-bpf", "pids"])


def flags_for(way, pids):
    return {"bpf": [], "no-bpf": ["--no-bpf"], "pids": ["-p", ",".join(map(str, pids))]}[way]


def configured(machine, definitions=""):
    """Flags for a configuration that also gives the CPUs' table the clock for counting_share."""
    path = machine.directory / "evtop.conf"
    path.write_text(f"{CPUS_PANE}, cpu-clock\n{definitions}\n")
    return ["--config", path]


def as_group(machine, events, definitions=""):
    """Flags for the counters pane with these events in both its tables."""
    return [*configured(machine, f"{definitions}\n[group own]\nevents = {', '.join(events)}"),
            "-P", "counters", "-g", "own"]


class Result:
    """The intervals of a log after the first, in which processes' events may only just be opening."""

    def __init__(self, machine, *arguments, intervals=1, interval=INTERVAL):
        clock = ["-e", "task-clock"] if {"counters", "process"} & set(arguments) else []
        config = [] if "--config" in arguments else configured(machine)
        # A spinner could preempt evtop between its readings of two events of one ratio.
        result = run("-j", "-n", intervals + 1, "-d", interval, *arguments, *clock, *config,
                     prefix=[*UNPREEMPTED, *machine.prefix])
        _, *self.intervals = (list(rows) for _, rows in
                              itertools.groupby(parse(result.stdout), lambda row: row["time"]))
        self.errors = result.stderr
        assert len(self.intervals) == intervals

    def rows(self, **keys):
        """One from each interval."""
        found = [row for rows in self.intervals for row in rows if keys.items() <= row.items()]
        assert len(found) == len(self.intervals), f"rows with {keys}"
        return found

    def row(self, **keys):
        return self.rows(**keys)[-1]

    def reason(self, name):
        """What evtop says of why a column is unknown."""
        said = re.findall(r"^evtop: ([^:]*): (.*)", self.errors, re.M)
        return " ".join(reason for names, reason in said if name in names.split(", "))


def counting_share(row):
    """The simulator counts by perf's clock. Unlike CPU time, that includes what a hypervisor steals.
    A CPU's clock also differs from the interval when the reading had to wait for a stolen CPU."""
    return row["task-clock" if "pid" in row else "cpu-clock"] / 1e9 / row["interval"]


def near(name, value, row):
    if value is None:
        return None
    if name in expected.RATES:
        return approx(value * counting_share(row), rel=RATE_TOLERANCE)
    if name == "ghz":
        value *= counting_share(row) / (row["cpu_pct"] / 100 if "pid" in row else 1)
    return approx(value, rel=RATE_TOLERANCE if name in ("ghz", *expected.BANDWIDTH) else RATIO_TOLERANCE)


def check_row(row, names, values):
    assert {name: row[name] for name in names} == {name: near(name, values.get(name), row) for name in names}


def check_both_tables(result, model, spinners, names):
    """Each CPU, and the process that is busy on it, in every interval."""
    for cpu, pid in zip(MODEL_CPUS, spinners):
        for row in result.rows(cpu=cpu) + result.rows(pid=pid):
            check_row(row, names, expected.on_cpu(model, cpu))


def steady_groups(machine, *arguments):
    """The groups that evtop has open once it has settled."""
    with contextlib.closing(Log(*arguments, prefix=machine.prefix)) as log:
        log.next()
        with log.frozen():
            return machine.open_groups()
