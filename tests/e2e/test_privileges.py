import os
import re
import shutil
import subprocess
from pathlib import Path

import pytest

from harness import (AS_NOBODY, BUILT_WITH_BPF, FIXTURES, PARANOID, TOP, needs_bpf, needs_preload,
                     needs_root, parse, preload, rows, run, total)

pytestmark = needs_root
at_level_2 = pytest.mark.skipif(
    PARANOID != 2, reason="needs perf_event_paranoid 2; scripts/test-guests tries each level")

DAC_READ_SEARCH, SYS_PTRACE, SYS_ADMIN, PERFMON, BPF = (1 << bit for bit in (2, 19, 21, 38, 39))
USEFUL = DAC_READ_SEARCH | SYS_PTRACE | (SYS_ADMIN if PARANOID > 2 else PERFMON)
WITH_BPF = USEFUL | (BPF if PARANOID <= 2 and BUILT_WITH_BPF else 0)


@pytest.fixture
def nobody(public):
    return {"prefix": AS_NOBODY, "program": public / "evtop"}


@pytest.fixture
def capable(nobody, public):
    """A copy that has been given what --doctor says to give it."""
    if "sanitize" in os.environ.get("EVTOP", ""):
        pytest.skip("LeakSanitizer cannot trace a program that has file capabilities")
    command = re.search(r"sudo (setcap .*)", run("--doctor", **nobody).stdout)[1]
    subprocess.run(command, shell=True, check=True)
    return nobody


def capabilities(pid):
    """The permitted and effective sets of each thread."""
    return {tuple(int(re.search(rf"{name}:\t(\w+)", status.read_text())[1], 16)
                  for name in ("CapPrm", "CapEff"))
            for status in Path(f"/proc/{pid}/task").glob("*/status")}


@pytest.mark.parametrize("flags, kept", [([], WITH_BPF), (["--no-bpf"], USEFUL)])
def test_root_keeps_only_what_it_can_use_and_none_in_effect(log, flags, kept):
    running = log("-P", "memory,counters", *flags)
    with running.frozen():
        assert capabilities(running.process.pid) == {(kept, 0)}


@needs_bpf
def test_file_capabilities_serve_evtops_own_programs_and_no_others(capable, public):
    assert rows("-a", "-e", "sock_rx_bytes", **capable)[0]["sock_rx_bytes"] >= 0
    source = shutil.copy(TOP / "bpf/examples/syscalls.bpf.c", public)
    assert "does not lend" in run("--bpf", source, "-n", 1, status=2, **capable).stderr
    config = public / "evtop.conf"
    config.write_text(f"[evtop]\nbpf = {source}\n[metric twice]\nexpr = 2 * syscalls\n")
    assert rows("--config", config, "-a", "-M", "twice,cpu_pct", **capable)[0]["twice"] is None


def test_the_doctors_command_fixes_what_it_says(capable, workload, log):
    target = workload("hold 3")
    running = log("-p", target.pid, "-e", "memory_pss,io_read_bytes,cs", **capable)
    found = running.during(lambda: target.do("naps 20 1"))
    assert found[-1]["memory_pss"] > 3 << 20 and found[-1]["io_read_bytes"] == 0
    assert total(found, "cs") >= 20
    with running.frozen():
        assert capabilities(running.process.pid) == {(WITH_BPF, 0)}
    assert "missing  perf events" not in run("--doctor", **capable).stdout


@pytest.mark.parametrize("flag", ["--config", "--metrics"])
def test_file_capabilities_do_not_extend_to_files(capable, public, flag):
    secret = public / "secret"
    secret.write_text("secret words\n")
    secret.chmod(0o600)
    message = run("--check", flag, secret, status=2, **capable).stderr
    assert "Permission denied" in message and "words" not in message


def test_file_capabilities_do_not_extend_to_another_root(capable, log):
    running = log("--root", "/", "-M", "cpu_pct", **capable)
    assert capabilities(running.process.pid) == {(0, 0)}


def test_a_command_gets_no_capabilities(capable):
    result = run("-e", "cs", "--", "grep", "-E", "^Cap(Inh|Prm|Eff|Amb)", "/proc/self/status",
                 **capable)
    assert [int(line.split()[1], 16) for line in result.stdout.splitlines()] == [0] * 4


def test_file_capabilities_do_not_extend_to_the_log(capable, public):
    subprocess.run(["setcap", "cap_dac_override,cap_sys_ptrace=ep", public / "evtop"], check=True)
    assert "Permission denied" in run("-n", 1, "--output", public / "log", status=1,
                                      **capable).stderr


def test_setuid_is_refused(nobody, public):
    if "sanitize" in os.environ.get("EVTOP", ""):
        pytest.skip("LeakSanitizer cannot trace a setuid program")
    (public / "evtop").chmod(0o4755)
    assert "will not run setuid" in run("-n", 1, status=1, **nobody).stderr


def test_other_users_memory_is_unknown_with_the_reason(nobody, workload):
    target = workload()
    result = run("-j", "-n", 1, "-d", 0.05, "-e", "memory_pss,memory_resident", **nobody)
    (row,) = [row for row in parse(result.stdout) if row["pid"] == target.pid]
    assert row["memory_pss"] is None and row["memory_resident"] > 0
    assert "memory_pss: other users' processes need privilege" in result.stderr
    assert rows("-a", "-e", "memory_pss", **nobody)[0]["partial"] is True
    run("-n", 1, "-p", target.pid, "-e", "memory_pss", status=1, **nobody)


@at_level_2
def test_without_privilege_ones_own_tasks_are_counted_in_user_mode(nobody, public, workload, log):
    own = workload(prefix=AS_NOBODY, program=public / "puppet")
    found = log("-p", own.pid, "-e", "page-faults,cs", **nobody).during(lambda: own.do("fault 900"))
    assert total(found, "page-faults") == pytest.approx(900, abs=10)
    assert {(row["cs"], row["user_only"]) for row in found} == {(None, True)}

    result = run("-j", "-n", 1, "-d", 0.05, "-a", "-e", "page-faults", **nobody)
    assert parse(result.stdout)[0]["partial"] is True
    assert "counted for your own processes in user mode only" in result.stderr
    assert "perf_event_paranoid=0" in run("-n", 1, "-A", "-e", "faults", status=1, **nobody).stderr


def test_every_pane_works_without_privilege(nobody):
    found = rows("-P", "overview,memory,network,runqueue,counters", **nobody)
    assert len({row["pane"] for row in found}) == 5
    assert any(row.get("wait_pct") is not None for row in found)


def test_root_reads_a_tree_in_another_users_directory(tmp_path):
    tree = shutil.copytree(FIXTURES / "kernels/6.1-amd64/t0", tmp_path / "private")
    subprocess.run(f"chown -R nobody {tree} && chmod -R go= {tree}", shell=True, check=True)
    (row,) = rows("--root", tree, "-e", "meminfo_total,memory_rss,task_wait")
    assert None not in row.values()


TELLING_LOOKUP = r"""
#include <linux/capability.h>
#include <stdio.h>
#include <sys/syscall.h>
#include <unistd.h>
int getpwuid_r(uid_t uid, void *entry, char *space, size_t size, void **found)
{
    struct __user_cap_data_struct sets[2];

    syscall(SYS_capget, &(struct __user_cap_header_struct){ _LINUX_CAPABILITY_VERSION_3 }, sets);
    fprintf(stderr, "lookup of %u with %x\n", uid, sets[0].effective);
    *found = NULL;
    return 0;
}
"""


@needs_preload
def test_a_user_is_looked_up_with_no_capability_raised(public, workload):
    """Reading the first process's io raises them. Unlike a file's, ambient ones allow LD_PRELOAD."""
    first, second = workload(), workload("setuid 61236", program=public / "puppet")
    names = "+sys_ptrace,+dac_read_search"
    found = run("-j", "-n", 1, "-d", 0.05, "-p", f"{first.pid},{second.pid}", "-e", "user,io_read_bytes",
                prefix=[*AS_NOBODY, f"--inh-caps={names}", f"--ambient-caps={names}", "env",
                        preload(public, TELLING_LOOKUP)], program=public / "evtop")
    assert [row["io_read_bytes"] for row in parse(found.stdout)] == [0, 0]
    assert "lookup of 61236 with 0\n" in found.stderr
