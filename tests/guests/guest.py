"""Boots a kernel with evtop and a scenario, and collects what the scenario reports."""

import json
import os
import re
import shutil
import signal
import subprocess
import threading
import time
from dataclasses import dataclass
from pathlib import Path

import pytest

HERE = Path(__file__).resolve().parent
BUILD = HERE.parents[1] / "build"
CACHE = Path(os.environ["GUEST_CACHE"])

WORKLOADS = ["puppet", "paths", "slow", "leaky", "incident"]
QEMU_FLAGS = "-accel tcg,thread=single -smp 4 -m 512 -nic none -display none -monitor none " \
             "-serial stdio -no-reboot".split()

# arm64 flushes up to 512 pages from the TLB one by one, as when it loads or frees a BPF program. QEMU
# ends a CPU's turn at each, and a busy CPU then takes 100 ms: 51 s in all, which is no stall of the kernel's.
ARM64_STALL_LIMITS = "rcupdate.rcu_cpu_stall_timeout=120 watchdog_thresh=60"
PAUSE_SECONDS = 1


@dataclass
class Result:
    status: int
    stdout: str
    stderr: str

    @property
    def rows(self):
        assert self.status == 0, self.stderr
        return [json.loads(line) for line in self.stdout.splitlines()]

    def values(self, field, **keys):
        return [row[field] for row in self.rows if all(row.get(k) == v for k, v in keys.items())]

    def total(self, field, **keys):
        return sum(self.values(field, **keys))


def assert_three_paths(result):
    assert "samples were lost" not in result.stderr
    for name, mib in ("large", 64), ("medium", 32), ("small", 16):
        found = sum(row["touched_bytes"] for row in result.rows
                    if re.fullmatch(f"_start;.*;main;take_paths;{name}_path;touch", row.get("stack", "")))
        assert found == pytest.approx(mib << 20, rel=0.1)


def assert_waits(reports):
    """Without BPF on arm64, the caller of a function that has no frame is not known."""
    for function, kind in {"on_pipe": "pipe", "on_socket": "network", "on_timer": "timer",
                           "on_condition": "condition", "take_the_lock": "lock"}.items():
        assert [row["wait_kind"] for row in reports["blocked"].rows
                if re.search(rf"^[^[].*;{function};.*_\[k\];.*_\[k\];", row["stack"])] == [kind]
    assert len(reports["blocked-without-bpf"].values("stack", wait_kind="network")) == 3
    assert any(";on_timer;" in stack for stack in reports["blocked-without-bpf"].values("stack"))
    assert re.fullmatch(r"read tcp 127\.0\.0\.1:\d+",
                        *reports["blocked-on"].values("blocked_on", comm="socket"))


def assert_leaks(reports):
    def live(name):
        return {re.sub(r".*;(by_\w+|leak)\b.*", r"\1", row["stack"]): row["heap_live_bytes"]
                for row in reports[name].rows if row.get("heap_live_blocks")}

    assert live("heap-every-way") == {
        "by_malloc": 100, "by_large_malloc": 5 << 20, "by_empty_malloc": 0, "by_calloc": 30300,
        "by_realloc": 400000, "by_null_realloc": 500, "by_failed_realloc": 600, "by_posix_memalign": 700,
        "by_aligned_alloc": 800, "by_memalign": 900, "by_strdup": 10, "by_sparse_frame": 11}
    assert live("heap-seccomp") == {"leak": 100000}


def assert_unharmed(reports):
    """A WARN taints the kernel. Other complaints of locking are only logged, as is a cgroup's OOM kill."""
    log = re.sub("puppet invoked oom-killer.*?Memory cgroup stats", "", reports["dmesg"].stdout, flags=re.S)
    assert reports["tainted"].stdout == "0\n", log
    assert "Linux version" in log
    assert not re.search("WARNING:|BUG:|Call [Tt]race", log), log


def install(program, system, image):
    """Copies a program or library into the image, with the libraries that it needs."""
    headers = subprocess.run(["readelf", "-ld", program], capture_output=True, text=True).stdout
    for loader in re.findall(r"interpreter: /(\S+)]", headers):
        (image / loader).parent.mkdir(exist_ok=True)
        shutil.copy(system / loader, image / loader)
    for name in re.findall(r"\(NEEDED\).*\[(\S+)]", headers):
        if not (image / "lib" / name).exists():
            triplet = "x86_64-linux-gnu" if system == Path("/") else "aarch64-linux-gnu"
            library = next(system.glob(f"lib/{triplet}/{name}"), None) or \
                system / f"usr/lib/{triplet}/{name}"
            shutil.copy(library, image / "lib")
            install(library, system, image)


def make_initramfs(directory, system, programs, scenario):
    image = directory / "image"
    for name in "bin", "lib", "tools":
        (image / name).mkdir(parents=True)
    shutil.copy(system / "bin/busybox", image / "bin")
    shutil.copy(HERE / "init.sh", image / "init")
    shutil.copy(HERE / scenario, image / "scenario.sh")
    for program in programs:
        shutil.copy(program, image / "tools")
        install(program, system, image)
    subprocess.run("chmod -R a+rX . && find . | cpio --quiet -o -H newc -R 0:0 >../initramfs",
                   shell=True, check=True, cwd=image)
    return directory / "initramfs"


def pause(qemu):
    """Takes the guest's CPUs away while its clock goes on, as a busy hypervisor does."""
    qemu.send_signal(signal.SIGSTOP)
    time.sleep(PAUSE_SECONDS)
    qemu.send_signal(signal.SIGCONT)
    print(file=qemu.stdin, flush=True)


def read_console(command):
    lines = []
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=subprocess.STDOUT,
                          encoding="utf-8", errors="replace") as qemu:
        deadline = threading.Timer(600, qemu.kill)
        deadline.start()
        try:
            for line in qemu.stdout:
                lines.append(line)
                if line == "@@ pause\n":
                    pause(qemu)
            assert qemu.wait() == 0, "".join(lines)
        finally:
            deadline.cancel()
            qemu.kill()
    return "".join(lines)


def boot(qemu, kernel, initramfs, parameters):
    output = read_console([*qemu, *QEMU_FLAGS, "-kernel", CACHE / kernel, "-initrd", initramfs,
                           "-append", f"{parameters} loglevel=1 panic=-1"])
    assert "@@ finished" in output, output
    reports = re.findall(r"@@ report (\S+) (\d+)\n(.*?)@@ stderr\n(.*?)@@ end\n", output, re.S)
    return {name: Result(int(status), out, err) for name, status, out, err in reports}


def boot_amd64(kernel, directory, scenario="amd64.sh", parameters="", with_fast_disk=False):
    bpf, counter = BUILD.parent / "bpf", directory / "syscalls.bpf.o"
    subprocess.run(["clang", "-target", "bpf", "-O2", "-g", "-I", bpf, "-c",
                    bpf / "examples/syscalls.bpf.c", "-o", counter], check=True)
    programs = [BUILD / "evtop", *(BUILD / "tests/workloads" / name for name in WORKLOADS), counter,
                *map(shutil.which, ["setcap", "setpriv", "chrt", "iostat", "unshare", "ipcrm"])]
    initramfs = make_initramfs(directory, Path("/"), programs, scenario)
    with open(directory / "disk", "wb") as disk:
        disk.truncate(64 << 20)
    drive = f"file={directory}/disk,format=raw,if=none,id=slow,throttling.iops-total=100"
    disks = ["-drive", drive, "-device", "nvme,drive=slow,serial=1"]
    if with_fast_disk:
        with open(directory / "fast", "wb") as disk:
            disk.truncate(512 << 20)
        disks += ["-drive", f"file={directory}/fast,format=raw,if=none,id=fast,cache=unsafe",
                  "-device", "nvme,drive=fast,serial=2"]
    return boot(["qemu-system-x86_64", "-cpu", "max", *disks], kernel, initramfs,
                f"console=ttyS0 {parameters}")


def boot_arm64(shift, directory):
    """Each instruction takes 2**shift cycles."""
    programs = [BUILD / "arm64/evtop", *(BUILD / "arm64/tests/workloads" / name for name in WORKLOADS),
                CACHE / "arm64-root/usr/bin/chrt"]
    initramfs = make_initramfs(directory, CACHE / "arm64-root", programs, "arm64.sh")
    return boot(["qemu-system-aarch64", "-M", "virt", "-cpu", "cortex-a72",
                 "-icount", f"shift={shift},sleep=off"], "6.1-arm64", initramfs,
                f"console=ttyAMA0 {ARM64_STALL_LIMITS}")
