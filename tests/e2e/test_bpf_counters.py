"""Counters that users write."""

import os
import shutil
import socket
import subprocess

import pytest

from harness import (AS_NOBODY, CPUS, MIB, WORKLOAD, TOP, attached_programs, needs_bpf, one_row, parse,
                     program_exists, rows, run, total, wait_until)

pytestmark = [needs_bpf, pytest.mark.slow]

EXAMPLES = TOP / "bpf/examples"
SYSCALLS = EXAMPLES / "syscalls.bpf.c"
GETPPID = {"x86_64": 110, "aarch64": 173}[os.uname().machine]
IN_TASK = ("EVTOP_KERNEL_STRUCT task_struct { %s; };\nEVTOP_CPU_COUNTER(n);\n"
           "EVTOP_ON(sched_wakeup) { evtop_add(n, evtop_read(((struct task_struct *)args[0])->%s)); }")


@pytest.fixture
def source(tmp_path):
    def write(text, name="mine.bpf.c"):
        (tmp_path / name).write_text("#include <evtop.h>\n" + text)
        return tmp_path / name
    return write


def on_getppid(declaration, action):
    """Only the workloads' calls count: every shell that starts on the machine makes one too."""
    get_current_comm = "((long (*)(char *, int))16)"
    is_ours = f"({{ char comm[4]; {get_current_comm}(comm, 4); comm[0] == 'p' && comm[1] == 'u'; }})"
    return f"{declaration};\nEVTOP_ON(sys_enter) {{ if (args[1] == {GETPPID} && {is_ours}) {action}; }}\n"


def test_the_example_counts_each_system_call_of_each_process(log, workload):
    first, second = workload(), workload()
    running = log("--bpf", SYSCALLS, "-e", "syscalls", "-E", "twice=2*syscalls")
    found = running.during(lambda: (first.do("getppid 12345"), second.do("getppid 777")))
    # It also writes its answer, and begins to read the next command.
    assert total(found, "syscalls", pid=first.pid) == 12345 + 2
    assert total(found, "syscalls", pid=second.pid) == 777 + 2
    assert total(found, "twice", pid=first.pid) == 2 * (12345 + 2)


def test_a_command_is_charged_with_descendants_that_no_sample_saw(source):
    path = source(on_getppid("EVTOP_PROCESS_COUNTER(calls)", "evtop_add(calls, 1)"))
    script = f"for i in 1 2 3 4 5 6 7 8; do {WORKLOAD} 'getppid 1000' exit; done"
    alone = parse(run("-j", "--bpf", path, "--", "sh", "-c", ":").stderr)[-1]["calls"]
    (summary,) = parse(run("-j", "--bpf", path, "--", "sh", "-c", script).stderr)
    assert summary["calls"] == alone + 8000 and "partial" not in summary


def test_a_counter_by_cpu_has_cpu_and_system_rows(source, log, workload):
    path = source(on_getppid("EVTOP_CPU_COUNTER(calls)", "evtop_add(calls, 1)"))
    worker = workload(f"pin {CPUS[-1]}")
    running = log("--bpf", path, "-A", "-e", "calls", "-E", "all=system(calls)")
    found = running.during(lambda: worker.do("getppid 50000"))
    assert total(found, "calls", cpu=CPUS[-1]) == pytest.approx(50000, abs=50)
    assert total(found, "all", cpu=CPUS[0]) == total(found, "calls")
    assert "no value on process rows" in run("--bpf", path, "--rows", "process", status=2).stderr


def test_a_level_is_shown_as_it_is_and_goes_with_its_process(source, log, workload):
    path = source(on_getppid("EVTOP_PROCESS_LEVEL(debt_bytes)", "evtop_add(debt_bytes, -3)"))
    worker = workload()
    running = log("--bpf", path, "-p", worker.pid)
    assert running.during(lambda: worker.do("getppid 5"))[-1]["debt_bytes"] == -15
    (entry,) = parse(run("-j", "--bpf", path, "--list", "debt_bytes").stdout)
    assert (entry["type"], entry["unit"]) == ("level", "bytes")


@pytest.mark.parametrize("kind, flag", [("PROCESS", "--rows=process"), ("CPU", "-A")])
def test_a_counter_that_falls_is_unknown(kind, flag, source, log, workload):
    path, worker = source(on_getppid(f"EVTOP_{kind}_COUNTER(n)", "evtop_add(n, -1)")), workload()
    found = log("--bpf", path, flag, "-e", "n,duration_time").during(lambda: worker.do("getppid 1"))
    assert {row["n"] for row in found} == {0, None}


def test_the_example_of_dropped_packets(log):
    def send_to_a_closed_port():
        with socket.socket(type=socket.SOCK_DGRAM) as closed, socket.socket(type=socket.SOCK_DGRAM) as out:
            closed.bind(("127.0.0.1", 0))
            closed.connect(closed.getsockname())  # so that it takes nothing from `out`
            for _ in range(5000):
                out.sendto(b"x", closed.getsockname())

    running = log("--bpf", EXAMPLES / "dropped_packets.bpf.c")
    # The rest of the machine drops a few too.
    assert 5000 <= total(running.during(send_to_a_closed_port), "dropped_packets") < 5500


def test_the_example_of_block_io(log, tmp_path):
    write = ["dd", "if=/dev/zero", f"of={tmp_path}/file", "bs=64k", "count=128", "oflag=direct"]
    if os.major(tmp_path.stat().st_dev) == 0:
        pytest.skip("the temporary directory is not directly on a block device")
    running = log("--bpf", EXAMPLES / "block_io.bpf.c", "--rows", "comm")
    found = running.during(lambda: subprocess.run(write, check=True, capture_output=True))
    assert total(found, "block_bytes", comm="dd") == pytest.approx(8 * MIB, rel=0.1)
    assert total(found, "block_requests", comm="dd") >= 128


def test_an_object_that_was_written_for_libbpf_alone(tmp_path, log, workload):
    (tmp_path / "plain.c").write_text(f"""
        #include <linux/bpf.h>
        #include <bpf/bpf_helpers.h>
        struct {{
            __uint(type, BPF_MAP_TYPE_PERCPU_HASH); __uint(max_entries, 4096);
            __uint(pinning, LIBBPF_PIN_BY_NAME); __type(key, __u32); __type(value, __u64);
        }} counter_a_rather_long_name SEC(".maps");
        SEC("tp_btf/sys_enter") int enter(__u64 *args) {{
            __u32 pid = bpf_get_current_pid_tgid() >> 32;
            __u64 zero = 0, *count;
            if (args[1] != {GETPPID}) return 0;
            bpf_map_update_elem(&counter_a_rather_long_name, &pid, &zero, BPF_NOEXIST);
            if ((count = bpf_map_lookup_elem(&counter_a_rather_long_name, &pid))) ++*count;
            return 0;
        }}
        char name[] SEC("license") = "GPL";""")
    subprocess.run(["clang", "-target", "bpf", "-O2", "-g", "-c", "plain.c",
                    f"-I/usr/include/{os.uname().machine}-linux-gnu"], cwd=tmp_path, check=True)
    worker = workload()
    running = log("--bpf", tmp_path / "plain.o", prefix=["env", "CLANG=/none"])
    found = running.during(lambda: worker.do(f"pin {CPUS[0]}", "getppid 70", f"pin {CPUS[-1]}", "getppid 7"))
    assert total(found, "a_rather_long_name", pid=worker.pid) == 77
    assert not os.path.exists("/sys/fs/bpf/counter_a_rather_long_name")


def test_the_configuration_names_files_and_attaches_only_those_in_use(tmp_path, log):
    shutil.copy(SYSCALLS, tmp_path)
    config = tmp_path / "evtop.conf"
    config.write_text("[evtop]\nbpf = syscalls.bpf.c\n[metric calls]\nexpr = rate(syscalls)\n"
                      "[pane busy]\ncolumns = calls\nfilter = syscalls > 0\n")
    assert "on_sys_enter" not in attached_programs(log("--config", config).process.pid)
    running = log("--config", config, "--bpf", tmp_path / "syscalls.bpf.c", "-P", "busy")
    assert "on_sys_enter" in attached_programs(running.process.pid)
    assert total(running.drain(), "calls", pid=running.process.pid) > 0


def test_nothing_stays_attached_after_a_kill(log):
    running = log("--bpf", SYSCALLS, "-e", "syscalls,sock_tx_bytes,runq_latency_max,cs")
    programs = attached_programs(running.process.pid)
    assert len(programs) == 9 and all(map(program_exists, programs.values()))
    running.kill()
    wait_until(lambda: not any(map(program_exists, programs.values())), "the programs to go")


def test_a_full_map_marks_its_values(source, log, workload):
    path = source("#undef EVTOP_MAX_PROCESSES\n#define EVTOP_MAX_PROCESSES 3\n"
                  + on_getppid("EVTOP_PROCESS_COUNTER(calls)", "evtop_add(calls, 1)"))
    workers = [workload() for _ in range(4)]
    running = log("--bpf", path, "-a")
    assert "partial" not in running.during(lambda: workers[0].do("getppid 1"))[-1]
    assert running.during(lambda: [worker.do("getppid 1") for worker in workers])[-1]["partial"]
    for worker in workers[:3]:
        worker.close()
    wait_until(lambda: "partial" not in running.next()[0], "ended processes to leave the map")


@pytest.mark.parametrize("text, expected", [
    ("EVTOP_CPU_COUNTER(n);\nEVTOP_ON(sys_enter) { evtop_add(n, 1) }", ["mine.bpf.c:3:", "expected ';'"]),
    ("EVTOP_CPU_COUNTER(n);\nEVTOP_ON(sys_enter) { evtop_add(m, 1); }", ["mine.bpf.c:3:", "value_of_m"]),
    ("EVTOP_CPU_COUNTER(n);\nEVTOP_ON(sys_enter) {\nevtop_add(n, *(long *)args[0]);\n}",
     ["verifier refuses", "at: evtop_add(n, *(long *)args[0]);", "invalid mem access"]),
    (IN_TASK % ("long prio", "prio"), ["another size in this kernel"]),
    (IN_TASK % ("int prioo", "prioo"), ["task_struct.prioo", "has no such field"]),
    ("EVTOP_CPU_COUNTER(n);\nEVTOP_ON(nothing) {}", ["raw_tp/nothing: this kernel has no such hook"]),
    ("EVTOP_CPU_COUNTER(n);\nEVTOP_ON(sys_enter_openat) {}", ["args[1] is the call's number"]),
    ("EVTOP_CPU_COUNTER(n);\nEVTOP_ON(sys_enter) { evtop_add(n, args[4]); }", ["more args"]),
    ("EVTOP_CPU_COUNTER(n);", ["hooks nothing"]),
    ("EVTOP_ON(sys_enter) {}", ["defines no event"]),
    ("EVTOP_MAP(counter_n, EVTOP_PERCPU_ARRAY, 2);", ["counter_n must have", "one entry"]),
    ("EVTOP_CPU_COUNTER(cycles);", ["already an event named cycles"]),
    ("EVTOP_CPU_COUNTER(cpu_pct); EVTOP_ON(sys_enter) {}", ["already a metric named cpu_pct"]),
    ("EVTOP_CPU_COUNTER(interval); EVTOP_ON(sys_enter) {}", ["'interval' cannot name"]),
])
def test_mistakes_are_explained_in_a_few_lines(source, text, expected):
    message = run("--check", "--bpf", source(text), status=2).stderr
    assert all(part in message for part in expected) and len(message.splitlines()) < 12, message


def test_files_that_cannot_be_used_say_why():
    assert "not compiled for BPF" in run("--bpf", WORKLOAD, status=2).stderr
    assert "No such file" in run("--bpf", "/none.c", status=2).stderr
    assert "install clang" in run("--bpf", SYSCALLS, env={"CLANG": "/none"}, status=2).stderr


def test_a_source_as_windows_saves_it(tmp_path):
    path = tmp_path / "-SYSCALLS.C"
    path.write_bytes(b"\xef\xbb\xbf" + SYSCALLS.read_bytes().replace(b"\n", b"\r\n"))
    assert one_row("--bpf", path.name, "-a", prefix=["env", "-C", tmp_path])["syscalls"] > 0


def test_without_privilege_the_event_is_unknown_and_the_rest_works(public):
    shutil.copy(SYSCALLS, public)
    arguments = ["--bpf", public / SYSCALLS.name, "-a", "-e", "syscalls,stat_switches"]
    result = run("-j", "-n", 1, "-d", 0.1, *arguments, prefix=AS_NOBODY, program=public / "evtop")
    (row,) = parse(result.stdout)
    assert row["syscalls"] is None and row["stat_switches"] > 0 and "--doctor" in result.stderr
    assert rows("--no-bpf", *arguments)[0]["syscalls"] is None


@pytest.mark.parametrize("by_flag", [True, False], ids=["flag", "configuration"])
def test_no_bpf_runs_no_compiler(tmp_path, by_flag):
    config = tmp_path / "evtop.conf"
    config.write_text(f"[evtop]\nbpf = {'' if by_flag else SYSCALLS}\n[metric twice]\nexpr = 2 * syscalls\n")
    result = run("--no-bpf", "--config", config, *(["--bpf", SYSCALLS] if by_flag else []),
                 "-j", "-n", 1, "-d", 0.01, "-a", "-e", "syscalls,twice,uptime", env={"CLANG": "/none"})
    (row,) = parse(result.stdout)
    assert (row["syscalls"], row["twice"]) == (None, None) and row["uptime"] > 0
    assert f"{SYSCALLS} is left out: --no-bpf" in result.stderr
