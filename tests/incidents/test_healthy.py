"""Busy is not sick: none of these loads may give a finding."""

import os
import re
import subprocess
from pathlib import Path

import pytest

from harness import CPUS, MIB, TOP, needs_root, wait_until
from stage import QUICK

pytestmark = [needs_root, pytest.mark.timeout(300)]
SECONDS = 10 if QUICK else 60


def watch(stage):
    """Also returns how busy the CPUs were meanwhile, from 0 to 1."""
    def ticks():
        return list(map(int, Path("/proc/stat").read_text().split()[1:9]))

    before = ticks()
    found = stage.why("-n", SECONDS)
    spent = [after - earlier for after, earlier in zip(ticks(), before)]
    return found, 1 - (spent[3] + spent[4]) / sum(spent)


@pytest.mark.skipif(QUICK, reason="left to the full suite")
def test_an_idle_machine(stage):
    assert watch(stage)[0] == []


def test_a_parallel_build(stage):
    """evtop's own, over and over."""
    (stage.directory / "build").mkdir()
    subprocess.run([TOP / "configure", "-q"], cwd=stage.directory / "build", check=True, capture_output=True)
    stage.start("sh", "-c",
                f"cd {stage.directory}/build && while make -s -j{len(CPUS)}; do make -s clean; done",
                stdout=subprocess.DEVNULL)
    found, busy = watch(stage)
    assert found == [] and busy > 0.8


def test_a_file_copy_that_fills_the_cache(stage):
    def cached():
        return int(re.search(r"\nCached: +(\d+)", Path("/proc/meminfo").read_text())[1]) * 1024

    source, copies = stage.directory / "source", stage.directory / "copies"
    space = os.statvfs(stage.directory)
    # A little more than all of memory, where there is room for that.
    count = min(os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGESIZE") * 5 // 4,
                space.f_bavail * space.f_frsize // 2) // (256 * MIB)
    source.write_bytes(os.urandom(MIB) * 256)
    copies.mkdir()
    stage.stack.callback(subprocess.run, ["rm", "-r", source, copies], check=True)
    copying = stage.start("sh", "-ec", f"while :; do for i in $(seq {count}); do "
                          f"cp --reflink=never {source} {copies}/$i; done; done")
    assert watch(stage)[0] == []
    assert copying.poll() is None and cached() > 1024 * MIB


NGINX = """
daemon off;
pid {0}/nginx.pid;
user root;
worker_processes auto;
events {{ }}
http {{
    access_log off;
    {1}
    server {{ listen 127.0.0.1:8080; root {0}; }}
}}
"""


def test_a_web_server_at_half_its_capacity(stage):
    def load(seconds, *flags):
        return stage.start("wrk", "-t1", "-c32", f"-d{seconds}", *flags, "http://127.0.0.1:8080/page",
                           stdout=subprocess.PIPE, text=True)

    def rate(process):
        return float(re.search(r"Requests/sec: +(\S+)", process.stdout.read())[1])

    place = stage.directory
    (place / "page").write_text("x" * 8192)
    (place / "nginx.conf").write_text(NGINX.format(place, "".join(
        f"{kind}_temp_path {place};" for kind in ("client_body", "proxy", "fastcgi", "uwsgi", "scgi"))))
    stage.start("nginx", "-e", "stderr", "-c", place / "nginx.conf")
    wait_until(lambda: ":8080" in stage.shell("ss -ltn"))
    capacity = rate(load(2))
    # wrk's delays are whole milliseconds, so the number of connections sets the rate.
    (place / "paced.lua").write_text("function delay() return 4 end")
    paced = load(SECONDS, "-s", place / "paced.lua", f"-c{max(round(capacity / 2 * 0.0052), 1)}")
    assert watch(stage)[0] == []
    assert rate(paced) == pytest.approx(capacity / 2, rel=0.3)
