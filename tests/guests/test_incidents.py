"""--why must give each incident's finding, and no other. tests/incidents has those that need no guest."""

import json
import os

import pytest

from guest import boot_amd64


@pytest.fixture(scope="module",
                params=["6.12-amd64"] + ([] if os.environ.get("GUESTS_QUICK") else ["6.1-amd64"]))
def reports(request, tmp_path_factory):
    return boot_amd64(request.param, tmp_path_factory.mktemp("guest"), "incidents.sh", with_fast_disk=True)


def findings(result):
    print(result.stdout, result.stderr)
    return sorted((row["rule"], row["subject"], row["culprit"], row["culprit_pid"])
                  for row in map(json.loads, result.stdout.splitlines()))


def pid(reports, cgroup):
    return int(reports[f"pid-{cgroup}"].stdout)


def test_three_cgroups_at_their_limits_and_a_saturated_disk(reports):
    assert findings(reports["limits"]) == [
        ("cgroup_memory_growth", "/leaky", "grow", pid(reports, "leaky")),
        ("cgroup_pids", "/crowded", "threads", pid(reports, "crowded")),
        ("cgroup_throttled", "/throttled", "spin", pid(reports, "throttled")),
        ("disk_saturated", reports["disk"].stdout.strip(), "scribble", pid(reports, "writer"))]
    assert reports["limits"].status == 3


def test_the_machines_files_and_pids(reports):
    assert findings(reports["tables"]) == [("file_table", "machine", "many-files", pid(reports, "opener")),
                                           ("pids", "machine", "threads", pid(reports, "breeder"))]


def test_memory_that_no_process_owns(reports):
    tmpfs = ("tmpfs_memory", "/hoard", None, None)
    slab, *rest = findings(reports["unowned"])
    assert slab[0] == "slab_memory" and slab[1] in ("kmalloc-cg-4k", "msg_msg-4k") and rest == [tmpfs]
    assert findings(reports["unowned-nobody"]) == [("kernel_memory", "machine", None, None), tmpfs]
    assert "could not fully check slab_memory" in reports["unowned-nobody"].stderr


def test_a_cgroup_that_thrashes_is_one_finding(reports):
    assert findings(reports["squeezed"]) == [
        ("cgroup_memory_pressure", "/squeezed", "thrash", pid(reports, "squeezed"))]


def test_a_machine_that_thrashes_is_one_finding(reports):
    for name, rule in ("thrashing", "memory_pressure"), ("swapping", "swapping"):
        assert findings(reports[name]) == [(rule, "machine", "thrash", pid(reports, "glutton"))]


def test_an_oom_kill_with_its_cgroup_and_victim(reports):
    assert findings(reports["killed"]) == [("oom_kill", "/doomed", "thrash", pid(reports, "doomed"))]
    assert findings(reports["killed-nobody"]) == [("oom_kill_count", "machine", None, None)]
    assert "oom_kill: cannot read the kernel's log" in reports["killed-nobody"].stderr
