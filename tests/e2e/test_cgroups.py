"""Cgroups' own readings, on prepared trees. The guests have them from real kernels."""

import ctypes
import os
import re
import shutil

import pytest

from cgroup_trees import TOP, hybrid, version_1, version_2, write_cgroups, write_process
from harness import MIB, configured, one_row, parse, rows, run, total, write_tree
from recording_file import needs_libzstd
from terminal import table

each_layout = pytest.mark.parametrize("layout", [version_2, version_1, hybrid])
TREE = "--rows", "cgroup_tree"
IN_OPEN = 0x20


def by_cgroup(found, field):
    return {row["cgroup"]: row[field] for row in found}


@pytest.fixture
def change(log, tmp_path):
    """Starts a log of tmp_path, and returns a function that gives the rows around an edit of it."""
    def start(*flags):
        running = log("--root", tmp_path, *flags, interval=0.03)

        def around(edit):
            def unseen():
                with running.frozen():
                    edit()
            return running.during(unseen)
        return around
    return start


@pytest.fixture
def services(tmp_path):
    """A process of 2 ** n pages is in the nth of these."""
    paths = ["/system.slice", "/system.slice/web.service", "/system.slice/web.service/worker",
             "/system.slice/web.service2", "/user.slice"]
    write_cgroups(tmp_path, {path: dict(pids=1) for path in [*paths, "/empty"]})
    for n, path in enumerate(paths):
        write_process(tmp_path, 10 + n, path, f"job{n}", pages=2**n)
    return "--root", tmp_path


@each_layout
def test_each_figure_has_its_event(change, tmp_path, layout):
    def step(n):
        write_cgroups(tmp_path, {"": dict(read=1, written=1), "/a": dict(
            cpu_us=10 + n, quota=150000, periods=10 + 4 * n, throttled=10 + 3 * n, memory=5 + n,
            memory_max=24, kills=10 + 5 * n, read=10 + 6 * n, written=10 + 7 * n, pids=8, pids_max=9,
            stall_us=2 * n)}, layout)

    step(0)
    found = change(*TREE, "-G", "a", "-e", "cgroup_*,pressure_*", "-M", "throttled_pct,cgroup_memory_pct")(
        lambda: step(1))
    counts = dict(cpu_time=1000, periods=4, throttled_periods=3, throttled_time=3e6, oom_kills=5,
                  io_read_bytes=6, io_write_bytes=7)
    assert {name: total(found, f"cgroup_{name}") for name in counts} == counts
    assert {row["throttled_pct"] for row in found} == {0, 75}
    levels = dict(cpu_limit=1.5, memory=6, memory_limit=24, memory_pct=25, memory_high=None, pids=8,
                  pids_limit=9, total_oom_kills=15, memory_anonymous=1, memory_dirty=3, memory_shared=4,
                  memory_cache=5, memory_slab=6, memory_page_tables=7, memory_sockets=8)
    if layout != version_2:
        levels |= dict(memory_slab=None, memory_page_tables=None, memory_sockets=None)
    assert {name: found[-1][f"cgroup_{name}"] for name in levels} == levels
    stalls = dict(cpu_some=2e3, memory_some=2e4, memory_full=1e4, io_some=2e5, io_full=1e5)
    for name, ns in stalls.items():
        assert {row[f"pressure_{name}"] for row in found} == ({None} if layout == version_1 else {0, ns})


def test_what_version_1_lacks_is_unknown_and_says_so(tmp_path):
    write_cgroups(write_cgroups(tmp_path, {"/both": {}}, hybrid), {"/old": {}}, version_1)
    result = run("--root", tmp_path, "-j", "-n", 1, "-d", 0.01, *TREE, "-G", "both,old",
                 "-M", "cpu_pressure_pct")
    assert by_cgroup(parse(result.stdout), "cpu_pressure_pct") == {"/both": 0, "/old": None}
    assert "version 1 of cgroups has no such figure" in result.stderr


@each_layout
def test_the_lowest_limit_applies_and_its_cgroup_is_named(tmp_path, layout):
    write_cgroups(tmp_path, {"/free": {}, "/a": dict(quota=50000, memory_max=900, pids_max=5),
                             "/a/b": dict(quota=80000, memory_max=100, pids_max=5), "/a/b/c": {}}, layout)
    found = {row["cgroup"]: row for row in rows("--root", tmp_path, *TREE, "-e", "cgroup_*_limit*")}
    for name, expected in dict(cpu=(0.5, "/a"), memory=(100, "/a/b"), pids=(5, "/a")).items():
        for path, limit in ("/a/b/c", expected), ("/free", (None, None)):
            assert (found[path][f"cgroup_{name}_limit"], found[path][f"cgroup_{name}_limit_by"]) == limit


@each_layout
def test_a_parents_throttling_shows_on_the_children_that_ran(change, tmp_path, layout):
    def step(n):
        write_cgroups(tmp_path, {
            "/a": dict(cpu_us=3 * n, quota=20000, periods=10 * n, throttled=5 * n), "/a/idle": {},
            "/a/ran": dict(cpu_us=n), "/a/loose": dict(cpu_us=n, periods=10 * n, throttled=n),
            "/a/tight": dict(cpu_us=n, periods=10 * n, throttled=9 * n), "/b": dict(cpu_us=n)}, layout)

    step(1)
    found = change(*TREE, "-M", "throttled_pct", "-e", "cgroup_throttled_by")(lambda: step(2))
    assert {row["cgroup"]: (row["throttled_pct"], row["cgroup_throttled_by"])
            for row in found if row["throttled_pct"]} == \
        {"/a": (50, "/a"), "/a/ran": (50, "/a"), "/a/loose": (50, "/a"), "/a/tight": (90, "/a/tight")}


def test_throttling_is_unknown_where_version_1_does_not_say_who_ran(change, tmp_path):
    def step(n):
        write_cgroups(tmp_path, {"/a": dict(cpu_us=n, quota=20000, periods=n, throttled=n)}, version_1)

    step(1)
    (tmp_path / TOP / "memory/a/unit").mkdir()
    found = change(*TREE, "-M", "throttled_pct")(lambda: step(2))
    (time,) = (row["time"] for row in found if row["throttled_pct"])
    assert by_cgroup([row for row in found if row["time"] == time], "throttled_pct") == \
        {"/": 0, "/a": 100, "/a/unit": None}


def test_throttling_that_siblings_share_has_no_total(services):
    run(*services, "-j", "-n", 1, "-a", "-G", "worker,empty", "-e", "cgroup_throttled_time", status=2)


def test_no_processes_are_0_but_a_partial_one_if_the_cgroup_has_tasks(tmp_path):
    write_process(write_cgroups(tmp_path, {"/empty": {}, "/threaded": dict(pids=2)}), 1, "/")
    found = rows("--root", tmp_path, *TREE, "-G", "empty,threaded", "-e", "memory_resident")
    assert [(row["memory_resident"], "partial" in row) for row in found] == [(0, False), (0, True)]


def test_the_cpu_time_of_chosen_cgroups_is_their_own(change, tmp_path):
    write_process(write_cgroups(tmp_path, {"/a": {}}), 1, "/a")
    around = change("-a", "-G", "a", "-e", "task_runtime")
    assert total(around(lambda: write_cgroups(tmp_path, {"/a": dict(cpu_us=7)})), "task_runtime") == 7000


def test_version_1s_kills_count_for_the_ancestors_and_outlast_the_cgroup(change, tmp_path):
    write_cgroups(tmp_path, {"/a": {}, "/a/b": dict(kills=1)}, version_1)
    around = change(*TREE, "-e", "cgroup_oom_kills")
    killed = around(lambda: write_cgroups(tmp_path, {"/a/b": dict(kills=3)}, version_1))
    assert [total(killed, "cgroup_oom_kills", cgroup=path) for path in ("/a", "/a/b")] == [2, 2]
    removed = around(lambda: [shutil.rmtree(path) for path in (tmp_path / TOP).glob("*/a/b")])
    assert {row["cgroup_oom_kills"] for row in removed if row["cgroup"] == "/a"} == {0}


@pytest.mark.parametrize("of_root", [0, 4096])
def test_no_io_in_version_1_is_believed_only_if_the_kernel_counts_some(tmp_path, of_root):
    write_cgroups(tmp_path, {"": dict(read=of_root), "/idle": {}, "/ruled": dict(read=512)}, version_1)
    result = run("--root", tmp_path, "-j", "-n", 1, "-d", 0.01, *TREE, "-e", "cgroup_io_read_bytes")
    found = by_cgroup(parse(result.stdout), "cgroup_io_read_bytes")
    assert (found["/idle"], found["/ruled"]) == (0 if of_root else None, 0)
    assert ("only under a blkio.throttle limit" in result.stderr) == (not of_root)


@pytest.mark.parametrize("before", [None, 5, 10**10])
def test_a_cgroup_that_comes_or_is_made_again_gives_no_spike(change, tmp_path, before):
    def counts(n):
        return dict.fromkeys(["cpu_us", "periods", "throttled", "kills", "read", "stall_us"], n)

    def replace():
        if before:
            (tmp_path / TOP / "a").rename(tmp_path / "removed")
        write_cgroups(tmp_path, {"/a": counts(10**9)})

    write_cgroups(tmp_path, {"/other": {}} | ({"/a": counts(before)} if before else {}))
    events = ["cgroup_cpu_time", "cgroup_throttled_periods", "cgroup_oom_kills", "cgroup_io_read_bytes",
              "pressure_cpu_some"]
    found = [row for row in change(*TREE, "-e", ",".join(events))(replace) if row["cgroup"] == "/a"]
    assert {row[name] for row in found for name in events} == {None, 0}


def test_processes_add_up_through_the_tree_but_the_released_rows_stay_flat(services):
    tree, flat = (by_cgroup(rows(*services, "--rows", kind, "-E", "pages=memory_resident/4096"), "pages")
                  for kind in ("cgroup_tree", "cgroup"))
    assert flat == {"/system.slice": 1, "/system.slice/web.service": 2, "/system.slice/web.service/worker": 4,
                    "/system.slice/web.service2": 8, "/user.slice": 16}
    assert tree == flat | {"/": 31, "/system.slice": 15, "/system.slice/web.service": 6, "/empty": 0}


def test_rows_of_cgroups_are_the_trees_when_a_column_needs_it(services):
    assert by_cgroup(rows(*services, "--rows", "cgroup", "-e", "cgroup_pids"), "cgroup_pids")["/empty"] == 1


@pytest.mark.parametrize("chosen", ["/system.slice/web.service", "system.slice//web.service/", "web.service"])
def test_chosen_cgroups_bring_their_descendants(services, chosen):
    assert [row["pid"] for row in rows(*services, "-G", chosen, "-e", "pid")] == [11, 12]
    assert {row["cgroup"] for row in rows(*services, "-G", chosen, "-P", "cgroups")} == \
        {"/system.slice/web.service", "/system.slice/web.service/worker"}


def test_a_total_has_each_chosen_cgroup_once(services):
    found = one_row(*services, "-a", "-G", "worker,web.service,user.slice", "-e", "cgroup_pids,processes")
    assert (found["cgroup_pids"], found["processes"]) == (2, 3)


def test_a_chosen_process_keeps_its_cgroup_and_ancestors_with_all_that_is_in_them(services):
    assert by_cgroup(rows(*services, "-p", 11, *TREE, "-e", "processes"), "processes") == \
        {"/": 5, "/system.slice": 4, "/system.slice/web.service": 2}


@pytest.mark.parametrize("chosen, said", [
    ("nginx", "no cgroup has the path or the name 'nginx'"), ("a/../b", "as /proc/PID/cgroup has it"),
    (",", "expected cgroups"), ("/sys/fs/cgroup/empty", "leave the mount point out, and write /empty")])
def test_a_wrong_choice_says_what_to_write(services, chosen, said):
    assert said in run(*services, "-b", "-n", 1, "-G", chosen, status=2).stderr


def test_a_process_outside_the_chosen_cgroups_is_not_said_to_be_missing(services):
    assert "in a cgroup that -G names" in run(*services, "-b", "-G", "empty", "-p", 10, status=1).stderr


def test_a_machine_without_cgroups_says_so(tmp_path):
    root = write_process(tmp_path, 1, "/")
    assert "no cgroup file system is mounted" in \
        run("--root", root, "-j", "-n", 1, "-d", 0.01, *TREE, "-e", "cgroup_memory", status=1).stderr


def test_a_users_file_is_read_for_each_cgroup_of_the_tree(services, tmp_path):
    write_tree(tmp_path / TOP, {"empty/cpu.weight": "250\n"})
    flags = configured(tmp_path, "[event weight]\nfile = /sys/fs/cgroup/{cgroup}/cpu.weight\n")
    assert by_cgroup(rows(*services, *flags, *TREE, "-e", "weight"), "weight")["/empty"] == 250


def test_the_tree_ends_at_64_levels(tmp_path):
    write_process(write_cgroups(tmp_path, {"/a" * 70: {}}), 1, "/a" * 70)
    assert by_cgroup(rows("--root", tmp_path, *TREE, "-e", "processes"), "processes") == \
        {"/a" * depth or "/": 1 for depth in range(65)}


@needs_libzstd
def test_a_replay_has_the_live_panes_values(log, services, tmp_path):
    def step(n):
        write_cgroups(tmp_path, {"/user.slice": dict(cpu_us=900 * n, quota=20000, periods=3 * n, throttled=n,
                                                     memory=n * MIB, memory_max=8 * MIB, kills=n, stall_us=n),
                                 f"/user.slice/new{n}": dict(written=n)})
        shutil.rmtree(tmp_path / TOP / f"user.slice/new{n - 2}", ignore_errors=True)

    file = tmp_path / "run.rec"
    step(0)
    live = log(*services, "-P", "cgroups", "--record", file, interval=0.03)
    found = live.drain()
    for n in 1, 2, 3:
        with live.frozen():
            step(n)
        found += live.drain()
    live.process.terminate()
    live.process.wait()
    replayed = parse(run("--replay", file, "-j", "-P", "cgroups").stdout)
    assert [row for row in replayed if found[0]["time"] <= row["time"] <= found[-1]["time"]] == found
    assert total(replayed, "cgroup_oom_kills", cgroup="/user.slice") == 3
    assert by_cgroup(replayed, "cgroup_memory_pct")["/user.slice"] == 37.5


@needs_libzstd
def test_a_default_recording_has_the_pane_and_can_be_narrowed(services, tmp_path):
    def replay(*flags):
        return parse(run("--replay", tmp_path / "run.rec", "-j", *flags).stdout)

    run(*services, "-q", "-n", 1, "-d", 0.01, "--record", tmp_path / "run.rec")
    assert by_cgroup(replay("-G", "empty", "-P", "cgroups"), "cgroup_pids") == {"/empty": 1}
    assert [row["pid"] for row in replay("-G", "system.slice/web.service", "-e", "pid")] == [11, 12]
    assert "not names" in run("--replay", tmp_path / "run.rec", "-j", "-G", "web.service").stderr


def names_on(text):
    return re.findall(r"^[][ │├└+]*(/|\S+\.s\w+|worker|empty) +[\d-]", text, re.M)


def test_a_folded_branch_is_not_read(terminal, services, tmp_path):
    libc = ctypes.CDLL(None)
    screen = terminal(*services, "-P", "cgroups", "-o", "-cgroup_name", "-d", 0.05, size=(120, 30))

    def is_read(path):
        """Waits for two samples, which is until the second has begun."""
        with open(libc.inotify_init1(os.O_NONBLOCK), "rb", buffering=0) as events:
            assert libc.inotify_add_watch(events.fileno(), bytes(tmp_path / TOP / path), IN_OPEN) > 0
            for _ in range(2):
                write_cgroups(tmp_path, {"/user.slice": dict(memory=(mib := next(sizes)) * MIB)})
                screen.expect(f"{mib}M")
            return events.read(4096) is not None

    sizes = iter(range(100, 200))
    screen.expect(lambda text: len(names_on(text)) == 7)
    assert is_read("system.slice/web.service")
    screen.press("Down", "Down", "Down", "Space")
    screen.expect(lambda text: names_on(text) == ["/", "empty", "system.slice", "user.slice"])
    assert is_read("system.slice")
    assert not is_read("system.slice/web.service")
    screen.press("Space")
    screen.expect(lambda text: len(names_on(text)) == 7)


def test_enter_names_who_sets_the_limits_and_lists_the_processes(sized, services, tmp_path):
    write_cgroups(tmp_path, {"/system.slice": dict(quota=20000)})
    screen = sized(*services, "-P", "cgroups", "--filter", 'cgroup_name == "web.service"', "-d", 0.1)
    screen.expect("web.service")
    screen.press("Down", "Enter")

    def has_members(text):
        return [row["COMMAND"] for row in table(text, "PID")] == ["job1", "job2"]

    screen.expect(lambda text: re.search("cgroup_cpu_limit_by +/system.slice", text) and "SLAB" in text
                  and has_members(text))
    screen.press("Enter")
    screen.expect(lambda text: "[processes]" in text and has_members(text))
    screen.press("Escape")
    screen.expect("[cgroups]")


def test_y_groups_by_name_user_and_cgroup(terminal, services):
    screen = terminal(*services, "-P", "memory", "-d", 0.1, size=(160, 30))
    for first_row in ["14 +root +64.0K .* job4", "64.0K .* 1 +job4", "root +124K .* 5",
                      "/user.slice +64.0K .* 1", "14 +root +64.0K .* job4"]:
        screen.expect(lambda text: re.search(rf"RES▼.*\n *{first_row}$", text, re.M))
        screen.press("y")


def test_a_long_path_is_cut_on_the_left(terminal, tmp_path):
    write_process(tmp_path, 1, "/kubepods.slice" * 8 + "/the-end.scope")
    screen = terminal("--root", tmp_path, "--rows", "cgroup", "-e", "processes")
    screen.expect(lambda text: re.search(r"^…\S+/the-end.scope +1", text, re.M))


def test_inside_a_container_the_header_has_its_limits(terminal, tmp_path):
    write_process(write_cgroups(tmp_path, {"/a": {}}), 1, "/")
    screen = terminal("--root", tmp_path, "-d", 0.1)
    assert "In a container" not in screen.expect("work")
    write_cgroups(tmp_path, {"": dict(quota=50000, memory=64 * MIB + 5, memory_max=256 * MIB)})
    screen = terminal("--root", tmp_path, "-d", 0.1)
    screen.expect("In a container: CPU 0.0% of 0.50  throttled 0.0%  Mem 25.0%  64.0M of 256M")
