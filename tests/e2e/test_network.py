import subprocess
import sys

import pytest

from harness import needs_root, run, total

EVENTS = [f"net_rx_{name}" for name in
          "bytes packets errors drop fifo frame compressed multicast".split()]
EVENTS += [f"net_tx_{name}" for name in
           "bytes packets errors drop fifo colls carrier compressed".split()]
HEADERS = 20 + 8  # IP and UDP; loopback does not count its Ethernet header

SEND = """
import socket
receiver = socket.socket(socket.AF_INET, socket.SOCK_DGRAM)
receiver.bind(("127.0.0.1", 0))
for _ in range(250):
    receiver.sendto(bytes(1000), receiver.getsockname())
    receiver.recv(2000)
"""

SEND_FRAMES = """
import socket
wire = socket.socket(socket.AF_PACKET, socket.SOCK_RAW)
wire.bind(("left", 0))
for _ in range(40):
    wire.send(bytes.fromhex("020000000001 020000000002 88b5") + bytes(486))
"""


def add_pair(network):
    for command in ["link add left type veth peer name right",
                    "link set left addrgenmode none", "link set right addrgenmode none",
                    "link set left up", "link set right up"]:
        subprocess.run([*network, "ip", *command.split()], check=True)


def python(network, code):
    subprocess.run([*network, sys.executable, "-c", code], check=True)


@needs_root
@pytest.mark.parametrize("kind", ["interface", "system"])
def test_known_traffic_is_counted_exactly(network, log, kind):
    found = log("--rows", kind, "-e", ",".join(EVENTS), prefix=network).during(
        lambda: python(network, SEND))
    expected = dict.fromkeys(EVENTS, 0)
    expected.update(net_rx_packets=250, net_tx_packets=250,
                    net_rx_bytes=250 * (1000 + HEADERS), net_tx_bytes=250 * (1000 + HEADERS))
    assert {event: total(found, event) for event in EVENTS} == expected


@needs_root
def test_directions_and_interfaces_are_told_apart(network, log):
    add_pair(network)
    running = log("--rows", "interface", "-e", "net_rx_bytes,net_tx_bytes", prefix=network)
    found = running.during(lambda: python(network, SEND_FRAMES))
    assert [total(found, event, interface=name) for name in ("left", "right")
            for event in ("net_tx_bytes", "net_rx_bytes")] == [20000, 0, 0, 20000]


@needs_root
def test_an_interface_made_again_is_no_spike(network, log):
    add_pair(network)
    python(network, SEND_FRAMES)
    running = log("--rows", "interface", "-e", "net_tx_bytes", prefix=network)

    def make_again():
        with running.frozen():
            subprocess.run([*network, "ip", "link", "del", "left"], check=True)
            add_pair(network)

    growth = [row["net_tx_bytes"] for row in running.during(make_again)
              if row["interface"] == "left"]
    assert set(growth) == {0, None}
    assert growth.count(None) == 1


@pytest.mark.parametrize("flags", [["--rows", "process"], ["-H"], ["--rows", "cgroup"],
                                   ["-p", 1], ["-p", 1, "-a"], ["-u", "root"]])
@pytest.mark.parametrize("event, instead", [("net_rx_bytes", "sock_rx_bytes"),
                                            ("schedstat_wait", "task_wait")])
def test_they_are_refused_for_a_process_with_the_reason(flags, event, instead):
    message = run("-n", 1, "-e", event, *flags, status=2).stderr
    assert f"{event} says nothing about a process" in message
    assert instead in message
