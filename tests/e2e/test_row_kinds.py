"""Cores, packages and nodes, which are totals of CPUs; and the lists of kinds."""

import os
import re
import subprocess

import pytest

from harness import CPUS, FIXTURES, TOP, parse, rows, run, total, write_tree
from recording_file import needs_libzstd

# Two packages of two cores, whose second threads are CPUs 4 to 7. The second package has two nodes.
MEMBERS = {"core": [[0, 4], [1, 5], [2, 6], [3, 7]], "package": [[0, 1, 4, 5], [2, 3, 6, 7]],
           "node": [[0, 1, 4, 5], [2, 6], [3, 7]]}
each_kind = pytest.mark.parametrize("kind", MEMBERS)


def machine(root, step, online=range(8)):
    """In each step CPU n is busy for 2 ** n ticks out of 200."""
    files = {"proc/stat": "cpu  1 0 0 1 0 0 0 0 0 0\n" + "".join(
        f"cpu{cpu} {1 + step * 2 ** cpu} 0 0 {1 + step * (200 - 2 ** cpu)} 0 0 0 0 0 0\n" for cpu in online)}
    for kind, name in ("core", "thread_siblings_list"), ("package", "physical_package_id"):
        for number, cpus in enumerate(MEMBERS[kind]):
            files |= {f"sys/devices/system/cpu/cpu{cpu}/topology/{name}":
                      f"{cpus[0]},{cpus[1]}\n" if kind == "core" else f"{number}\n" for cpu in cpus}
    for number, cpus in enumerate(MEMBERS["node"]):
        files[f"sys/devices/system/node/node{number}/cpulist"] = ",".join(map(str, cpus)) + "\n"
    return write_tree(root / str(step), files | {"sys/devices/system/node/node9/cpulist": "\n"})


def busy_ticks(found, kind):
    return {number: round(100 * total(found, "user_time", **{kind: number}))
            for number in {row[kind] for row in found}}


def expected_ticks(kind, among=range(8)):
    return {number: sum(2 ** cpu for cpu in cpus if cpu in among)
            for number, cpus in enumerate(MEMBERS[kind]) if set(cpus) & set(among)}


@each_kind
def test_a_log_totals_the_cpus(across, tmp_path, kind):
    (found,) = across([machine(tmp_path, step) for step in (0, 1)], "--rows", kind, "-e", "user_time,cpu_pct")
    assert busy_ticks(found, kind) == expected_ticks(kind)
    assert {row[kind]: row["cpu_pct"] for row in found if row["user_time"]} == \
        pytest.approx({number: ticks / 2 for number, ticks in expected_ticks(kind).items()})


@each_kind
def test_only_the_chosen_cpus_are_totalled(across, tmp_path, kind):
    (found,) = across([machine(tmp_path, step) for step in (0, 1)],
                      "--rows", kind, "-e", "user_time", "-C", "0-1")
    assert busy_ticks(found, kind) == expected_ticks(kind, [0, 1])


def test_a_node_goes_and_comes_with_its_cpus(across, tmp_path):
    few = [0, 1, 2, 4, 5, 6]
    trees = [machine(tmp_path, step, few if step == 1 else range(8)) for step in range(4)]
    gone, _, back = across(trees, "--rows", "node", "-e", "user_time")
    assert [row["node"] for row in gone if row["time"] == gone[-1]["time"]] == [0, 1]
    assert busy_ticks(back, "node") == expected_ticks("node")


@each_kind
def test_the_screen_has_them_in_order(terminal, tmp_path, kind):
    screen = terminal("--root", machine(tmp_path, 0), "--rows", kind, "-e", "cpu_count", size=(100, 30))
    expected = [(str(number), str(len(cpus))) for number, cpus in enumerate(MEMBERS[kind])]
    screen.expect(lambda text: kind.upper() in text and
                  re.findall(r"^ +(\d) +(\d)\b", text, re.M) == expected)


@needs_libzstd
@each_kind
def test_a_replay_totals_what_was_recorded_for_each_cpu(across, tmp_path, kind):
    file = tmp_path / "cpus.rec"
    across([machine(tmp_path, step) for step in (0, 1)], "--record", file, "-A", "-e", "user_time")
    found = parse(run("--replay", file, "-j", "--rows", kind, "-e", "user_time").stdout)
    assert busy_ticks(found, kind) == expected_ticks(kind)


@needs_libzstd
def test_a_recording_without_the_topology_says_so():
    result = run("--replay", FIXTURES / "recordings/version-1.rec", "-j", "--rows", "core", "-e", "cpu_pct",
                 status=1)
    assert not result.stdout and "not recorded" in result.stderr


def test_a_kernel_without_nodes_says_so(tmp_path):
    root = write_tree(tmp_path, {"proc/stat": "cpu  1 0 0 1\ncpu0 1 0 0 1\n"})
    result = run("-j", "-n", 1, "-d", 0.01, "--root", root, "--rows", "node", "-e", "user_time", status=1)
    assert not result.stdout and "CONFIG_NUMA" in result.stderr


def test_this_machine_is_as_lscpu_has_it():
    lines = subprocess.run(["lscpu", "-p=cpu,core,socket,node"], capture_output=True, text=True).stdout
    expected = [[int(word) if word else None for word in line.split(",")]
                for line in lines.splitlines() if not line.startswith("#")]
    assert len(expected) >= len(CPUS)
    assert [[row["cpu"], row["core"], row["package"], row["numa_node"]]
            for row in rows("-A", "-e", "core,package,numa_node")] == expected


@each_kind
def test_a_users_metric_may_have_the_name_of_a_kind(tmp_path, kind):
    write_tree(tmp_path, {"config/evtop/evtop.conf": f"[metric {kind}]\nexpr = 7\n"})
    assert rows("-a", "-M", kind)[0][kind] == 7
    found = rows("--root", machine(tmp_path, 0), "--rows", kind, "-e", "cpu_count")
    assert [row["cpu_count"] for row in found] == [len(cpus) for cpus in MEMBERS[kind]]


def test_the_help_and_the_manual_have_every_kind():
    kinds = set(re.findall(r'^ROW_KIND\(\w+, "(\w+)"', (TOP / "src/model/row_kinds.def").read_text(), re.M))
    kinds.remove("machine")
    assert set(re.split(", | or ", re.search(r"--rows KIND +(.*)", run("--help").stdout)[1])) == kinds
    manual = (TOP / "man/evtop.1").read_text().split(r'.BI \-\-rows " kind"')[1].split(".TP")[0]
    assert kinds <= set(manual.split())


def test_rows_that_the_overview_lacks_get_a_pane_of_their_own():
    assert "add -p PID" in run("-b", "-n", 1, "--rows", "stack", status=2).stderr
    assert "touched_rate" in run("--format", "csv", "-n", 1, "-d", 0.01, "--rows", "stack",
                                 "-p", os.getpid()).stdout
