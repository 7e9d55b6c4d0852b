"""Each incident is staged on this kernel, and --why must give its finding and no other.

tests/guests/test_incidents.py has those that take a cgroup, a sysctl or all of a machine's memory.
"""

import os
import re
import shutil
import signal
import tempfile
from pathlib import Path

import pytest

from harness import AS_NOBODY, CPUS, EVTOP, MIB, needs_root, parse_time, wait_until
from stage import QUICK

pytestmark = [needs_root, pytest.mark.skipif(len(CPUS) != os.cpu_count() or len(CPUS) < 2,
                                             reason="needs two CPUs or more, and all of them")]
PINNED = ["taskset", "-c", CPUS[-1]]


def cpu_contention(stage):
    return "machine", "spin", stage.incident("spin", 3 * len(CPUS))


def one_cpu_contention(stage):
    stage.incident("spin", 1, prefix=PINNED)
    return f"cpu {CPUS[-1]}", "spin", stage.incident("spin", 4, prefix=PINNED)


def process_storm(stage):
    return "machine", "fork-loop", stage.incident("fork-loop")


def zombies(stage):
    stage.incident("zombies", 20)
    return "machine", "zombies", stage.incident("zombies", 300)


def descriptors(stage):
    stage.incident("many-files", 400)
    pid = stage.incident("near-limit", 100)
    return f"near-limit ({pid})", "near-limit", pid


def stuck_task(stage):
    pid = stage.incident("stuck")
    return f"stuck ({pid})", "stuck", pid


def memory_growth(stage):
    """At this rate it would all be gone in about five minutes."""
    meminfo = Path("/proc/meminfo").read_text()
    room = sum(int(re.search(rf"{key}: +(\d+)", meminfo)[1]) for key in ("MemAvailable", "SwapFree"))
    return "machine", "grow", stage.incident("grow", room * 1024 // MIB // 250 + 1)


def fs_full(stage):
    place = stage.directory / "full"
    stage.shell(f"mkdir {place}; mount -t tmpfs -o size=10m full {place}; fallocate -l 9900k {place}/file")
    return str(place), None, None


def fs_inodes(stage):
    place = stage.directory / "crowded"
    stage.shell(f"mkdir {place}; mount -t tmpfs -o nr_inodes=100 crowded {place};"
                f"cd {place}; touch $(seq 97)")
    return str(place), None, None


def listen_overflow(stage):
    return "tcp 127.0.0.1:8001", "never-accept", stage.incident("never-accept", 8001)


def udp_drops(stage):
    return "udp 127.0.0.1:8002", "never-read", stage.incident("never-read", 8002)


def interface_drops(stage):
    """The sender's own queue takes the packets, and the link then finds them too large."""
    stage.shell("ip link add wide type veth peer name narrow mtu 600; ip link set wide mtu 1500 up;"
                "ip link set narrow up; ip address add 192.0.2.1/24 dev wide;"
                "ip neighbour add 192.0.2.2 lladdr 02:00:00:00:00:02 dev wide")
    stage.incident("trickle", 9, "192.0.2.2")
    return "narrow", None, None


def retransmits(stage):
    """Loopback drops the segments whose IP id ends in three zero bits: one in eight."""
    stage.shell("ip link set lo mtu 1500 gso_max_segs 1; ip link add nowhere up type veth peer name void;"
                "ip link set void up; tc qdisc add dev lo clsact;"
                "tc qdisc add dev lo root tbf rate 50mbit burst 64k limit 4m;"
                "tc filter add dev lo ingress u32 match ip dport 8003 0xffff match u16 0 0x7 at 4 "
                "action mirred egress redirect dev nowhere")
    stage.incident("streams", 8003)
    return "machine", None, None


def cpu_interrupts(stage):
    """Each packet crosses a long chain of bridges, all in the sender's soft interrupt."""
    links = ["link add in0 type veth peer name out0", "link set in0 up"]
    for i in range(1, 100):
        links += [f"link add in{i} type veth peer name out{i}", f"link add bridge{i} up type bridge",
                  f"link set out{i - 1} master bridge{i} up", f"link set in{i} master bridge{i} up"]
    (stage.directory / "links").write_text("\n".join([*links, "link set out99 up"]))
    stage.shell(f"ip -batch {stage.directory}/links; ip address add 198.51.100.1/24 dev in0;"
                "ip neighbour add 198.51.100.2 lladdr 02:00:00:00:00:02 dev in0")
    stage.incident("flood", 9, "198.51.100.2", prefix=PINNED)
    return f"cpu {CPUS[-1]}", None, None


# These leave the CPUs idle, and do not explain each other.
QUIET = [zombies, descriptors, stuck_task, memory_growth, fs_full, fs_inodes, listen_overflow, udp_drops,
         interface_drops]
ALONE = [cpu_contention, one_cpu_contention, process_storm, cpu_interrupts, retransmits]
TOGETHER = [[process_storm], [cpu_interrupts], [retransmits], [one_cpu_contention, *QUIET]]


def begin(stage, incidents):
    return sorted((incident.__name__, *incident(stage)) for incident in incidents)


@pytest.mark.parametrize("incidents", TOGETHER if QUICK else [[each] for each in QUIET + ALONE],
                         ids=lambda incidents: "+".join(each.__name__ for each in incidents))
def test_the_subject_and_the_culprit_within_ten_seconds(stage, incidents):
    expected = begin(stage, incidents)
    assert stage.why() == expected


def test_three_at_once_and_from_their_recording(stage):
    """They begin after the recording does, and end before it."""
    recording = stage.directory / "night.rec"
    recorder = stage.start(EVTOP, "-q", "--record", recording)
    wait_until(lambda: recording.exists() and recording.stat().st_size > 1000)
    expected = begin(stage, [cpu_contention, zombies, listen_overflow])
    assert stage.why() == expected
    live = {row["rule"]: row for row in stage.rows}
    assert [row["severity"] for row in stage.rows] == sorted(row["severity"] for row in stage.rows)
    recorder.terminate()
    assert recorder.wait() == 0

    assert stage.why("--replay", recording) == expected
    for row in stage.rows:
        assert parse_time(row["since"]) == pytest.approx(parse_time(live[row["rule"]]["since"]), abs=2.5)


@pytest.mark.skipif(QUICK, reason="left to the full suite")
@pytest.mark.parametrize("incidents", [[cpu_contention, zombies, stuck_task, descriptors], [process_storm]],
                         ids=["four", "storm"])
def test_without_privilege(stage, incidents):
    expected = begin(stage, incidents)
    with tempfile.TemporaryDirectory() as public:
        os.chmod(public, 0o755)
        assert stage.why(prefix=AS_NOBODY, program=shutil.copy(EVTOP, public)) == expected


@pytest.mark.skipif(QUICK, reason="left to the full suite")
def test_equal_processes_are_blamed_by_name_or_not_at_all(stage):
    pids = [stage.incident("spin", len(CPUS)) for _ in range(3)]
    assert stage.why() == [("cpu_contention", "machine", "spin", None)]
    os.kill(pids[0], signal.SIGKILL)
    stage.start("sh", "-c", f"for i in $(seq {2 * len(CPUS)}); do yes >/dev/null & done; wait")
    assert stage.why() == [("cpu_contention", "machine", None, None)]
