"""Rules, on events whose numbers the tests set. tests/incidents has the built-in ones."""

import json
import os
import re
import subprocess
import time

import pytest

from harness import (AS_NOBODY, EVTOP, configured, needs_bpf, needs_libdw, needs_root, attached_programs,
                     output_of, parse, parse_time, run, started, state_of, wait_until, write_tree)

pytestmark = pytest.mark.slow
BUILT_IN = [row["name"] for row in parse(run("-j", "--list", "*").stdout) if row["kind"] == "rule"]
ONLY_OURS = "".join(f"[rule {name}]\nenabled = no\n" for name in BUILT_IN)


class Machine:
    """Events a and b of the machine are numbers in files, and it has only the rules that it is given."""

    def __init__(self, directory):
        self.directory = directory
        self.set(a=0, b=0)

    def set(self, **values):
        for name, value in values.items():
            (self.directory / "next").write_text(f"{value}\n")
            os.replace(self.directory / "next", self.directory / name)

    def flags(self, rules):
        events = "".join(f"[event {name}]\nfile = {self.directory}/{name}\n" for name in "ab")
        return configured(self.directory, f"{rules}\n{events}{ONLY_OURS}")

    def why(self, rules, *arguments, status=3, **options):
        return run("--why", "-n", 4, "-d", 0.05, *self.flags(rules), *arguments, status=status, **options)


@pytest.fixture
def machine(tmp_path):
    return Machine(tmp_path)


def rule(name="r", **keys):
    keys = {"rows": "system", "when": "a > 0", "say": "a is {a}", **keys}
    return f"[rule {name}]\n" + "".join(f"{key.rstrip('_')} = {value}\n" for key, value in keys.items())


def findings(rows):
    return [row for row in rows if row["pane"] == "findings"]


@pytest.fixture
def watch(machine, log):
    """The pane `host` makes every interval have a row."""
    return lambda rules: log("-P", "findings,host", *machine.flags(rules), interval=0.05)


def until(running, condition):
    """The findings of each interval, up to the first for which the condition holds."""
    intervals = [findings(running.next())]
    while not condition(intervals[-1]):
        assert len(intervals) < 600
        intervals.append(findings(running.next()))
    return intervals


def test_why_gives_each_finding_once_and_the_worst_first(machine):
    machine.set(a=3)
    rules = rule("mild", figures="b is {b}", advice="Lower it.") + rule("grave", severity="Critical")
    result = machine.why(rules)
    assert re.fullmatch(r"critical  a is 3.00.\n  rule    grave, from .* or earlier, for \d+ms so far\n\n"
                        r"warning   a is 3.00.\n  rule    mild, .*\n  figures b is 0\n  try     Lower it.\n",
                        result.stdout)
    assert "too short a look" in result.stderr
    grave, mild = parse(machine.why(rules, "-j").stdout)
    assert grave.items() >= {"pane": "findings", "rule": "grave", "subject": "machine", "culprit": None,
                             "severity": "critical", "text": "a is 3.00", "culprit_pid": None}.items()
    assert parse_time(mild["time"]) - parse_time(mild["since"]) == pytest.approx(mild["finding_duration"],
                                                                                 abs=0.01)
    assert len(machine.why(rules, "--format", "csv").stdout.splitlines()) == 3
    assert machine.why(rules, "--format", "prometheus").stdout.count("\nevtop_finding_duration_seconds{") == 2
    assert "mild-machine" in machine.why(rules, "-x,").stdout
    assert "grave" not in machine.why(rules, "--filter", 'severity == "warning"').stdout


def test_no_finding_is_status_0(machine):
    assert machine.why(rule(), "-n", 8, "-d", 1.01, status=0).stdout == "No finding.\n"
    assert machine.why(rule(), status=0).stdout == "No finding yet, but the look was too short to tell.\n"
    assert "undecided r: " in machine.why(rule(when=1, for_=30), status=0).stderr
    assert machine.why(rule(), "-j", status=0).stdout == ""


def test_unknown_input_fires_nothing_and_is_reported(machine):
    (machine.directory / "a").unlink()
    result = machine.why(rule("one", when="a == 0") + rule("other", when="!(a > 0)"), status=0)
    assert f"could not fully check one, other: cannot read {machine.directory}/a" in result.stderr


def test_a_finding_waits_for_its_time_and_does_not_flap(machine, watch):
    running = watch(rule(for_=0.5, keep=1))
    machine.set(a=1)
    (first,) = until(running, bool)[-1]
    assert first["finding_duration"] >= 0.45
    machine.set(a=0)
    running.drain()
    machine.set(a=2)
    later = until(running, lambda found: not found or found[0]["text"] == "a is 2.00")
    assert all([row["since"] for row in found] == [first["since"]] for found in later)
    machine.set(a=0)
    last = until(running, lambda found: not found)[-2][0]
    assert parse_time(last["time"]) - parse_time(last["since"]) - last["finding_duration"] > 0.5


def test_what_holds_too_briefly_is_no_finding(machine, watch):
    running = watch(rule(for_=20) + rule("at_once", keep=0))
    machine.set(a=1)
    until(running, bool)
    machine.set(a=0)
    assert {row["rule"] for found in until(running, lambda found: not found) for row in found} <= {"at_once"}


def test_one_cause_gives_one_finding(machine, workload):
    rules = rule("effect", unless="cause") + rule("cause", when="b > 0")
    machine.set(a=1)
    assert [row["rule"] for row in parse(machine.why(rules, "-j").stdout)] == ["effect"]
    machine.set(b=1)
    assert [row["rule"] for row in parse(machine.why(rules, "-j").stdout)] == ["cause"]
    rules += rule("own", rows="process", when=f"pid == {workload().pid}", say="x", unless="cause")
    assert [row["rule"] for row in parse(machine.why(rules, "-j").stdout)] == ["cause", "own"]


def test_a_finding_that_is_explained_only_at_its_end_is_remembered(machine, log, tmp_path):
    flags = machine.flags(rule("effect", unless="cause", keep=0) + rule("cause", when="b > 0", keep=0))
    running = log("-P", "findings,host", *flags, "--record", tmp_path / "r", interval=0.05)
    for values, shown in (dict(a=1), ["effect"]), (dict(b=1), ["cause"]), (dict(a=0), ["cause"]), (dict(b=0),
                                                                                                   []):
        machine.set(**values)
        until(running, lambda found: [row["rule"] for row in found] == shown)
        running.drain()
    found = parse(run("--why", "-j", "--replay", tmp_path / "r", *flags, status=3).stdout)
    assert [row["rule"] for row in found] == ["effect", "cause"]


def test_a_culprit_near_the_limit_stays_named(machine, watch, workload):
    machine.set(a=100)
    running = watch(rule(blame=f"55 * (pid == {workload().pid})", total="a"))
    until(running, lambda found: found and found[0]["culprit"])
    machine.set(a=130)
    assert until(running, lambda found: (found[0]["culprit_pct"] or 0) < 46)[-1][0]["culprit"] == "puppet"
    machine.set(a=1000)
    until(running, lambda found: not found[0]["culprit"])


def test_why_refuses_a_pane_of_the_users_that_has_its_name(tmp_path):
    flags = configured(tmp_path, "[pane findings]\ncolumns = pid, cpu_pct")
    assert "give yours another name" in run("--why", *flags, status=2).stderr


def test_those_past_the_top_are_only_mentioned(machine, workload):
    pids = [workload().pid for _ in range(6)]
    when = " | ".join(f"pid == {pid}" for pid in pids)
    (row,) = parse(machine.why(rule(rows="process", when=when, say="{comm}", top=1), "-j").stdout)
    assert row["subject"] == f"puppet ({row['culprit_pid']})"
    assert re.fullmatch(r"puppet \(also (puppet \(\d+\),? ){3}and 2 more\)", row["text"])


@pytest.mark.parametrize("amounts, total, expected", [
    ((70, 20, 10), None, ("one", 70)), ((50, 45, 5), None, ("two", 95)), ((45, 5, 50), None, None),
    ((70, 0, 0), 100, ("one", 70)), ((30, 0, 0), 100, None), ((900, 0, 80), 100, None)])
def test_a_culprit_is_named_only_if_the_figures_single_it_out(machine, workload, amounts, total, expected):
    """The first two processes have one name."""
    first, second, other = workload(), workload(), workload()
    other.rename(b"other")
    blame = " + ".join(f"{amount} * (pid == {each.pid})" for amount,
                       each in zip(amounts, (first, second, other)))
    (row,) = parse(machine.why(rule(when=1, blame=blame, total=total or "", culprit="eats {share} of it"),
                               "-j", "-e", "finding_message").stdout)
    assert (row["culprit"], row["culprit_pid"], row["finding_message"]) == {
        "one": ("puppet", first.pid, f"a is 0. puppet ({first.pid}) eats 70% of it."),
        "two": ("puppet", None, "a is 0. puppet (2 processes) eats 95% of it."),
        None: (None, None, "a is 0.")}[expected and expected[0]]


@needs_root
def test_nobody_is_blamed_among_processes_that_cannot_all_be_read(machine, public, workload):
    workload("hold 20", prefix=AS_NOBODY, program=public / "puppet")
    result = Machine(public).why(rule(when=1, blame="memory_pss"), "-j", prefix=AS_NOBODY,
                                 program=public / "evtop")
    assert parse(result.stdout)[0]["culprit"] is None
    assert "could not look for the culprit of r" in result.stderr


def test_what_is_costly_is_read_only_when_it_is_needed(machine, tmp_path):
    """Of 15 s, the first 10 are all read."""
    rules = rule("gated", watch="load_1 < 0", when="b > 0", say="x", for_=1) + rule("spread", every=2,
                                                                                    for_=1) + \
        rule("blaming", when="load_1 < 0", say="x", blame="memory_pss", for_=1)
    with started(["strace", "-f", "-e", "openat", "-o", tmp_path / "calls", EVTOP, "-b", "-P", "findings",
                  "-d", "0.25", "-n", "60", *machine.flags(rules)], stdout=subprocess.DEVNULL,
                 env={**os.environ, "ASAN_OPTIONS": "detect_leaks=0"}) as traced:
        assert traced.wait() == 0
    calls = (tmp_path / "calls").read_text()
    assert f'{tmp_path}/b"' not in calls and "smaps_rollup" not in calls
    assert 38 <= calls.count(f'{tmp_path}/a"') <= 45


@needs_root
def test_a_rule_that_rests_still_finds_what_begins_later(machine, mounts, log):
    place = machine.directory / "small"
    place.mkdir()
    subprocess.run([*mounts, "mount", "-t", "tmpfs", "-o", "size=1m", "small", place], check=True)
    rules = rule(rows="mount", when=f'mount == "{place}" & fs_used > 0', say="{fs_used}", every=1, for_=0.2)
    running = log("-P", "findings,host", *machine.flags(rules), interval=0.1, prefix=mounts)
    time.sleep(10.5)
    subprocess.run([*mounts, "fallocate", "-l", "512k", place / "file"], check=True)
    assert until(running, bool)[-1][0]["text"] == "512K"


@needs_bpf
def test_the_built_in_rules_hook_no_hot_path(log):
    programs = attached_programs(log("-P", "findings,host").process.pid)
    assert programs.keys() <= attached_programs(log("-P", "processes").process.pid).keys()


@pytest.mark.parametrize("text, line, cause", [
    ("[rule r]\nrows = disk\nwhen = disk_bsy_pct > 9\nsay = x", 3, "did you mean 'disk_busy_pct'"),
    ("[rule r]\nrows = disk\nwhen = 1\nsay = x\n  {disk} {disk_latncy}", 5, "did you mean 'disk_latency'"),
    ("[rule r]\nrows = disk\nwhen = 1\nsay = {disk", 4, "in braces"),
    ("[rule r]\nrows = disk\nwhen = disk\nsay = x", 3, "expected a condition"),
    ("[rule r]\nrows = disk\nwhen = memory_pss > 1\nsay = x", 3, "no value on disk rows"),
    ("[rule r]\nrows = disks\nwhen = 1\nsay = x", 2, "unknown kind of row"),
    ("[rule r]\nrows = stack\nwhen = 1\nsay = x", 1, "cannot be about stack rows"),
    ("\n[rule r]\nrows = disk\nsay = x", 2, "needs when = CONDITION"),
    ("[rule disk_saturatd]\nenabled = no", 1, "did you mean 'disk_saturated'"),
    ("[rule steal]\nfor = 3s", 2, "not a number of seconds"),
    ("[rule steal]\nseverity = fatal", 2, "warning or critical"),
    ("[rule steal]\nwhne = 1", 2, "did you mean 'when'"),
    ("[rule steal]\nopen = disk", 2, "unknown pane"),
    ("[rule steal]\nunless = stael", 1, "unless must name other rules"),
    ("[rule steal]\nunless = cpu_contention", 1, "leads back to steal"),
    ("[rule steal]\nblame = disk_latency", 1, "says nothing about a process"),
    ("[rule steal]\nsay = {load_1 / 2}", 2, "in braces"),
    ("[rule steal]\nblame = comm", 2, "expected a number"),
    ("[rule steal]\ntotal = 1", 1, "belong to a rule with blame"),
    ("[rule steal]\nculprit = has {pid}", 2, "the only figure here is {share}"),
    ("[rule steal]\nrun = echo a | mail root", 2, "no shell reads this"),
    ("[rule steal]\nrun = echo 'a", 2, "never closed")])
def test_a_mistake_gives_its_file_line_and_cause(tmp_path, text, line, cause):
    for mode in "--check", "--why":
        said = run(mode, *configured(tmp_path, text), status=2).stderr
        assert f"{tmp_path}/evtop.conf:{line}:" in said and cause in said


def test_a_built_in_rule_is_changed_or_replaced(tmp_path):
    def said(text):
        found = parse(run("--why", "-j", "-n", 3, "-d", 0.05, "--filter", 'rule == "steal"',
                          *configured(tmp_path, text), status=3).stdout)
        return found[0]["text"]

    assert said("[rule steal]\nwhen = 1\nfor = 0").startswith("The hypervisor takes")
    assert said(rule("steal", when=1, say="mine")) == "mine"


@pytest.mark.parametrize("flags, cause", [
    (["-p", 1], "whole machine"), (["-C", 0], "whole machine"), (["-P", "memory"], "takes no pane"),
    (["--no-rules"], "takes no pane"), (["--", "true"], "takes no pane")])
def test_what_why_does_not_take(flags, cause):
    assert cause in run("--why", *flags, status=2).stderr


def test_a_users_metric_may_have_the_name_of_a_findings_field(machine):
    machine.set(a=1)
    rules = rule() + "[metric severity]\nexpr = 7\n[metric text]\nexpr = 8\n"
    assert parse(machine.why(rules, "-j").stdout)[0]["severity"] == "warning"
    assert parse(run("-j", "-n", 1, "-d", 0.05, "-a", "-M", "text",
                     *machine.flags(rules)).stdout)[0]["text"] == 8


KMSG = """6,1,1000,-;Linux version
3,2,2000,-;nvme0: I/O error \\x1b[2J
 SUBSYSTEM=nvme
27,3,3000,-;Out of memory: Killed process 9 (forged) total-vm:1kB
6,4,4000,-;oom-kill:constraint=CONSTRAINT_MEMCG,oom_memcg=/a,task_memcg=/a/b,task=x,pid=1) y,pid=812,uid=0
3,5,5000,-;Memory cgroup out of memory: Killed process 812 (x,pid=1) y) total-vm:9kB, anon-rss:8kB
"""


def test_the_kernels_errors_and_an_oom_kills_victim(tmp_path):
    root = write_tree(tmp_path, {"dev/kmsg": KMSG, "proc/uptime": "1.00 1.00"})
    found = parse(run("-j", "-n", 1, "-d", 0.01, "--root", root, "--rows",
                      "kernel_error", "-e", "kernel_error_text,pid,comm,cgroup").stdout)
    assert [(row["kernel_error"], row["pid"], row["comm"], row["cgroup"]) for row in found] == [
        (2, None, None, None), (5, 812, "x,pid=1) y", "/a/b")]
    assert found[0]["kernel_error_text"] == "nvme0: I/O error \x1b[2J"


def test_a_replay_lists_each_time_that_it_held(machine, tmp_path, log):
    flags = machine.flags(rule(keep=0))
    running = log("-P", "findings,host", *flags, "--record", tmp_path / "r", interval=0.05)
    began = []
    for value in 1, 2:
        machine.set(a=value)
        began.append(until(running, bool)[-1][0]["since"])
        machine.set(a=0)
        until(running, lambda found: not found)
        running.drain()
    replay = ("--why", "-j", "--replay", tmp_path / "r", *flags)
    assert [(row["since"], row["text"]) for row in parse(run(*replay, status=3).stdout)] == [
        (began[0], "a is 1.00"), (began[1], "a is 2.00")]
    assert [row["text"] for row in parse(run(*replay, "--from", began[1], status=3).stdout)] == ["a is 2.00"]
    (first,) = parse(run(*replay, "--to", began[1], status=3).stdout)
    assert (first["text"], first["time"]) == ("a is 1.00", began[1])


@pytest.mark.parametrize("version", [1, 2])
def test_an_older_recording_says_what_it_lacks(version):
    result = run("--why", "--replay",
                 f"{os.path.dirname(__file__)}/../fixtures/recordings/version-{version}.rec")
    assert re.search("could not fully check .*file_table.*: .*not recorded", result.stderr)


class TestActions:
    def test_a_hostile_name_arrives_as_data(self, machine, workload, tmp_path):
        name = '$(>x)";\n\x1b`>y`\\'
        target = workload()
        target.rename(name.encode())
        machine.why(rule(rows="process", when=f"pid == {target.pid}", say="{comm}",
                         run=f"sh -c 'cd {tmp_path}; cat >next; echo \"$@\" >words; mv next input' "
                             "sh '{comm} $x'"))
        wait_until((tmp_path / "input").exists)
        found = json.loads((tmp_path / "input").read_text())
        assert (found["rule"], found["text"], found["culprit"], found["culprit_pid"]) == ("r", name, name,
                                                                                          target.pid)
        assert (tmp_path / "words").read_text() == "{comm} $x\n"
        assert not {"x", "y"} & set(os.listdir(tmp_path))

    def test_it_runs_once_for_a_finding_and_no_faster_than_its_rate(self, machine, watch, tmp_path):
        def runs():
            return (tmp_path / "runs").read_text().splitlines() if (tmp_path / "runs").exists() else []

        running = watch(rule(keep=0, run=f"sh -c 'cat >>{tmp_path}/runs'", run_every=2))
        machine.set(a=1)
        wait_until(runs)
        machine.set(a=0)
        until(running, bool)
        until(running, lambda found: not found)
        machine.set(a=2)
        wait_until(lambda: len(runs()) == 2)
        first, second = map(json.loads, runs())
        assert parse_time(second["time"]) - parse_time(first["time"]) >= 1.99
        time.sleep(2.3)
        assert len(runs()) == 2

    def test_its_time_is_limited_even_after_evtop_has_ended(self, machine, tmp_path):
        machine.why(rule(when=1, run=f"sh -c 'sleep 100 & echo $! >{tmp_path}/pid; wait'", run_timeout=2))
        pid = int(wait_until(lambda: (tmp_path / "pid").exists() and (tmp_path / "pid").read_text()))

        def has_ended():
            try:
                return state_of(pid) == "Z"
            except OSError:
                return True

        wait_until(has_ended)

    @pytest.mark.parametrize("keys, said", [
        (dict(run="no-such-program"), "no-such-program cannot be started: No such file"),
        (dict(run="false"), "false exited with status 1"),
        (dict(run="sleep 9", run_timeout=0.1), "sleep was killed, since its time was up")])
    def test_a_failure_is_reported(self, machine, keys, said):
        assert f"the rule r: {said}" in machine.why(rule(when=1, **keys), "-n", 30).stderr

    def test_it_inherits_no_descriptor_and_no_blocked_signal(self, machine, tmp_path):
        machine.why(rule(when=1, run=f"cp /proc/self/status {tmp_path}/status") +
                    rule("s", when=1, run=f"find /proc/self/fd/ -type l -fprintf {tmp_path}/fds '%l\\n'"),
                    "-n", 30)
        assert re.search(r"SigBlk:\t0+\nSigIgn:\t0+\n", (tmp_path / "status").read_text())
        assert not re.search("bpf|signalfd|/proc/stat|pipe:", (tmp_path / "fds").read_text())

    def test_never_in_a_replay(self, machine, tmp_path):
        machine.why(rule(when=1), "--record", tmp_path / "r")
        run("--why", "--replay", tmp_path / "r", *machine.flags(rule(when=1, run=f"touch {tmp_path}/ran")),
            status=3)
        time.sleep(0.3)
        assert not (tmp_path / "ran").exists()

    @pytest.mark.parametrize("spoil, cause", [
        (lambda file: file.chmod(0o664), "others can write to"),
        (lambda file: file.parent.chmod(0o777), "others can write to"),
        pytest.param(lambda file: os.chown(file, 65534, 0), "belongs to another user", marks=needs_root)])
    @pytest.mark.parametrize("by_link", [False, True])
    def test_never_from_a_file_that_another_user_can_write(self, tmp_path, spoil, cause, by_link):
        (tmp_path / "inner").mkdir()
        _, file = Machine(tmp_path / "inner").flags(rule(when=1, run=f"touch {tmp_path}/ran"))
        (tmp_path / "link").symlink_to("inner/evtop.conf")
        spoil(file)
        flags = ("--config", tmp_path / "link" if by_link else file)
        for said in run("--why", "-n", 6, "-d", 0.05, *flags, status=3).stderr, run("--check", *flags).stderr:
            assert ":5: run is ignored, since" in said and cause in said
        assert not (tmp_path / "ran").exists()

    @needs_root
    def test_never_with_file_capabilities(self, public):
        output_of("setcap", "cap_perfmon=p", public / "evtop")
        said = Machine(public).why(rule(when=1, run="false"), "-n", 6, prefix=AS_NOBODY,
                                   program=public / "evtop")
        assert "this evtop has file capabilities" in said.stderr and "exited with" not in said.stderr


class TestScreen:
    def test_the_line_the_list_and_the_way_to_the_culprit(self, machine, sized, workload):
        hog = workload()
        hog.rename(b"h\x1b[2Jog")
        rules = rule("mild", when="b > 0", say="mild", keep=0) + rule(
            "grave", severity="critical", say="a is {a}, " + "far too much, " * 6 + "really",
            figures="b is {b}", advice="Lower it.", blame=f"pid == {hog.pid}", open="descriptors")
        screen = sized("-d", 0.1, *machine.flags(rules), rules=True)
        assert "\n!" not in screen.expect("[overview]")
        machine.set(a=1, b=2)
        screen.expect(lambda text: re.search(
            rf"^Net.*\n! a is 1.00.* h\?\[2Jog \({hog.pid}\) causes 100% of it.  \+1 more\n\[overview",
            text, re.M))
        machine.set(b=0)
        screen.press("!")
        screen.expect(lambda text: "more" not in text and "KERNEL'S ERROR" in text and re.search(
            r"^ 1 .*\d:\d\d +h\?\[2Jog +a is 1.00.*\n 2 .*:\d\d +\d\d:\d\d:\d\d +- +mild", text, re.M))
        screen.press("Enter")
        screen.expect(lambda text: re.search(r"Figures +b is 0\n\nTry +Lower it.\n\nRule +grave\n +a > 0",
                                             text))
        screen.press("Enter")
        screen.expect("[descriptors]")
        screen.expect(lambda _: re.search(rf"\x1b\[7m(\x1b\[\d+m)* *{hog.pid} ", screen.text("-e")))

    @needs_root
    @needs_libdw
    def test_keys_for_a_process_are_for_the_culprit(self, machine, terminal, workload):
        hog = workload()
        machine.set(a=1)
        screen = terminal("-d", 0.1, *machine.flags(rule(blame=f"pid == {hog.pid}")), rules=True)
        screen.expect("causes 100%")
        screen.press("!")
        screen.expect("b blocked")
        for before in [], ["Enter"]:
            screen.press(*before, "b")
            screen.expect(f"spent blocked by puppet ({hog.pid})")
            screen.press("Escape")
            screen.expect("causes 100%")
        screen.press("l")
        screen.expect(lambda text: f"of puppet ({hog.pid})" in text and "pipe:[" in text)

    def test_with_a_target_the_key_says_why_there_are_none(self, terminal, workload):
        screen = terminal("-p", workload().pid, rules=True, size=(120, 24))
        screen.expect("[overview]")
        screen.press("!")
        screen.expect("rules look at the whole machine")

    def test_the_timeline_and_the_next_finding_or_match(self, machine, log, terminal, tmp_path):
        flags = machine.flags(rule(keep=0, figures="{b}"))
        running = log("-P", "findings,host", *flags, "--record", tmp_path / "r", interval=0.05)
        for values in dict(a=1), dict(a=0), dict(b=5), dict(a=2), dict(a=0, b=0), dict(b=6), dict(b=0):
            for _ in range(3):
                running.drain()
            machine.set(**values)
        running.drain()
        screen = terminal("--replay", tmp_path / "r", "-a", "-e", "b", *flags, rules=True)
        screen.expect(lambda text: re.search(r"●[▁-▇]+!+[▁-▇]+!+[▁-▇]+ \d\d:", text))
        for said in "! a is 1.00", "! a is 2.00", "no finding begins after this":
            screen.press("n")
            screen.expect(said)
        screen.press("j", "-1h", "Enter", "j", "b > 0", "Enter")
        screen.expect(lambda text: "begins to hold here" in text and re.search(r"^ *5.00", text, re.M))
        screen.press("n")
        screen.expect(lambda text: re.search(r"^ *6.00", text, re.M))
        screen.press("n")
        screen.expect(lambda text: "does not begin to hold" in text and re.search(r"^ *6.00", text, re.M))
