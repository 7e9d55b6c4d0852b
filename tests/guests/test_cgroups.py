import os

import pytest

from guest import assert_unharmed, boot_amd64

MIB = 1 << 20
# Debian's 6.12 has no memory controller for version 1.
GUESTS = ["6.12-amd64 2", "6.1-amd64 1"]
GUESTS += [] if os.environ.get("GUESTS_QUICK") else ["6.1-amd64 2", "6.1-amd64 hybrid"]


@pytest.fixture(scope="module", params=GUESTS)
def guest(request):
    return request.param.split()


@pytest.fixture(scope="module")
def layout(guest):
    return guest[1]


@pytest.fixture(scope="module")
def reports(guest, tmp_path_factory):
    return boot_amd64(guest[0], tmp_path_factory.mktemp("guest"), "cgroups.sh", f"layout={guest[1]}")


def by_cgroup(result):
    """Each cgroup's last values, of all panes."""
    found = {}
    for row in result.rows:
        found.setdefault(row["cgroup"], {}).update(row)
    return found


@pytest.mark.parametrize("spinner, setter", [("/limited", "/limited"), ("/parent/child", "/parent")])
def test_a_spinner_shows_the_limit_that_holds_it_back(reports, spinner, setter):
    found = by_cgroup(reports["spinner-" + spinner[1:]])
    for row in found[spinner], found[setter]:
        assert (row["cgroup_cpu_limit"], row["cgroup_cpu_limit_by"]) == (0.2, setter)
        assert row["cpu_pct"] == pytest.approx(20, abs=2)
        assert row["cgroup_cpu_pct"] == pytest.approx(100, abs=10)
        assert row["throttled_pct"] > 90 and row["cgroup_throttled_by"] == setter
    for path in "/neighbour", "/parent/idle":
        assert (found[path]["throttled_pct"], found[path]["cgroup_throttled_by"]) == (0, None)
    assert found["/neighbour"]["cgroup_cpu_limit"] is None


def test_a_neighbour_shows_no_pressure(reports, layout):
    result = reports["spinner-limited"]
    found = by_cgroup(result)
    if layout == "1":
        assert {row["cpu_pressure_pct"] for row in found.values()} == {None}
        assert "version 1 of cgroups has no such figure" in result.stderr
        return
    assert found["/limited"]["cpu_pressure_pct"] == pytest.approx(80, abs=5)
    assert found["/neighbour"]["cpu_pressure_pct"] < 5
    assert (found["/neighbour"]["memory_pressure_pct"], found["/neighbour"]["io_pressure_pct"]) == (0, 0)


def test_limits_on_memory_and_pids_come_from_the_parent(reports):
    child = by_cgroup(reports["spinner-parent/child"])["/parent/child"]
    assert (child["cgroup_memory_limit"], child["cgroup_memory_limit_by"]) == (32 * MIB, "/parent")
    assert (child["cgroup_pids"], child["cgroup_pids_limit"]) == (1, 50)


def test_an_oom_kill_is_counted_after_its_victim_is_gone(reports):
    after = by_cgroup(reports["after-oom"])
    for path, kills in ("/parent/child", 1), ("/parent", 1), ("/parent/idle", 0), ("/neighbour", 0):
        assert reports["oom"].total("cgroup_oom_kills", cgroup=path) == kills
        assert after[path]["cgroup_total_oom_kills"] == kills
    assert after["/parent"]["cgroup_pids"] == 0


def test_io_is_the_writers(reports, layout):
    result = reports["io"]
    for path in "/writer/job", "/writer":
        assert result.total("cgroup_io_write_bytes", cgroup=path) == 3 * MIB
        assert result.total("cgroup_io_read_bytes", cgroup=path) == MIB
    assert set(result.values("cgroup_io_write_bytes", cgroup="/neighbour")) == {0 if layout == "2" else None}


def test_a_cgroup_that_is_made_again_starts_afresh(reports):
    result = reports["come-and-go"]
    # Starting the process takes some time too.
    assert 2 * 200e6 < result.total("cgroup_cpu_time", cgroup="/again") < 2 * 300e6
    assert min(result.values("cgroup_cpu_time", cgroup="/again")) == 0


def test_a_process_counts_for_the_ancestor_of_a_cgroup_that_no_sample_saw(reports):
    result = reports["come-and-go"]
    assert not result.values("cgroup", cgroup="/writer/brief")
    assert result.total("processes_ended", cgroup="/writer") == 1
    assert result.total("task_faults_minor", cgroup="/writer") == pytest.approx(3100, abs=100)


def test_other_events_add_up_by_cgroup(reports):
    result = reports["combined"]
    for path in "/parent/child", "/parent":
        assert result.values("memory_pss", cgroup=path)[-1] == pytest.approx(8.5 * MIB, abs=MIB / 2)
        assert result.total("sock_tx_bytes", cgroup=path) == 2 * MIB
        assert result.total("processes_ended", cgroup=path) == 10
        assert result.total("page-faults", cgroup=path) >= 8 * MIB / 4096
        assert result.total("syscalls", cgroup=path) > 4321
        assert max(filter(None, result.values("runq_latency_max", cgroup=path))) > 0
    for field in "memory_pss", "sock_tx_bytes", "processes_ended", "page-faults", "syscalls":
        assert result.total(field, cgroup="/parent/idle") == 0


def test_the_released_rows_stay_without_the_processes_that_no_sample_saw(reports):
    assert set(reports["flat"].values("processes_ended", cgroup="/parent/child")) == {0}


def test_chosen_cgroups_bring_their_descendants_once(reports):
    assert {(row["comm"], row["cgroup"]) for row in reports["chosen"].rows} == \
        {("puppet", "/parent/child"), ("receiver", "/parent/child")}
    (total,) = reports["chosen-total"].rows
    assert (total["processes"], total["cgroup_pids"]) == (3, 3)


def test_a_process_stays_in_its_cgroup_when_its_first_thread_ends(reports):
    assert reports["leaderless"].values("cgroup") == ["/limited"]


def test_inside_a_container_its_limits_are_the_measure(reports):
    (row,) = reports["container"].rows
    assert (row["container_cpus"], row["container_memory_total"]) == (0.5, 128 * MIB)
    assert row["container_cpu_pct"] == pytest.approx(100, abs=10)
    assert row["container_throttled_pct"] > 90
    assert 32 * MIB < row["container_memory_used"] < 40 * MIB
    assert reports["no-container"].status == 1 and "in no container" in reports["no-container"].stderr


def test_the_kernel_is_unharmed(reports):
    assert_unharmed(reports)


def test_a_throttled_process_is_behind_its_limit(reports):
    (row,) = reports["culprit"].rows
    assert row["runq_culprit"] == "[cgroup limit]" and row["runq_culprit_pct"] > 50


def test_the_profile_of_a_cgroup(reports):
    assert set(reports["profile"].values("comm")) == {"puppet"}
    assert any(";main;" in stack for stack in reports["profile"].values("stack"))
