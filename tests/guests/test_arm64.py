import pytest

from guest import boot_arm64

LOOP = 100_000_000


@pytest.fixture(scope="module", params=[1, 2])
def shift(request):
    return request.param


@pytest.fixture(scope="module")
def reports(shift, tmp_path_factory):
    return boot_arm64(shift, tmp_path_factory.mktemp("guest"))


def busiest(result, field, **keys):
    return max((row for row in result.rows if all(row[k] == v for k, v in keys.items())),
               key=lambda row: row[field] or 0)


def test_a_loop_is_counted_for_its_process_and_thread(reports, shift):
    assert reports["process"].total("instructions:u") == pytest.approx(LOOP, rel=0.01)
    assert reports["process"].total("cycles:u") == pytest.approx(LOOP << shift, rel=0.01)
    assert reports["untargeted"].total("instructions:u") == pytest.approx(LOOP, rel=0.01)
    thread = reports["thread"]
    assert thread.total("inst_retired:u") == pytest.approx(LOOP, rel=0.01)
    assert thread.total("r8:u") == pytest.approx(LOOP, rel=0.01)
    assert thread.total("armv8_pmuv3/event=0x11/u") == pytest.approx(LOOP << shift, rel=0.01)


def test_a_loop_is_counted_for_its_cpu(reports):
    assert reports["cpu"].total("instructions:u", cpu=2) == pytest.approx(LOOP, rel=0.01)


def test_ipc(reports, shift):
    expected = pytest.approx(1 / 2**shift, rel=0.01)
    assert busiest(reports["process"], "instructions:u")["ipc"] == expected
    assert busiest(reports["cpu"], "instructions:u", cpu=2)["ipc"] == expected
    (process,) = [row for row in reports["pane"].rows if "pid" in row]
    assert (process["comm"], process["ipc"]) == ("puppet", expected)
    assert process["ghz"] == pytest.approx(1, rel=0.05)


@pytest.mark.parametrize("name", ["multiplexed", "too-large"])
def test_twelve_events_share_seven_counters_and_scale(reports, name):
    (row,) = reports[name].rows
    assert "pinned_counted_pct" not in row
    for number in range(1, 13):
        assert row[f"i{number}"] == pytest.approx(row["pinned"], rel=0.02)
        assert 20 < row[f"i{number}_counted_pct"] < 80


def test_events_that_the_processor_lacks_say_so(reports):
    assert reports["lacking"].status == 1
    assert "not supported by this processor" in reports["lacking"].stderr
