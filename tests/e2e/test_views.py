"""The tree, details, graphs, the heat map, saving, and the screen over SSH."""

import os
import re
import shutil
import subprocess
import time

import pytest

from harness import CPUS, EVTOP, WORKLOAD, needs_root, rows, run, started, state_of, wait_until, write_tree
from test_dialogs import answer, titles
from test_screen import has_rates, pids_on

pytestmark = pytest.mark.slow


@pytest.fixture
def family(workload):
    """A parent of 30 MiB, whose two children share that."""
    parent = workload("hold 30", "children 2")
    return [parent.pid, *sorted(parent.children())]


def test_a_log_can_be_a_tree(family):
    flags = ["-t", "-p", ",".join(map(str, [os.getpid(), *family])), "-e", "threads", "-o", "pid"]
    lines = run("-n", 1, "-d", 0.01, *flags).stdout.splitlines()
    assert [re.search(r"\d  (\D*puppet)$", line)[1] for line in lines[2:]] == \
        ["`-puppet", "  |-puppet", "  `-puppet"]
    assert [row["pid"] for row in rows(*flags)] == [os.getpid(), family[0], family[2], family[1]]


def test_a_folded_branch_shows_its_total(sized, family):
    screen = sized("-p", ",".join(map(str, family)), "-e", "processes,memory_pss_anon",
                   "-E", "share=memory_pss_anon / memory_anonymous")
    screen.expect(pids_on)
    screen.press("t")
    screen.expect(lambda text: re.search(r" 1 +10\.\dM +0\.3\d +└ puppet", text))
    screen.press("Down", "Space")
    screen.expect(lambda text: re.search(r" 3 +30\.\dM +0\.3\d +\[\+2] puppet", text) and "└" not in text)
    screen.press("+")
    screen.expect("├ puppet")
    screen.press("-", "Space")
    screen.press("F5")
    screen.expect(lambda text: "├" not in text)
    screen.press("V")
    screen.expect("├ puppet")


def test_enter_opens_a_process(sized, workload):
    target = workload("hold 25", "sleeping-threads 1", "spinning-threads 1")
    screen = sized("-p", target.pid, "-d", 0.1)
    screen.expect(pids_on)
    screen.press("Enter")
    text = screen.expect(lambda text: re.search(r"ANON +25\.\dM +·*▇{5}", text))
    assert WORKLOAD in text.replace("\n", "") and f"pid {target.pid}" in text
    assert sorted(int(tid) for tid in re.findall(rf"^ *{target.pid} +(\d+) ", text, re.M)) == target.tids()
    target.close()
    screen.expect("This row has gone")
    screen.press("Escape")
    screen.expect("[overview]")


def test_enter_opens_a_cpu_and_an_interface(sized):
    screen = sized("-d", 0.1)
    screen.expect(has_rates)
    screen.press("w", "Enter")
    screen.expect(lambda text: text.startswith("cpu 0") and re.search(r"STEAL% +\d+\.\d +·*[▁-▇]{3}", text))
    screen.press("Enter", "3", "Enter")
    screen.expect(lambda text: text.startswith("interface ") and re.search(r"RXERR/s +\d", text))


def test_graphs_follow_a_busy_cpu(sized, workload):
    workload(f"pin {CPUS[0]}", "spinning-threads 1")
    screen = sized("-d", 0.1, "-C", CPUS[0])
    screen.expect(lambda text: re.search(rf"^ +{CPUS[0]} +\d+\.\d.*[▆▇]{{5}}", text, re.M)
                  and re.search(r"^CPU .*% +·*[▁-▇]{5}", text, re.M))
    screen.resize(160, 50)
    screen.press("3")
    screen.expect(lambda text: re.search(r"^lo .*[▁-▇]{5}", text, re.M))


def test_many_cpus_become_a_heat_map(sized, tmp_path):
    def tick(step):
        lines = (f"cpu{cpu} {step * (cpu == 70)} 0 0 {step * (cpu != 70)} 0 0 0 0 0 0\n"
                 for cpu in range(256))
        write_tree(tmp_path, {"proc/next": "".join(lines)})
        (tmp_path / "proc/next").rename(tmp_path / "proc/stat")

    tick(0)
    screen = sized("--root", tmp_path, "-d", 0.2)
    steps = iter(range(100, 10**6, 100))
    text = screen.expect(lambda text: tick(next(steps)) or "highest 100.0 on CPU 70" in text)
    cells = re.findall(r"^ +\d+ ((?:[▁▇]{8} ?)+)$", text, re.M)
    assert "".join(cells).replace(" ", "") == "▁" * 70 + "▇" + "▁" * 185
    screen.press("1")
    screen.expect(lambda text: "highest" not in text and "WAIT%" in text)


def test_the_heat_map_has_lines_for_each_package_and_a_column_for_each_core(terminal, tmp_path):
    """Packages take turns in the numbering, and CPUs n and n + 64 are one core. CPU 71 is busy."""
    def tick(step):
        lines = (f"cpu{cpu} {step * (cpu == 71)} 0 0 {step * (cpu != 71)} 0 0 0 0 0 0\n"
                 for cpu in range(128))
        write_tree(tmp_path, {"proc/next": "".join(lines)})
        (tmp_path / "proc/next").rename(tmp_path / "proc/stat")

    for cpu in range(128):
        write_tree(tmp_path / f"sys/devices/system/cpu/cpu{cpu}/topology", {
            "physical_package_id": f"{cpu % 2}\n", "thread_siblings_list": f"{cpu % 64},{cpu % 64 + 64}\n"})
    tick(0)
    screen = terminal("--root", tmp_path, "-d", 0.2)
    steps = iter(range(100, 10**6, 100))
    text = screen.expect(lambda text: tick(next(steps)) or "highest 100.0 on CPU 71" in text)
    lines = re.findall(r"^(P\d)? +(\d+) ((?:[▁▇]{8} ?)+)$", text, re.M)
    assert [(package, int(first), cells.replace(" ", "")) for package, first, cells in lines] == [
        ("P0", 0, "▁" * 32), ("", 64, "▁" * 32), ("P1", 1, "▁" * 32), ("", 65, "▁▁▁▇" + "▁" * 28)]


def test_no_color_is_honoured(terminal):
    for setting, coloured in ("NO_COLOR=", True), ("NO_COLOR=1", False):
        screen = terminal(prefix=["env", setting])
        screen.expect(has_rates)
        assert bool(re.search(r"\x1b\[[34][0-7]m", screen.text("-e"))) == coloured


def test_w_saves_beside_the_users_own_file(terminal, tmp_path):
    written = "# mine\n[metric mine]\nexpr = threads + 1 ; keep this\n"
    own = write_tree(tmp_path, {"config/evtop/evtop.conf": written}) / "config/evtop/evtop.conf"
    screen = terminal("-P", "memory", "-M", "mine", size=(160, 50))
    screen.expect(has_rates)
    answer(screen, "=", "twice = 2 * mine")
    screen.expect("twice")
    screen.press("N", "R", "W")
    screen.expect("saved to ")
    later = terminal("-P", "network", size=(160, 50))
    later.expect(has_rates)
    later.press("<", "W")
    later.expect("saved to ")

    text = terminal("-P", "memory", size=(160, 50)).expect(pids_on)
    assert titles(text)[-3:] == ["mine", "twice", "COMMAND"] and "PID▼" in text
    terminal("-P", "network", size=(160, 50)).expect("RX+TX/s▼")
    assert own.read_text() == written and sorted(os.listdir(own.parent)) == ["evtop.conf", "saved.conf"]
    refused = terminal("--config", own)
    refused.press("W")
    refused.expect("not saved")


@needs_root
def test_evtop_ends_when_its_ssh_client_is_killed(tmp_path, network):
    for key in "host", "user":
        subprocess.run(["ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", tmp_path / key], check=True)
    write_tree(tmp_path, {
        "passwd": "root:*:0:0::/:/bin/sh\nsshd:*:65533:65533::/run/sshd:/bin/false\n",
        "known": "127.0.0.1 " + (tmp_path / "host.pub").read_text(),
        "sshd_config": f"ListenAddress 127.0.0.1\nHostKey {tmp_path}/host\nPidFile none\nStrictModes no\n"
                       f"AuthorizedKeysFile {tmp_path}/user.pub\nPasswordAuthentication no\n"})
    # Its account and its directory exist only in this mount namespace, and its port in `network`.
    setup = (f"mount --bind {tmp_path}/passwd /etc/passwd && mount -t tmpfs -o mode=755 none /run && "
             f"mkdir /run/sshd && exec {shutil.which('sshd')} -D -e -f {tmp_path}/sshd_config")
    with started([*network, "unshare", "--mount", "sh", "-c", setup],
                 stderr=subprocess.PIPE) as server:
        try:
            assert b"Server listening" in server.stderr.readline()
            with started(
                    [*network, "ssh", "-tt", "-F", "none", "-i", tmp_path / "user", "-o", "BatchMode=yes",
                     "-o", f"UserKnownHostsFile={tmp_path}/known", "root@127.0.0.1",
                     f"echo $$; TERM=not-on-this-server exec {EVTOP}"],
                    stdin=subprocess.PIPE, stdout=subprocess.PIPE) as client:
                pid = int(client.stdout.readline())
                wait_until(lambda: b"COMMAND" in client.stdout.read1())
                client.kill()
            time.sleep(2)
            assert not os.path.exists(f"/proc/{pid}") or state_of(pid) == "Z"
        finally:
            server.terminate()
