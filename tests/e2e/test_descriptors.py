import os
import re
import resource
from pathlib import Path

from harness import AS_NOBODY, needs_bpf, needs_root, one_row, output_of, rows, run
from terminal import table

OPENER = """
import os, resource, socket, sys
resource.setrlimit(resource.RLIMIT_NOFILE, (200, 300))
log = open(sys.argv[1] + "/a\\x1b[2Jb", "w")
gone = open(sys.argv[1] + "/gone", "w+")
os.unlink(gone.name)
server = socket.create_server(("127.0.0.1", 0))
client = socket.create_connection(server.getsockname())
local = socket.socket(socket.AF_UNIX)
local.bind(sys.argv[1] + "/socket")
counter = os.eventfd(0)
input(f"{server.getsockname()[1]} {client.getsockname()[1]}\\n")
more = [os.dup(0) for _ in range(40)]
input("opened\\n")
"""


def listed(pid):
    return {int(fd): os.readlink(f"/proc/{pid}/fd/{fd}") for fd in os.listdir(f"/proc/{pid}/fd")}


def test_count_limit_and_growth(script, log, tmp_path, each_scan):
    process = script(OPENER, tmp_path)
    running = log("-P", "descriptors", "-p", process.pid)
    (row,) = running.next()
    assert (row["task_fds"], row["task_fd_limit"], row["fd_growth"]) == (len(listed(process.pid)), 200, 0)
    row = running.during(process.step)[-1]
    assert row["task_fds"] == len(listed(process.pid)) == 2 * row["fd_pct"] and row["fd_growth"] > 0
    lowered = running.during(lambda: resource.prlimit(process.pid, resource.RLIMIT_NOFILE, (100, 300)))
    assert lowered[-1]["task_fd_limit"] == 100


# Each child has a limit of its own, and a count up to beyond what the BPF program takes.
MANY_OPENERS = """
import os, resource, sys
alive, keeps_alive = os.pipe()
ready, is_ready = os.pipe()
for child in range(int(sys.argv[1])):
    if not os.fork():
        os.close(keeps_alive)
        resource.setrlimit(resource.RLIMIT_NOFILE, (2000 + child, 2000 + child))
        for fd in range(10, 10 + child * 7 % 1500, 1 + child % 3):
            os.dup2(0, fd)
        os.write(is_ready, b".")
        os._exit(len(os.read(alive, 1)))
    os.read(ready, 1)
input("ready\\n")
"""


@needs_bpf
def test_bpf_counts_many_processes_as_proc_does(script, tmp_path):
    threads = int(Path("/proc/loadavg").read_text().split()[3].split("/")[1])
    children = max(300, threads // 2)
    parent = script(MANY_OPENERS, children)
    logged = rows("-e", "task_fds,task_fd_limit", "--filter", f"ppid == {parent.pid}",
                  prefix=["strace", "-f", "-e", "openat", "-o", tmp_path / "calls"],
                  env={"ASAN_OPTIONS": "detect_leaks=0"})
    found = {row["pid"]: (row["task_fds"], row["task_fd_limit"]) for row in logged}
    # In each of two samples, /proc is left those with large tables: a third of them at most.
    assert 0 < (tmp_path / "calls").read_text().count('"limits"') < len(found) == children
    assert found == {pid: (len(os.listdir(f"/proc/{pid}/fd")),
                           resource.prlimit(pid, resource.RLIMIT_NOFILE)[0]) for pid in found}


def test_the_threads_of_a_leader_that_has_exited_still_have_descriptors(script):
    process = script("import ctypes, threading, time\n"
                     "def rest():\n"
                     "    while 'Z' not in open('/proc/self/stat').read().split(): time.sleep(0.01)\n"
                     "    input('alone\\n')\n"
                     "threading.Thread(target=rest).start()\n"
                     "ctypes.CDLL(None).pthread_exit(None)")
    assert one_row("-p", process.pid, "-e", "task_fds")["task_fds"] == 3


def test_the_list_is_procs(script, tmp_path):
    process = script(OPENER, tmp_path)
    server, client = process.said.split()
    found = {row["fd"]: (row["file_type"], row["file_mode"], row["file_name"])
             for row in rows("-P", "open_files", "-p", process.pid)}
    links = listed(process.pid)
    assert list(found) == sorted(links)
    assert [found[fd] for fd in (0, *range(3, 9))] == [
        ("pipe", "r", links[0]), ("file", "w", links[3]), ("file", "rw", f"{tmp_path}/gone (deleted)"),
        ("tcp", "rw", f"127.0.0.1:{server} listen"),
        ("tcp", "rw", f"127.0.0.1:{client} -> 127.0.0.1:{server} established"),
        ("unix", "rw", f"{tmp_path}/socket"), ("anon", "rw", "[eventfd]")]
    assert "add -p PID" in run("-b", "-P", "open_files", status=2).stderr


@needs_root
def test_file_capabilities_do_not_show_other_users_files(script, public, tmp_path):
    process = script(OPENER, tmp_path)
    output_of("setcap", "cap_dac_read_search,cap_sys_ptrace=ep", public / "evtop")
    result = run("-j", "-n", 1, "-d", 0.1, "-P", "open_files", "-p", process.pid, prefix=AS_NOBODY,
                 program=public / "evtop")
    assert result.stdout == "" and "that takes its own user, or root" in result.stderr


def test_l_lists_them_with_search_and_escape_returns_to_the_process(script, terminal, tmp_path):
    process = script(OPENER, tmp_path)
    screen = terminal("-p", process.pid, "-d", 0.1, size=(160, 30))
    screen.expect(lambda text: table(text, "PID"))
    screen.press("l")
    screen.expect("[eventfd]")
    screen.press("Escape")
    screen.expect(lambda text: "[overview]" in text and table(text, "PID"))
    screen.press("Down", "l")
    screen.expect(lambda text: "a?[2Jb" in text and re.search(rf"of python\S* \({process.pid}\)", text))
    screen.press("\\", "established", "Enter")
    screen.expect(lambda text: [row["FD"] for row in table(text, "PID")] == ["6"])
    screen.press("Escape")
    screen.expect("[eventfd]")
    screen.press("Escape")
    screen.expect(lambda text: "[overview]" in text and "open_files" not in text)
    screen.press("l")
    screen.expect("[eventfd]")
