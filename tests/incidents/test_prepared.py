"""What cannot be staged: a hypervisor's theft and a processor's heat, from files that change."""

import os
import time
from concurrent.futures import ThreadPoolExecutor

from harness import parse, run

THROTTLE = "sys/devices/system/cpu/cpu0/thermal_throttle"


def write_machine(root, seconds, stolen, hot):
    """Each file is replaced whole, as the kernel's are read."""
    ticks = f"0 0 0 {int(100 * seconds * (1 - stolen))} 0 0 0 {int(100 * seconds * stolen)} 0 0"
    for name, text in {"proc/stat": f"cpu  {ticks}\ncpu0 {ticks}\n",
                       f"{THROTTLE}/core_throttle_total_time_ms": f"{int(1000 * seconds * hot)}\n",
                       f"{THROTTLE}/package_throttle_total_time_ms": "7000\n"}.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / "next").write_text(text)
        os.replace(root / "next", root / name)


def test_steal_and_heat(tmp_path):
    machines = {tmp_path / "robbed": (0.4, 0), tmp_path / "hot": (0.02, 0.3), tmp_path / "well": (0.02, 0.01)}
    start = time.monotonic()
    for root, shares in machines.items():
        write_machine(root, 0, *shares)
    with ThreadPoolExecutor(3) as pool:
        runs = [pool.submit(run, "--why", "-j", "--root", root, status=0 if root.name == "well" else 3)
                for root in machines]
        while not all(each.done() for each in runs):
            time.sleep(0.02)
            for root, shares in machines.items():
                write_machine(root, time.monotonic() - start, *shares)
    assert [[(row["rule"], row["subject"], row["culprit"]) for row in parse(each.result().stdout)]
            for each in runs] == [[("steal", "machine", None)], [("thermal_throttling", "machine", None)], []]
