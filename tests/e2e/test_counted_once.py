"""What the kernel reports twice, or in the wrong row, counts once and in the right one."""

import re
import subprocess
import sys

import pytest

from harness import FIXTURES, MIB, TOP, needs_root, one_row, parse, rows, run, total, write_tree
from test_captured_trees import interfaces

ON_DISK = ["env", "-C", TOP / "build"]  # a tmpfs would count no I/O
PRESSURE = FIXTURES / "kernels/6.12-amd64/t0"


@pytest.mark.usefixtures("each_scan")
def test_an_address_space_that_two_processes_share(workload, log):
    parent = workload("hold 64", "child-in-same-memory")
    (child,) = parent.children()
    columns = ["-e", "memory_pss_anon,memory_resident"]
    whole = one_row("-p", f"{parent.pid},{child}", "-a", *columns)
    assert whole["memory_pss_anon"] == pytest.approx(64 * MIB, abs=MIB) and "partial" not in whole
    assert whole["memory_resident"] == pytest.approx(64 * MIB, abs=4 * MIB)
    assert one_row("-p", child, *columns)["memory_pss_anon"] == pytest.approx(64 * MIB, abs=MIB)

    running = log(*columns, "--filter", f"pid == {child}")
    assert running.next()[0]["memory_pss_anon"] is None
    left_with_it = running.during(lambda: parent.do("exec"))[-1]
    assert left_with_it["memory_pss_anon"] == pytest.approx(64 * MIB, abs=MIB)
    assert left_with_it["memory_resident"] > 64 * MIB


def test_a_forked_child_keeps_its_share(workload):
    parent = workload("hold 64", "children 1")
    found = rows("-p", f"{parent.pid},{parent.children()[0]}", "-e", "memory_pss_anon")
    assert [row["memory_pss_anon"] for row in found] == [pytest.approx(32 * MIB, abs=MIB)] * 2


@pytest.mark.usefixtures("each_scan")
@pytest.mark.parametrize("kind", ["process", "thread"])
def test_a_thread_that_execs(workload, log, kind):
    target = workload(prefix=ON_DISK)
    running = log("-p", target.pid, "--rows", kind, "-e", "io_write_bytes,task_switches_voluntary")
    before = running.during(lambda: target.do("exec-in-thread 16"))
    after = running.during(lambda: target.do(""))
    assert total(before, "io_write_bytes") == pytest.approx(16 * MIB, abs=MIB)
    assert total(before, "task_switches_voluntary") >= 50
    assert sum(row["io_write_bytes"] or 0 for row in after) < MIB
    assert sum(row["task_switches_voluntary"] or 0 for row in after) < 25


@pytest.mark.usefixtures("each_scan")
@pytest.mark.parametrize("kind", ["process", "system"])
def test_writes_of_threads_that_no_sample_saw(workload, log, kind):
    target = workload("short-children 1 1", prefix=ON_DISK)
    running = log("-p", target.pid, "--rows", kind, "-e", "io_write_bytes")

    def write():
        with running.frozen():
            target.do("write-in-threads 5 2")

    found = running.during(write)
    assert total(found, "io_write_bytes") == pytest.approx(10 * MIB, abs=MIB)
    assert not any("partial" in row for row in found)


@pytest.mark.parametrize("flags", [["--rows", "user"], ["--rows", "cgroup"], ["--rows", "process"], ["-H"],
                                   ["-A"], ["--rows", "interface"], ["-a", "-p", 1], ["-a", "-u", 0]])
def test_the_machines_pressure_is_no_rows_own(flags):
    result = run("-j", "-n", 1, "-d", 0.02, "--root", PRESSURE, *flags, "-M", "pressure",
                 "-E", "whole=system(io_pressure_pct)")
    assert {(row["cpu_pressure_pct"], row["memory_pressure_pct"], row["io_pressure_pct"], row["whole"])
            for row in parse(result.stdout)} == {(None, None, None, 0)}
    reason = "no cgroup file system" if "cgroup" in flags else "no value on these .* rows; .* system()"
    assert re.search(f"io_pressure_pct: {reason}", result.stderr)


def test_pressure_alone_is_the_machines_and_prometheus_gives_it_to_no_user():
    assert one_row("--root", PRESSURE, "-M", "cpu_pressure_pct")["cpu_pressure_pct"] == 0
    text = run("-n", 1, "-d", 0.02, "--root", PRESSURE, "--format", "prometheus", "--rows", "user",
               "-M", "cpu_pct,cpu_pressure_pct").stdout
    assert "evtop_cpu_ratio{" in text and "pressure_ratio{" not in text


SEND = """
import socket
wire = socket.socket(socket.AF_PACKET, socket.SOCK_RAW)
wire.bind(("switch", 0))
loop = socket.socket(socket.AF_INET, socket.SOCK_DGRAM)
loop.bind(("127.0.0.1", 0))
for _ in range(40):
    wire.send(bytes.fromhex("020000000001 020000000002 88b5") + bytes(986))
    loop.sendto(bytes(500), loop.getsockname())
"""


@needs_root
def test_a_packet_through_a_bridge_leaves_once_and_one_on_loopback_never(network, workload, log):
    far = workload(prefix=["unshare", "--net"])
    subprocess.run([*network, "sh", "-ec", f"""
        ip link add port type veth peer name far netns {far.pid}
        ip link add switch type bridge mcast_snooping 0
        for link in port switch; do ip link set $link addrgenmode none; done
        ip link set port master switch up; ip link set switch up
        nsenter -t {far.pid} -n sh -c 'ip link set far addrgenmode none; ip link set far up'
        until bridge link | grep -q forwarding && ip link show switch | grep -q 'state UP'; do
            sleep 0.05
        done"""], check=True)
    inside = [*network, "unshare", "--mount", "sh", "-c", 'mount -t sysfs sysfs /sys && exec "$@"', "sh"]
    running = log("-a", "-e", "net_tx_bytes", "-M", "net_in_rate,net_out_rate", prefix=inside)
    found = running.during(lambda: subprocess.run([*network, sys.executable, "-c", SEND], check=True))
    assert total(found, "net_tx_bytes") == 40 * (2 * 1000 + 528)
    assert sum(row["net_out_rate"] * row["interval"] for row in found) == pytest.approx(40 * 1000)
    assert total(found, "net_in_rate") == 0


@needs_root
def test_the_header_leaves_loopback_out(network, workload, terminal):
    workload(prefix=network).start("udp 1000000")
    screen = terminal("-d", 0.2, prefix=network, size=(120, 24))
    text = screen.expect(lambda text: re.search(r"^(RX\+TX/s  )?lo +[1-9]", text, re.M))
    assert re.search(r"^Net +0/s .* in 0/s  out 0/s", text, re.M)


HOST = {"eth0/device/x": "", "eth1/device/x": "", "bond0/lower_eth0": "", "bond0/lower_eth1": "",
        "br0/lower_bond0": "", "br0/uevent": "DEVTYPE=bridge\n", "veth0/type": "1\n", "wg0/type": "65534\n"}


@pytest.mark.parametrize("sysfs, external, is_estimate", [
    (HOST, ["eth0", "eth1"], False),
    ({"eth0/device/x": "", "eth0/lower_vf": "", "vf/device/x": "", "vf/master/device/x": ""},
     ["eth0"], False),
    ({"eth0/device/x": "", "lan1/device/x": "", "lan1/uevent": "DEVTYPE=dsa\n"}, ["eth0"], False),
    ({"eth0/type": "1\n", "wg0/type": "65534\n", "vx0/uevent": "DEVTYPE=vxlan\n"}, ["eth0"], False),
    ({"eth0/type": "1\n", "veth1/type": "1\n"}, ["eth0", "veth1"], True),
    ({"venet0/type": "65535\n"}, ["venet0"], False),
    ({}, [], False),
], ids=["host", "virtual function", "switch", "container", "nested", "tunnel alone", "loopback alone"])
def test_which_interfaces_lead_out(across, tmp_path, sysfs, external, is_estimate):
    names = sorted({"lo", *(path.split("/")[0] for path in sysfs)})
    growth = {name: 10 ** place for place, name in enumerate(names)}
    trees = interfaces(tmp_path, dict.fromkeys(names, 1), {name: 1 + growth[name] for name in names})
    for tree in trees:
        write_tree(tree / "sys/class/net", sysfs)
    (found,) = across(trees, "-a", "-e", "external_rx_bytes")
    assert total(found, "external_rx_bytes") == sum(growth[name] for name in external)
    assert {(row.get("estimated", False), "partial" in row) for row in found} == {(is_estimate, False)}
