"""evtop under those of the kernel's rules that only a real PMU brings into play."""

import collections
import contextlib
import json
import os

import pytest
from pytest import approx

import expected
from expected import BANDWIDTH, GROUPS
from harness import Workload, needs_bpf
from model import MODEL_CPUS, MODELS
from running import (RATE_TOLERANCE, RATIO_TOLERANCE, Result, as_group, check_both_tables, check_row,
                     counting_share, each_way, flags_for, steady_groups)

COUNTING_MODELS = [model for model in MODELS if model != "cloud"]


@pytest.fixture
def on_both_cpus(can_simulate):
    """The pid of a process with a busy thread on each of the model's CPUs."""
    with contextlib.closing(Workload("spinning-threads 2")) as process:
        for cpu, tid in zip(MODEL_CPUS, set(process.tids()) - {process.pid}):
            os.sched_setaffinity(tid, [cpu])
        yield process.pid


def per_ns(row, name):
    """A count, for each nanosecond that its CPU or process was busy."""
    return row[name] / (row["interval"] * 1e9 * counting_share(row))


@each_way
@pytest.mark.parametrize("model", ["sapphire-rapids", "alder-lake"])
def test_a_topdown_event_by_itself_is_led_by_slots(simulate, spinners, model, way):
    machine = simulate(model)
    result = Result(machine, *as_group(machine, ["topdown-retiring"]), *flags_for(way, spinners))
    for cpu, pid in zip(MODEL_CPUS, spinners):
        rates = machine.model.core_rates(cpu)
        rate = rates.get("topdown-retiring") or rates["TOPDOWN_RETIRING.ALL"]
        for row in result.row(cpu=cpu), result.row(pid=pid):
            assert per_ns(row, "topdown-retiring") == approx(rate, rel=RATE_TOLERANCE)


@each_way
@pytest.mark.parametrize("model, held", [("zen3", 0), ("skylake-sp", 0), ("zen4", 2), ("neoverse-n1", 4)])
def test_neither_table_starves_in_any_interval(simulate, spinners, model, held, way):
    machine = simulate(model, held=held)
    result = Result(machine, "-P", "counters", *flags_for(way, spinners), intervals=4)
    check_both_tables(result, machine.model, spinners, GROUPS["ipc"])


@needs_bpf
@pytest.mark.parametrize("model", COUNTING_MODELS)
def test_with_bpf_the_tables_share_one_set_of_events(simulate, model):
    machine = simulate(model)
    groups = steady_groups(machine, "-P", "counters")
    assert {(event["tid"], event["cpu"]) for group in groups for event in group} == {
        (-1, cpu) for cpu in range(os.cpu_count())}
    opened = collections.Counter((event["cpu"], event["name"]) for group in groups for event in group)
    assert set(opened.values()) == {1}, opened


def is_in_one_group(groups, starts):
    """Whether a group has an event for each of these beginnings of names."""
    return any(all(any(event["name"].startswith(start) for event in group) for start in starts)
               for group in groups)


INTEL_RATIOS = [("INST_RETIRED", "CPU_CLK_UNHALTED"), ("BR_MISP_RETIRED", "BR_INST_RETIRED"),
                ("LONGEST_LAT_CACHE.MISS", "LONGEST_LAT_CACHE.REFERENCE")]
ARM_RATIOS = [("INST_RETIRED", "CPU_CYCLES"), ("BR_MIS_PRED_RETIRED", "BR_RETIRED"),
              ("LL_CACHE_MISS_RD", "LL_CACHE_RD")]
# The simulator names a sum by its parts. That of the last level's accesses begins with its hits.
ZEN_RATIOS = [("ex_ret_instr", "ls_not_halted_cyc"), ("ex_ret_brn_misp", "ex_ret_brn")]
DEFAULT_RATIOS = {
    "skylake-sp": INTEL_RATIOS, "sapphire-rapids": INTEL_RATIOS, "alder-lake": INTEL_RATIOS,
    "zen3": [*ZEN_RATIOS, ("ls_dmnd_fills_from_sys.ext_cache_local", "ls_dmnd_fills_from_sys.int_cache")],
    "zen4": [*ZEN_RATIOS, ("ls_dmnd_fills_from_sys.near_cache", "ls_dmnd_fills_from_sys.local_ccx")],
    "neoverse-n1": ARM_RATIOS, "neoverse-v2": ARM_RATIOS, "big-little": ARM_RATIOS}


@each_way
@pytest.mark.parametrize("model", COUNTING_MODELS)
def test_each_ratio_of_the_default_group_comes_from_one_group(simulate, spinners, model, way):
    """Steady rates would hide it if they did not, since any two periods then give the same ratio."""
    places = collections.defaultdict(list)
    for group in steady_groups(simulate(model), "-P", "counters", *flags_for(way, spinners)):
        places[group[0]["pmu"], group[0]["tid"], group[0]["cpu"]].append(group)
    assert len(places) >= len(MODEL_CPUS)
    for groups in places.values():
        assert [ratio for ratio in DEFAULT_RATIOS[model] if not is_in_one_group(groups, ratio)] == [], groups


L1_MISS_RATE = "100 * L1-dcache-load-misses / L1-dcache-loads"


def l1_miss_rate_of_p_core(model):
    rates = model.core_rates(0)
    return approx(100 * rates["L2_RQSTS.ALL_DEMAND_DATA_RD"] / rates["MEM_INST_RETIRED.ALL_LOADS"],
                  rel=RATIO_TOLERANCE)


@each_way
def test_an_event_that_e_cores_lack_is_unknown_there_and_not_0(simulate, spinners, way):
    machine = simulate("alder-lake")
    flags = as_group(machine, ["miss_rate"], f"[metric miss_rate]\nexpr = {L1_MISS_RATE}")
    result = Result(machine, *flags, *flags_for(way, spinners))
    rows = [result.row(cpu=0), result.row(pid=spinners[0]), result.row(cpu=1), result.row(pid=spinners[1])]
    assert [row["miss_rate"] for row in rows] == [l1_miss_rate_of_p_core(machine.model)] * 2 + [None] * 2


@each_way
def test_a_process_on_both_kinds_of_core_has_the_p_cores_misses_marked_partial(simulate, on_both_cpus, way):
    machine = simulate("alder-lake")
    result = Result(machine, "-P", "counters", "-g", "cache", *flags_for(way, [on_both_cpus]))
    row = result.row(pid=on_both_cpus)
    check_row(row, ["l1d_miss_pct"], expected.on_cpu(machine.model, 0))
    assert row.get("partial")


def test_the_systems_miss_rate_is_marked_partial_where_e_cores_lack_the_misses(simulate, spinners):
    machine = simulate("alder-lake")
    row = Result(machine, "-a", "-M", "l1d_miss_pct").row()
    check_row(row, ["l1d_miss_pct"], expected.on_cpu(machine.model, 0))
    assert Result(machine, "-a", "-E", f"miss_rate = {L1_MISS_RATE}").row()["partial"]


@each_way
def test_generic_events_count_on_both_kinds_of_core_without_the_extended_type(simulate, spinners, way):
    machine = simulate("big-little")
    result = Result(machine, *as_group(machine, ["instructions"]), *flags_for(way, spinners))
    for cpu, pid in zip(MODEL_CPUS, spinners):
        for row in result.row(cpu=cpu), result.row(pid=pid):
            assert per_ns(row, "instructions") == approx(machine.model.core_rates(cpu)["INST_RETIRED"],
                                                         rel=RATE_TOLERANCE)


@each_way
def test_time_on_the_other_kind_of_core_is_not_taken_for_multiplexing(simulate, on_both_cpus, way):
    """Each kind's instructions, over its rate, give the time on that kind. They add up to the CPU time."""
    machine, names = simulate("alder-lake"), ["cpu_core/instructions/", "cpu_atom/instructions/"]
    result = Result(machine, "--rows", "process", "-M", "cpu_pct", "-e", ",".join(names),
                    *flags_for(way, [on_both_cpus]), intervals=3)
    for row in result.rows(pid=on_both_cpus):
        shares = [per_ns(row, name) / machine.model.core_rates(cpu)["INST_RETIRED.ANY_P"]
                  for cpu, name in zip(MODEL_CPUS, names)]
        assert min(shares) > 0 and sum(shares) == approx(1, rel=RATE_TOLERANCE)
        assert [key for key in row if key.endswith("_counted_pct")] == []


@each_way
def test_a_guests_work_is_counted(simulate, spinners, way):
    machine = simulate("zen4", guest=0.9)
    result = Result(machine, "-P", "counters", *flags_for(way, spinners))
    check_both_tables(result, machine.model, spinners, GROUPS["ipc"])


def test_a_package_of_two_dies_has_the_bandwidth_and_power_of_both(simulate):
    machine = simulate("skylake-sp", packages=1)
    row = Result(machine, "-P", "counters", "-g", "bandwidth").row(package=0)
    check_row(row, BANDWIDTH, expected.of_package(machine.model, 0))


@pytest.mark.parametrize("packages", [1, 2])
def test_a_per_package_event_of_perfs_tables_counts_on_every_die(simulate, perf_tables, packages):
    machine, name = simulate("skylake-sp", packages=packages), "UNC_M_CAS_COUNT.RD"
    row = Result(machine, "--metrics", perf_tables, "-a", "-e", name).row()
    rate = sum(machine.model.package_rates(package)[name] for package in range(packages))
    assert row[name] / (row["interval"] * 1e9) == approx(rate, rel=RATE_TOLERANCE)


@pytest.mark.parametrize("own_cpu", MODEL_CPUS)
@each_way
def test_groups_fit_both_kinds_of_core_wherever_evtop_runs(simulate, spinners, way, own_cpu):
    """Eight events fit a P-core's counters, and not an E-core's."""
    machine = simulate("alder-lake")
    machine.prefix += ["taskset", "-c", str(own_cpu)]
    events = ["branches", "branch-misses", "cache-references", "cache-misses", "dTLB-loads",
              "dTLB-load-misses", "instructions", "cycles", "iTLB-load-misses"]
    result = Result(machine, *as_group(machine, ["{" + ",".join(events) + "}", "branch_miss_pct"]),
                    *flags_for(way, spinners))
    for cpu, pid in zip(MODEL_CPUS, spinners):
        for row in result.row(cpu=cpu), result.row(pid=pid):
            assert all(row[name] for name in events), row
            check_row(row, ["branch_miss_pct"], expected.on_cpu(machine.model, cpu))


def test_each_kind_of_core_has_the_table_of_its_own_midr(simulate, tmp_path):
    machine = simulate("big-little")
    tables = tmp_path / "arch/arm64"
    lines = ["Family-model,Version,Filename,EventType"]
    for cpu, name in zip(MODEL_CPUS, ["STALL_FRONTEND", "L1D_CACHE"]):
        pmu = machine.model.core_pmu(cpu)
        lines.append(f"{pmu.settings['midr']},v1,{pmu.name},core")
        (tables / pmu.name).mkdir(parents=True)
        (tables / pmu.name / "events.json").write_text(json.dumps(
            [{"EventName": "OWN_EVENT", "EventCode": hex(pmu.events[name].encoding.config)}]))
    (tables / "mapfile.csv").write_text("\n".join(lines) + "\n")
    result = Result(machine, "--metrics", tables.parent, "-A", "-e", "OWN_EVENT,cpu-clock")
    assert [per_ns(result.row(cpu=cpu), "OWN_EVENT") for cpu in MODEL_CPUS] == approx(
        [machine.model.core_rates(0)["STALL_FRONTEND"], machine.model.core_rates(1)["L1D_CACHE"]],
        rel=RATE_TOLERANCE)
