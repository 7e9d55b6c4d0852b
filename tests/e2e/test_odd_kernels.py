"""Containers, hypervisors and kernels that only imitate Linux: a sound figure, or a reason."""

import re
import shutil
from pathlib import Path

import pytest

from harness import CPUS, EVTOP, FIXTURES, needs_root, one_row, parse, rows, run, write_tree

KIB = 1024
VALID = {"MemTotal": 1000, "MemFree": 400, "MemAvailable": 700, "Buffers": 10, "Cached": 200, "Shmem": 50,
         "SReclaimable": 20, "SwapTotal": 100, "SwapFree": 100, "Dirty": 0}
ARCSTATS = {"proc/spl/kstat/zfs/arcstats": "9 1 0x01 3 144 1 2\nname    type data\nc_min   4    51200\n"
            "c_max   4    900000\nsize    4    256000\ndata_size 4 1\n"}
needs_own_proc = pytest.mark.skipif("sanitize" in EVTOP, reason="LeakSanitizer cannot stop its threads there")


@pytest.fixture
def tree(tmp_path):
    return shutil.copytree(FIXTURES / "kernels/6.1-amd64/t0", tmp_path / "tree")


def meminfo(**changes):
    return {"proc/meminfo": "".join(f"{key}: {kib} kB\n" for key, kib in {**VALID, **changes}.items()
                                    if kib is not None)}


def read(tree, files, *columns):
    result = run("-j", "-n", 1, "-d", 0.02, "--root", write_tree(tree, files), "-a", "-e", "uptime", *columns)
    return parse(result.stdout)[0], result.stderr


@pytest.mark.parametrize("available", [None, 3000, 0], ids=["missing", "above the total", "left at zero"])
def test_available_memory_is_estimated_from_the_rest(tree, available):
    row, said = read(tree, meminfo(MemAvailable=available), "-M", "meminfo_used")
    assert (row["meminfo_used"], row["estimated"]) == ((1000 - 400 - 10 - 150 - 20) * KIB, True)
    assert "no sound MemAvailable" in said


def test_a_machine_that_is_really_full_is_believed(tree):
    row, said = read(tree, meminfo(MemAvailable=0, MemFree=5), "-M", "meminfo_used")
    assert (row["meminfo_used"], "estimated" in row, said) == (1000 * KIB, False, "")


@pytest.mark.parametrize("changes, event, reason", [
    ({"SwapFree": 101}, "meminfo_swap_free", "SwapFree above its SwapTotal"),
    ({"Cached": 2 ** 40}, "meminfo_cached", "Cached above its MemTotal"),
    ({"MemFree": 1001, "MemAvailable": 1001}, "meminfo_available", "MemAvailable above its MemTotal"),
    ({"Dirty": None}, "meminfo_dirty", "has no Dirty")])
def test_an_impossible_or_missing_line_is_unknown(tree, changes, event, reason):
    row, said = read(tree, meminfo(**changes), "-e", event)
    assert row[event] is None and reason in said


def test_what_zfs_can_give_up_is_not_used_memory(tree):
    row, _ = read(tree, {**meminfo(), **ARCSTATS}, "-M", "meminfo_used", "-e", "zfs_arc_size")
    assert (row["meminfo_used"], row["zfs_arc_size"]) == ((300 - 200) * KIB, 250 * KIB)


def test_the_header_of_such_a_machine(tree, terminal):
    write_tree(tree, {**meminfo(MemAvailable=3000, SwapFree=101), **ARCSTATS})
    screen = terminal("--root", tree, "-P", "memory", "-d", 0.1, size=(160, 40))
    text = screen.expect("no sound MemAvailable, so it is estimated from the rest (header: Mem)")
    assert re.search(r"^Mem .* ~22\.0% .* used ~220K of 0\.98M  swap - of 100K .* ZFS cache 250K", text, re.M)
    screen.press("h")
    screen.expect("/proc/meminfo has a SwapFree above its SwapTotal")


def test_files_of_zeros_are_not_an_idle_machine(tree):
    row, said = read(tree, {"proc/stat": "cpu  0 0 0 0 0 0 0 0 0 0\ncpu0 0 0 0 0 0 0 0 0 0 0\nctxt 0\n",
                            "proc/loadavg": "0.00 0.00 0.00 0/0 0\n", "proc/1/task/1/schedstat": "0 0 0\n",
                            "proc/1/schedstat": "0 0 0\n"}, "-e", "cpu_busy_time,stat_switches,load_1")
    assert (row["cpu_busy_time"], row["stat_switches"], row["load_1"]) == (None, None, None)
    assert "fills /proc/stat with zeros" in said and "fills /proc/loadavg with zeros" in said
    assert one_row("--root", tree, "-p", 1, "-e", "task_wait,threads")["task_wait"] is None


@pytest.mark.parametrize("steals, stolen", [
    ([900, 950], 0.5), ([900, 400], None), ([900, 2 ** 60], None), (["", ""], None)],
    ids=["sound", "falls", "leaps", "missing"])
def test_cpu_time_does_not_depend_on_a_valid_steal_time(across, tmp_path, steals, stolen):
    trees = [write_tree(tmp_path / str(step),
                        {"proc/stat": f"cpu0 {step * 25} 0 0 {step * 25} 0 0 0 {steal}\n"})
             for step, steal in enumerate(steals)]
    (found,) = across(trees, "-a", "-M", "cpu_pct", "-e", "cpu_steal_time")
    (row,) = [row for row in found if row["cpu_pct"] is not None]
    assert (row["cpu_pct"], row["cpu_steal_time"]) == (25 if stolen else 50, stolen)
    assert row.get("estimated", False) == (steals[1] not in (950, ""))


@pytest.mark.parametrize("lines, expected", [
    ("4:cpuset:/\n3:blkio:/a.slice\n2:memory:/a.slice/web.service\n1:name=systemd:/a.slice/web.service\n",
     "/a.slice/web.service"),
    ("2:pids:/docker/1f\n1:name=systemd:/docker/1f\n0::/a.slice/containerd.service\n", "/docker/1f"),
    ("3:cpu:/jobs\n2:memory:/jobs/nightly\n1:blkio:/\n", "/jobs/nightly"),
    ("2:net_cls:/a/long/way/down\n1:name=systemd:/\n0::/a:/b\n", "/a:/b"),
    ("1:cpu:/\n0::/\n", "/"), ("", None)])
def test_the_cgroup_is_the_one_that_names_the_service(tree, lines, expected):
    write_tree(tree, {"proc/1/cgroup": lines})
    assert one_row("--root", tree, "-p", 1, "-e", "cgroup,threads")["cgroup"] == expected


def test_cpus_that_only_schedstat_has_are_not_counted(tree):
    row, _ = read(tree, {"proc/stat": "cpu0 1 0 0 1 0 0 0 0\ncpu1 1 0 0 1 0 0 0 0\n"},
                  "-e", "cpu_count,schedstat_wait")
    assert (row["cpu_count"], row["schedstat_wait"]) == (2, 0)


def like_lxcfs(path, own_file, then='exec "$@"'):
    """A pid namespace in which a file of /proc is not the kernel's."""
    return ["unshare", "--pid", "--fork", "--kill-child", "--mount-proc", "sh", "-c",
            f'mount --bind "$0" {path} && {then}', str(own_file)]


@needs_root
@needs_own_proc
@pytest.mark.skipif(len(CPUS) < 2, reason="needs two CPUs")
def test_renumbered_cpus_get_the_kernels_numbers_back(tmp_path):
    write_tree(tmp_path, {"stat": "cpu  1 0 0 1 0 0 0 0\ncpu0 1 0 0 1 0 0 0 0\n"})
    inside = like_lxcfs("/proc/stat", tmp_path / "stat")
    (row,) = rows("-A", "-e", "cpu_idle_time,task_timeslices",
                  prefix=["taskset", "-c", str(CPUS[-1]), *inside])
    assert (row["cpu"], row["cpu_idle_time"]) == (CPUS[-1], 0) and row["task_timeslices"] > 0
    (row,) = rows("-A", "-e", "cpu_idle_time", prefix=inside)
    assert row["estimated"]


@needs_root
@needs_own_proc
def test_a_new_process_shows_at_once_when_loadavg_is_the_hosts(tmp_path, terminal):
    write_tree(tmp_path, {"loadavg": Path("/proc/loadavg").read_text()})
    shutil.copy("/bin/sleep", tmp_path / "newcomer")
    # It lives for too short a time to be found by the listing that comes every 30 s.
    later = f'{{ (until [ -e "$0.go" ]; do sleep 0.1; done; {tmp_path}/newcomer 5) & exec "$@"; }}'
    screen = terminal("-d", 0.1, "-n", 100, prefix=like_lxcfs("/proc/loadavg", tmp_path / "loadavg", later))
    screen.expect(lambda text: re.search(r"CPU .*\d%", text))
    (tmp_path / "loadavg.go").touch()
    screen.expect("newcomer")
