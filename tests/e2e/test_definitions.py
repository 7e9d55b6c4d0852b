"""The user's own metrics, panes and groups, and perf's tables."""

import json
import re
import shlex
from collections import Counter

import pytest

from harness import (FIXTURES, MIB, TOP, needs_root, one_row, parse, rows, run, write_tree)

SAMPLE = (FIXTURES / "config/version-1.conf").read_text()
BUILT_IN_METRICS = (len(json.loads((TOP / "metrics/builtin-metrics.json").read_text())) +
                    (TOP / "metrics/builtin-header.conf").read_text().count("\n[metric "))


@pytest.fixture
def config(tmp_path):
    def write(text):
        write_tree(tmp_path, {"config/evtop/evtop.conf": ""})
        path = tmp_path / "config/evtop/evtop.conf"
        path.write_bytes(text if isinstance(text, bytes) else text.encode())
        return path
    return write


@pytest.fixture(scope="module")
def tables():
    source = re.search(r"^LINUX_SOURCE = (.*)", (TOP / "build/Makefile").read_text(), re.M)[1]
    if not source:
        pytest.skip("this build uses the system's libperf, and has no kernel source")
    return TOP / source / "tools/perf/pmu-events/arch"


def examples(page):
    """The blocks under EXAMPLES, as a reader sees them."""
    text = (TOP / "man" / page).read_text().split(".SH EXAMPLES")[1]
    for escape, plain in {r"\-": "-", r"\(aq": "'", r"\(ti": "~", r"\(ha": "^"}.items():
        text = text.replace(escape, plain)
    return re.findall(r"^\.EX\n(.*?)^\.EE", text, re.S | re.M)


def test_an_expression_is_a_column_to_filter_and_sort_by(workload):
    target = workload("hold 200")
    found = rows("-E", "dirty=memory_private_dirty/memory_rss", "--filter", "memory_rss > 1MiB",
                 "-o", "dirty", "-e", "memory_rss,memory_private_dirty", "--top", 5)
    assert len(found) == 5 and target.pid in [row["pid"] for row in found]
    assert [row["dirty"] for row in found] == sorted((row["dirty"] for row in found), reverse=True)
    for row in found:
        assert row["memory_rss"] > MIB
        assert row["dirty"] == pytest.approx(row["memory_private_dirty"] / row["memory_rss"])


@pytest.mark.parametrize("saved", [
    SAMPLE, SAMPLE.replace("\n", "\r\n"), "\ufeff" + SAMPLE, "\ufeff" + SAMPLE.replace("\n", "\r\n"),
    SAMPLE.replace("memory_rss)", "memory_rss" + " + 0" * 500 + ")"),
    SAMPLE.replace("\n", "\n    ")], ids=["plain", "crlf", "bom", "both", "long", "indented"])
def test_the_sample_works_however_it_was_saved(config, workload, saved):
    config(saved)
    target = workload("hold 50")
    found = rows("-P", "mine")
    assert {row["pane"] for row in found} == {"mine"} and "interface" in found[0]
    (row,) = [row for row in found if row.get("pid") == target.pid]
    assert list(row)[3:] == ["pid", "comm", "user", "memory_uss", "dirty_share", "command"]
    assert 95 < row["dirty_share"] <= 100
    assert "dirty_share" in one_row("-p", target.pid, "-M", "leaks")


@needs_root
def test_a_group_of_the_users(config):
    config(SAMPLE)
    assert rows("-g", "locks")[0]["syscalls:sys_enter_futex"] is not None


def test_settings_are_defaults_and_flags_win(config):
    config("[evtop]\ndelay = 0.3\npanes = network\n[pane network]\nrows = system\n"
           "columns = cpu_pct\n[metric cpu_pct]\nexpr = 7\n")
    (row,) = parse(run("-j", "-n", 1).stdout)
    assert (row["pane"], row["cpu_pct"]) == ("network", 7) and row["interval"] > 0.29
    assert rows("-P", "memory")[0]["pane"] == "memory"
    assert one_row("-a", "-M", "cpu_pct", "--config", "/dev/null")["cpu_pct"] != 7


def test_a_mistake_is_placed_even_in_what_is_not_used(config):
    path = config("\n[metric m]\nexpr = 2 * memory_rsss\n")
    assert run("-n", 1, status=2).stderr == (
        f"evtop: {path}:3:12: unknown event or metric 'memory_rsss'; did you mean 'memory_rss'?\n"
        "  2 * memory_rsss\n"
        "      ^\n")


@pytest.mark.parametrize("text, cause", [
    ("[pane p]\nrows = process\ncolumns = pid,\n  load_1", ":4:3: load_1 has no value on process"),
    ("[pane p]\nstack = p", "stacked inside itself"),
    ("[pane p]\nstack = netwrk", ":2:9: unknown pane 'netwrk'; did you mean 'network'?"),
    ("[pane p]\ncolumns = pid\nsort = size", "no such column to sort by"),
    ("[metric a]\nexpr = b\n[metric b]\nexpr = a", "cycle: a -> b -> a"),
    ("[metric a]\nexpr = 1\nthreshold = a >", ":3:16: the expression ends"),
    ("[group g]\nevents = cycels", "did you mean 'cycles'?"),
    ("[evtop]\ndelay = 1".encode("utf-16"), "save it as UTF-8")])
def test_check_finds_mistakes(config, text, cause):
    config(text)
    assert cause in run("--check", status=2).stderr


def test_check_names_the_settings_that_do_nothing(config):
    assert run("--check").stderr == ""
    config("[pane p]\ncolumns = threads, user, sock_rate, runq_latency_p*\noptional = sock_* runq_*\n"
           "drop = THR, usr, sock_rate, runq_latency_p50\ngraph = thread\n"
           "[pane s]\nstack = p\ngraph = threads\noptional = user\n")
    assert re.findall(r":(\d+): (.*) has no effect", run("--check", "--no-bpf").stderr) == [
        ("1", "graph = thread"), ("1", "drop = usr"), ("6", "graph = threads"), ("6", "optional = user")]


def test_events_that_this_machine_lacks_are_no_mistake(config):
    config("[pane p]\ncolumns = threads, nopmu/event=1/, NO_SUCH.EVENT, nosystem:noevent")
    assert "no mistakes" in run("--check", "-e", "cycles,OTHER.EVENT").stdout
    result = run("-j", "-n", 1, "-d", 0.05, "-P", "p")
    assert parse(result.stdout)[0]["NO_SUCH.EVENT"] is None
    assert "does not have NO_SUCH.EVENT" in result.stderr


@pytest.mark.parametrize("flag", ["--config", "--metrics"])
def test_an_endless_file_is_refused(flag):
    assert "limit of 64 MiB" in run("--check", flag, "/dev/zero", status=2).stderr


def test_a_threshold_colours_its_cell(config, workload, terminal):
    small, large = workload("hold 1"), workload("hold 40")
    config("[metric held]\nexpr = memory_resident\nthreshold = held > 20MiB")
    screen = terminal("-M", "held", "-p", f"{small.pid},{large.pid}")
    screen.expect(lambda text: text.count("puppet") == 2)
    lines = [line for line in screen.text("-e").splitlines() if "puppet" in line]
    assert [bool(re.search(r"\x1b\[31m(\x1b\[\d+m)*4\d\.\dM", line)) for line in lines] == [True, False]
    assert "\x1b[31m" not in lines[1]


def test_literals_describe_the_machine(tmp_path):
    files = {"proc/stat": "cpu0 1\n", "sys/devices/system/cpu/online": "0-3\n",
             "sys/devices/system/cpu/present": "0-5\n",
             "proc/cpuinfo": "vendor_id\t: GenuineIntel\ncpu family\t: 6\nmodel\t\t: 85\n"
                             "model name\t: Xeon @ 2.50GHz\nstepping\t: 4\n"}
    for cpu, core in enumerate(["0,2", "1,3", "0,2", "1,3"]):
        topology = f"sys/devices/system/cpu/cpu{cpu}/topology"
        files.update({f"{topology}/thread_siblings_list": core,
                      f"{topology}/core_siblings_list": "0-3"})
    expected = {
        "#num_cpus": 6, "#num_cpus_online": 4, "#num_cores": 2, "#num_packages": 1, "#num_dies": 0,
        "#SMT_on": 1, "#core_wide": 1, "#has_pmem": 0, "#slots": None, "#SYSTEM_TSC_FREQ": 2.5e9,
        "#target_cpu": 1, "has_event(schedstat_wait)": 0, "source_count(faults)": 1,
        r"strcmp_cpuid_str(GenuineIntel\-6\-55)": 1, 'strcmp_cpuid_str("GenuineIntel-6-55-[5-9]")': 0}
    flags = ["--root", write_tree(tmp_path, files), "-a"]
    row = one_row(*flags, *(f"-Ex{i}={formula}" for i, formula in enumerate(expected)))
    assert dict(zip(expected, list(row.values())[3:])) == expected
    assert [one_row(*flags, "-C", cpus, "-Ex=#core_wide")["x"] for cpus in ("0,2", "0,1")] == [1, 0]


def test_list_describes_each_kind_of_thing():
    listed = {(entry["kind"], entry["name"]): entry for entry in parse(run("--list", "-j").stdout)}
    entry = listed["event", "net_rx_bytes"]
    assert (entry["unit"], entry["rows"], entry["available"]) == \
        ("bytes", ["interface", "system"], True)
    assert listed["metric", "ipc"]["available"] == listed["event", "cycles"]["available"]
    assert {("group", "cache"), ("group", "traffic"), ("pane", "memory")} <= set(listed)
    assert all(entry["description"] for (kind, _), entry in listed.items() if kind != "group")
    assert all(("reason" in entry) != entry["available"] for entry in listed.values())
    assert [entry["name"] for entry in parse(run("-j", "--list", "memory_*_pss").stdout)] == \
        ["memory_swap_pss"]
    assert "Resident memory that no other" in run("--list", "USS").stdout


@pytest.mark.slow
def test_every_formula_in_perfs_tables_compiles(tables):
    compiled = 0
    for folder in {path.parent for path in tables.rglob("*.json")}:
        if folder.is_relative_to(tables / "test"):
            continue
        files = sorted(folder.glob("*.json"))
        written = sum(path.read_text().count('"MetricExpr"') for path in files)
        if (folder / "mapfile.csv").exists():
            flags = [f"--metrics={path}" for path in files]
        else:
            flags = ["--metrics", folder]
        checked = int(re.search(r"in (\d+) metrics", run("--check", *flags).stdout)[1])
        assert checked - BUILT_IN_METRICS >= written, folder
        compiled += written
    assert compiled > 1000


def test_the_cycles_in_perfs_test_tables_are_reported(tables):
    message = run("--check", "--metrics", tables / "test/test_soc/cpu", status=2).stderr
    assert re.findall(r"^evtop: \S+ (.*)", message, re.M) == [
        f"metrics form a cycle: {cycle}" for cycle in ("M1 -> M2 -> M1", "M2 -> M1 -> M2", "M3 -> M3")]


@pytest.mark.parametrize("cpuid, name", [
    ("GenuineIntel-6-55-4", "skylakex"), ("GenuineIntel-6-55-7", "cascadelakex"),
    ("AuthenticAMD-23-31-0", "amdzen2"), ("0x00000000414fd0c1", None), ("0x004e1202", "power9")])
@pytest.mark.slow
def test_the_mapfile_picks_the_model(tables, cpuid, name):
    def names(path, **options):
        return [entry["name"] for entry in parse(run("-j", "--list", "--metrics", path, **options).stdout)]

    picked = names(tables, env={"PERF_CPUID": cpuid})
    if name:
        assert picked == names(next(tables.glob(f"*/{name}")), env={"PERF_CPUID": cpuid})
    else:
        assert "L1D_CACHE_REFILL" in picked  # an ArchStdEvent of the Neoverse N1


def test_a_processor_that_no_mapfile_lists(tables):
    assert "(Acme-1-2-3)" in run("--check", "--metrics", tables, status=2,
                                 env={"PERF_CPUID": "Acme-1-2-3"}).stderr


def test_missing_events_are_named(tables):
    message = run("-n", 1, "--root", FIXTURES / "kernels/6.1-amd64/t0", "-M", "TopdownL1",
                  "--metrics", tables / "x86/skylake", status=1,
                  env={"LIBPFM_FORCE_PMU": "none"}).stderr
    assert re.search(r"tma_frontend_bound: this machine does not have .*IDQ_UOPS_NOT_DELIVERED", message)


@needs_root
def test_a_table_of_ones_own_counts_with_its_events(tmp_path, workload, log):
    table = write_tree(tmp_path, {"mine.json": "\ufeff" + json.dumps([
        {"MetricName": "kilofaults", "MetricExpr": r"software@config\=2@ if has_event(faults) else 0",
         "ScaleUnit": "1e-3k", "MetricGroup": "Mine;Other"},
        {"MetricName": "elsewhere", "MetricExpr": "no_such_name", "MetricGroup": "Mine"}])})
    target = workload()
    found = log("--metrics", table, "-M", "mine", "-p", target.pid).during(
        lambda: target.do("fault 5000"))
    assert sum(row["kilofaults"] for row in found) == pytest.approx(5, abs=0.02)
    assert {row["elsewhere"] for row in found} == {None}


@pytest.mark.parametrize("text, cause", [
    ('[{"MetricName": "x",}]', "t.json:1:21: not valid JSON"), ("[]", "found no metrics"),
    ('[{"MetricName": "x"}]', "needs both MetricName and MetricExpr"),
    ('[{"MetricName": "x",\n  "MetricExpr": "1 + * 2"}]', "t.json:2:22: expected a value")])
def test_mistakes_in_a_table_are_placed(tmp_path, text, cause):
    path = write_tree(tmp_path, {"t.json": text}) / "t.json"
    assert cause in run("--check", "--metrics", path, status=2).stderr


@pytest.mark.parametrize("example", examples("evtop.conf.5"))
def test_the_examples_of_configuration_run(config, example):
    config(example)
    for pane in re.findall(r"\[pane (\w+)]", example):
        assert {row["pane"] for row in rows("-P", pane)} == {pane}


@pytest.mark.parametrize("example", examples("evtop-metrics.7")[0].splitlines())
def test_the_examples_of_expressions_run(example, workload):
    # One divides by page faults, of which an idle machine can have none.
    workload("churning-threads 1")
    name = example.partition("=")[0]
    assert any(row[name] is not None for row in rows("-E", example))


@pytest.mark.parametrize("example", examples("evtop.1") + examples("evtop-logs.7"))
@pytest.mark.slow
def test_the_examples_of_commands_run(example, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for line in example.splitlines():
        # A healthy machine has no row for these filters.
        assert run(*shlex.split(line)[1:]).stdout or re.search("(throttled|wait)_pct > 10", line)


def test_the_manual_has_every_flag():
    page = (TOP / "man/evtop.1").read_text().replace(r"\-", "-")
    flags = re.findall(r"^ +(?:-\w, )?(--[\w-]+)", run("--help").stdout, re.M)
    assert len(flags) > 25 and [flag for flag in flags if flag not in page] == []


def test_every_abbreviation_of_the_first_release_s_flags_is_still_known():
    flags = ("delay interval-print iterations pid user cpu root no-bpf pane group event metric expression "
             "command-line rows all-cpus no-aggr threads sort filter top tree hide-idle batch format json "
             "field-separator output width record quiet replay from to config metrics bpf list check doctor "
             "help version").split()
    prefixes = Counter(flag[:end] for flag in flags for end in range(1, len(flag)))
    for prefix in (prefix for prefix, count in prefixes.items() if count == 1):
        assert f"unknown flag '--{prefix}" not in run(f"--{prefix}=1", "--no-such", status=2).stderr
