"""Checks that intervals do not drift, and lose no traffic. Needs a fresh network namespace."""

import json
import socket
import subprocess
import sys
import threading
import time
from pathlib import Path

EVTOP = Path(__file__).resolve().parents[2] / "build/evtop"
INTERVALS, INTERVAL_SECONDS = 600, 0.1
TRAFFIC_SECONDS = 57


def loopback_bytes() -> int:
    return int(Path("/proc/net/dev").read_text().split("lo:")[1].split()[0])


def send_traffic() -> None:
    until = time.monotonic() + TRAFFIC_SECONDS
    with socket.socket(socket.AF_INET, socket.SOCK_DGRAM) as own:
        own.bind(("127.0.0.1", 0))
        size = 0
        while time.monotonic() < until:
            size = (size + 37) % 1400
            own.sendto(bytes(size), own.getsockname())
            own.recv(2000)
            time.sleep(0.001)


def main() -> int:
    subprocess.run(["ip", "link", "set", "lo", "up"], check=True)
    before, start = loopback_bytes(), time.monotonic()
    command = [EVTOP, "-j", "-n", str(INTERVALS), "-d", str(INTERVAL_SECONDS), "-e", "net_rx_bytes"]
    sender = threading.Thread(target=send_traffic)
    logged = []
    with subprocess.Popen(command, stdout=subprocess.PIPE) as evtop:
        for line in evtop.stdout or ():
            logged.append(json.loads(line)["net_rx_bytes"])
            if len(logged) == 1:
                sender.start()
    late = time.monotonic() - start - INTERVALS * INTERVAL_SECONDS
    sender.join()
    counted = loopback_bytes() - before

    print(f"{len(logged)} intervals of {INTERVAL_SECONDS} s, start-up included, ended "
          f"{late * 1000:.1f} ms late (target: within one interval)")
    print(f"bytes logged: {sum(logged)}; by the kernel: {counted} (target: the same)")
    return 0 if (len(logged), sum(logged)) == (INTERVALS, counted) and \
        abs(late) < INTERVAL_SECONDS else 1


if __name__ == "__main__":
    sys.exit(main())
