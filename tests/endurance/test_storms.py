"""Processes, threads, pids, interfaces and mounts come and go, under the sanitizers."""

import collections
import re
import shutil
import tempfile
from pathlib import Path

import pytest

from harness import (AS_NOBODY, BUILT_WITH_LIBDW, PATIENCE, attached_programs, needs_bpf, needs_root,
                     wait_until)
from running import ALL_PANES, ASAN, PANES, PLAIN, TSAN, CheckedLog, Console, Screen
from terminal import table
from churn import FRAME, MAX_FRAMES
from container import LONG, LONG_PAUSE_US, STORM, Container

ROUNDS = 10 if LONG else 1
each_sanitizer = pytest.mark.parametrize("program", [ASAN, TSAN], ids=["asan", "tsan"])
needs_libdw = pytest.mark.skipif(not BUILT_WITH_LIBDW, reason="needs a build with libdw")


def has_reused_pid(log):
    """These roles never exec, so two under one pid are two processes."""
    roles = collections.defaultdict(set)
    for row in log.rows:
        if row.get("comm") in ("s:sleeper", "s:worker", "s:stopped", "s:threads", "s:talker") and row["pid"]:
            roles[row["pid"]].add(row["comm"])
    return any(len(names) > 1 for names in roles.values())


def bytes_sent_on_pairs(log):
    return [row["net_tx_rate"] * row["interval"] for row in log.rows
            if row.get("interface", "").startswith("v") and row["net_tx_rate"] is not None]


@each_sanitizer
def test_logs(container, own, program):
    container.holder.do("burn 600")
    logs = processes, threads = [
        own(CheckedLog(*container.flags, *ALL_PANES, *flags, program=program, prefix=container.prefix))
        for flags in ([], ["-H", "-c"])]
    for log in logs:
        log.advance(1)
    for seed in range(ROUNDS):
        with container.storm(seed), container.churn(seed):
            for log in logs:
                log.advance(30)
            processes.wait_until(lambda: has_reused_pid(processes) and bytes_sent_on_pairs(processes),
                                 "a reused pid and a new interface")
    for log in logs:
        log.end()
        assert {row["pane"] for row in log.rows} == set(PANES)
        assert max(bytes_sent_on_pairs(log)) <= MAX_FRAMES * len(FRAME) + 1
        # Init sleeps throughout, however often it is hidden.
        assert set(log.known("cpu_pct", pid=container.init_pid)) == {0}
    assert any(row.get("tid") != row.get("pid") for row in threads.rows)
    assert bool(processes.known("runq_latency_max")) == container.with_bpf


@needs_root
def test_processes_that_end_while_their_descriptors_are_read(own):
    container = own(Container(with_bpf=False))
    with container.storm(1, pause_us=100):
        log = own(CheckedLog("--no-bpf", "--rows", "process", "-e", "task_connections,task_fds,task_fd_limit",
                             program=PLAIN, prefix=container.prefix, period=0.01))
        log.advance(400)
    log.end()
    assert "does not report" not in log.errors


@each_sanitizer
def test_the_screen(container, own, program, tmp_path):
    screen = own(Screen(tmp_path / "errors", *container.flags, "-d", 0.05, program=program,
                        prefix=container.prefix))
    screen.expect("[overview]")
    for seed in range(ROUNDS):
        with container.storm(seed), container.churn(seed):
            screen.expect(lambda text: any(row.get("COMMAND", "")[:2] == "s:" for row in table(text, "PID")))
            for keys in ["c"], ["H"], ["c", "H", "t"]:
                screen.press(*keys)
                for pane in PANES:
                    screen.watch(f"[{pane}]")
                    screen.press("End", "Home", "Tab")
            screen.press("t", "Down", "Enter")
            screen.expect(lambda text: "[overview]" not in text)
            screen.press("Escape")
            screen.expect("[overview]")
    screen.quit()


@needs_root
@needs_libdw
@each_sanitizer
@pytest.mark.parametrize("pane, pattern", [("allocations", ";work$"), ("profile", ";work"),
                                           ("blocked", "nanosleep")])
def test_call_paths_of_a_commands_storm(own, program, pane, pattern):
    container = own(Container(with_bpf=False))
    log = own(CheckedLog("-P", pane, "--output", "/dev/stdout", "--", "sh", "-c",
                         f"sleep {2 * ROUNDS} | {STORM} 1 3000", program=program, prefix=container.prefix))
    log.wait(patience=PATIENCE + 2 * ROUNDS)
    assert any(re.search(pattern, stack) for stack in log.known("stack"))


@needs_root
@needs_libdw
@each_sanitizer
def test_call_paths_on_the_screen_start_and_stop(own, workload, program, tmp_path):
    worker = workload("churning-threads 1")
    screen = own(Screen(tmp_path / "errors", "-d", 0.05, "-p", worker.pid, program=program, prefix=[]))
    screen.expect(lambda text: table(text, "PID"))
    for _ in range(2 * ROUNDS):
        screen.visit("a", "touch_pages")
    screen.visit("a", "touch_pages", meanwhile=worker.close)
    screen.quit()


@needs_bpf
@needs_libdw
@each_sanitizer
def test_profiles_and_findings_on_the_screen_start_and_stop(own, workload, program, tmp_path):
    worker = workload("churning-threads 1", "spinning-threads 1", "sleeping-threads 2")
    screen = own(Screen(tmp_path / "errors", "-d", 0.05, "--filter", f"pid == {worker.pid}", program=program))
    screen.expect(lambda text: table(text, "PID"))
    for _ in range(ROUNDS):
        screen.visit_profiles()
        screen.visit("l", "pipe")
        screen.visit("!", "[why]")
    screen.visit("b", "pause", meanwhile=worker.close)
    screen.quit()


@needs_bpf
@each_sanitizer
def test_the_hook_follows_a_storm_among_sleepers(own, workload, program, tmp_path):
    container = own(Container(with_bpf=True))
    workload("sleeping-threads 3000")
    screen = own(Screen(tmp_path / "errors", "-d", 0.05, program=program, prefix=container.prefix))
    screen.expect("[overview]")
    for seed in range(ROUNDS):
        wait_until(lambda: "evtop_runs" in attached_programs(screen.pid), "the hook")
        with container.storm(seed, LONG_PAUSE_US):
            for _ in "processes", "threads":
                screen.expect(lambda text: " s:" in text)
                screen.watch("[overview]")
                screen.press("H")
    screen.quit()


@needs_root
def test_hidepid_comes_and_goes(own):
    container = own(Container(with_bpf=False))
    container.holder.do("burn 600")
    with tempfile.TemporaryDirectory() as public:
        Path(public).chmod(0o755)
        options = {"program": shutil.copy(ASAN, public), "prefix": [*container.prefix, *AS_NOBODY]}
        log = own(CheckedLog(*ALL_PANES, **options))
        screen = own(Console("-d", 0.05, "-H", **options))
        log.advance(1)
        screen.expect(b"[overview]")
    with container.storm(1):
        for setting in ["invisible", "off", "noaccess", "off", "invisible"] * ROUNDS:
            container.run("mount", "--no-mtab", "-o", f"remount,hidepid={setting}", "/proc")
            screen.press(b"\t")
            log.advance(4)
        log.catch_up()
    log.end()
    screen.end()
    assert set(log.known("cpu_pct", pid=1)) == {0}
    assert set(log.known("user", time=log.rows[-1]["time"])) == {"nobody"}
    assert "hidepid" in log.errors
