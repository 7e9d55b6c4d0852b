import base64
import os
import re
import subprocess
from concurrent.futures import ThreadPoolExecutor

import pytest

from guest import BUILD, assert_leaks, assert_three_paths, assert_unharmed, assert_waits, boot_arm64

LOOP = 100_000_000
SHIFTS = [2] if os.environ.get("GUESTS_QUICK") else [1, 2]


@pytest.fixture(scope="module", params=SHIFTS)
def shift(request):
    return request.param


@pytest.fixture(scope="module")
def guests(tmp_path_factory):
    """They run at once: their clocks count instructions, so the host's load changes nothing."""
    with ThreadPoolExecutor() as pool:
        return {shift: pool.submit(boot_arm64, shift, tmp_path_factory.mktemp("guest")) for shift in SHIFTS}


@pytest.fixture(scope="module")
def reports(guests, shift):
    return guests[shift].result()


def test_a_loop_is_counted_for_its_process_and_thread(reports, shift):
    assert reports["process"].total("instructions:u") == pytest.approx(LOOP, rel=0.01)
    assert reports["process"].total("cycles:u") == pytest.approx(LOOP << shift, rel=0.01)
    assert reports["untargeted"].total("instructions:u") == pytest.approx(LOOP, rel=0.01)
    thread = reports["thread"]
    assert thread.total("inst_retired:u") == pytest.approx(LOOP, rel=0.01)
    assert thread.total("r8:u") == pytest.approx(LOOP, rel=0.01)
    assert thread.total("armv8_pmuv3/event=0x11/u") == pytest.approx(LOOP << shift, rel=0.01)


def test_a_loop_is_charged_to_its_process_through_bpf(reports, shift):
    assert "ok       BPF: perf events for every process" in reports["doctor"].stdout
    assert reports["through-bpf"].total("instructions:u") == pytest.approx(LOOP, rel=0.02)
    assert reports["through-bpf"].total("cycles:u") == pytest.approx(LOOP << shift, rel=0.02)


def test_loops_are_charged_to_their_cgroups_with_those_of_short_lived_processes(reports, shift):
    result = reports["cgroups"]
    assert result.values("instructions:u", cgroup="/steady") == [pytest.approx(LOOP, rel=0.02)]
    assert result.values("instructions:u", cgroup="/brief") == [pytest.approx(2 * LOOP, rel=0.02)]
    assert result.total("processes_ended", cgroup="/brief") >= 4
    assert result.values("ipc") == [pytest.approx(1 / 2**shift, rel=0.02)] * 2
    assert not any("partial" in row for row in result.rows)


def test_a_task_that_stays_on_its_cpu_is_charged_in_each_interval(reports, shift):
    result = reports["unswitched"]
    assert result.values("task_timeslices") == [0] * 8
    # The hook reads these two at one moment, so QEMU cannot give a CPU its turn between them.
    for row in result.rows:
        assert row["instructions"] == pytest.approx(row["cpu-clock"] / 2**shift, rel=0.01)
        assert row["instructions"] > 0
    # Two turns of 100 ms can come between that and evtop's clock, but they do not add up.
    assert result.total("cpu-clock") == pytest.approx(result.total("interval") * 1e9, rel=0.06)


def test_counts_through_bpf_are_scaled_by_each_tasks_own_times(reports):
    (row,) = reports["multiplexed-through-bpf"].rows
    for number in range(1, 13):
        assert row[f"i{number}"] == pytest.approx(5 * LOOP, rel=0.05)
        assert 20 < row[f"i{number}_counted_pct"] < 80


def test_a_loop_is_counted_for_its_cpu(reports):
    assert reports["cpu"].total("instructions:u", cpu=2) == pytest.approx(LOOP, rel=0.01)


def test_ipc(reports, shift):
    expected = pytest.approx(1 / 2**shift, rel=0.01)
    assert reports["process"].values("ipc") == [expected]
    assert reports["pane"].values("ipc", cpu=2) == [expected]
    (process,) = [row for row in reports["pane"].rows if "pid" in row]
    assert (process["comm"], process["ipc"]) == ("puppet", expected)
    assert process["ghz"] == pytest.approx(1, rel=0.05)


@pytest.mark.parametrize("name", ["crowded", "crowded-without-bpf"])
def test_both_tables_have_their_ipc_with_three_counters_left(reports, shift, name):
    for keys in {"cpu": 2}, {"comm": "puppet"}:
        _, *later = [row for row in reports[name].rows if keys.items() <= row.items()]
        assert [row["ipc"] for row in later] == [pytest.approx(1 / 2**shift, rel=0.01)] * 4
        assert ["ipc_counted_pct" in row for row in later] == [name == "crowded-without-bpf"] * 4


def test_the_self_test_passes_for_instructions_and_cycles(reports):
    result = reports["self-test"]
    assert result.status == 0, result.stdout
    assert re.findall(r"^  ok +(\S+)", result.stdout, re.M) == \
        ["instructions", "instruction_rate", "cycles", "ipc", "ghz"]


@pytest.mark.parametrize("name", ["multiplexed", "too-large", "beside-watchdog",
                                  "command-multiplexed"])
def test_twelve_events_share_seven_counters_and_scale(reports, name):
    (row,) = reports[name].rows
    for number in range(1, 13):
        assert row[f"i{number}"] == pytest.approx(5 * LOOP, rel=0.02)
        assert 20 < row[f"i{number}_counted_pct"] < 80


def test_a_command_reports_its_ipc(reports, shift):
    assert reports["command"].values("ipc") == [pytest.approx(1 / 2**shift, rel=0.02)]


def test_a_group_that_loses_its_room_is_split(reports):
    first, *_, last = reports["starved"].rows
    assert first["i1"] is None and "pinned_counted_pct" not in first
    for number in range(1, 13):
        assert last[f"i{number}"] == pytest.approx(last["pinned"], rel=0.05)


def test_events_that_the_processor_lacks_say_so(reports):
    assert reports["lacking"].status == 1
    assert "not supported by this processor" in reports["lacking"].stderr


def test_call_paths_have_their_sizes(reports):
    assert_three_paths(reports["paths"])


def test_the_kernel_is_unharmed(reports):
    assert_unharmed(reports)


def test_a_recording_replays_on_the_host_with_its_ipc(reports, shift, tmp_path):
    (tmp_path / "guest.rec").write_bytes(base64.b64decode(reports["recording"].stdout))
    replayed = subprocess.run([BUILD / "evtop", "--replay", tmp_path / "guest.rec", "-j",
                               "-P", "counters,overview"], capture_output=True, text=True, check=True).stdout
    assert replayed == reports["recorded"].stdout
    assert reports["recorded"].values("ipc", pane="counters", comm="puppet") == \
        [pytest.approx(1 / 2**shift, rel=0.01)] * 4


def test_blocked_time(reports):
    assert_waits(reports)


def test_the_live_heap(reports):
    assert_leaks(reports)


@pytest.mark.parametrize("event", ["stack_cpu_time", "instructions:u"])
def test_a_timer_and_a_counter_find_the_same_split(reports, event):
    found = reports["profile"].rows
    large = sum(row[event] for row in found
                if re.match("_start;.*;main;split;three_quarters;spin", row["stack"]))
    assert large / reports["profile"].total(event) == pytest.approx(0.75, abs=0.05)
