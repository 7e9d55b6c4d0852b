"""What gets the screen's room, what its titles and notes say, and how it is without privilege."""

import os
import re
import subprocess

import pytest

from harness import AS_NOBODY, BUILT_WITH_LIBZSTD, configured, has_pmu, needs_root, rows, run, started
from terminal import lines_of, table
from test_screen import PANES, has_rates, pids_on

KEYS = dict(zip("023456789C", PANES))
pytestmark = pytest.mark.slow


def titles_of(text, first):
    return [line for line in text.splitlines() if line.split()[:1] == [first]][-1].split()


@pytest.fixture
def crowd(workload):
    """Enough processes to fill any screen here."""
    return workload("children 60")


@needs_root
@pytest.mark.parametrize("user", ["root", "nobody"])
def test_a_small_screen_has_fourteen_processes_and_the_whole_header(terminal, crowd, network, public, user):
    """The traffic makes an interface ask for room too."""
    with started([*network, "sh", "-c", "while :; do ip route get 127.0.0.1; bash -c "
                  "'echo >/dev/udp/127.0.0.1/9'; sleep 0.5; done"], stdout=subprocess.DEVNULL) as talker:
        screen = terminal(program=public / "evtop", prefix=network + AS_NOBODY * (user == "nobody"))
        text = screen.expect(lambda text: has_rates(text) and len(process_lines(text)) >= 14
                             and ("\nRX+TX/s  lo " in text or "In a container" in text))
        talker.kill()
    assert [line.split()[0] for line in lines_of(text)[1:5]] == ["CPU", "Mem", "Disk", "Net"]
    assert re.search(r"^(CPU\d+ .*%|CPU% .*highest)", text, re.M) or os.cpu_count() == 1
    assert "IPC" not in text and "PMU" not in text


def test_the_cpus_keep_their_line_when_the_bar_takes_two(terminal, crowd):
    screen = terminal()
    screen.expect(has_rates)
    screen.press("K")
    screen.expect(lambda text: re.search(r"^kernel threads hidden\nCPU", text, re.M))


def test_l_is_for_the_first_process_if_none_is_chosen(terminal, workload):
    first, second = workload(), workload()
    screen = terminal("-P", "runqueue", "--filter", f"pid == {first.pid} | pid == {second.pid}", "-o", "pid")
    screen.expect(lambda text: len(pids_on(text)) == 2)
    screen.press("w", "Down", "l")
    screen.expect(f"of puppet ({max(first.pid, second.pid)})")


def process_lines(text):
    """Those that have ended have rows too: by name, or without BPF one for all."""
    return re.findall(r"^ *(?:\d+|-) \S+ +[A-Z] |\[unaccounted]$", text, re.M)


@needs_root
def test_an_interface_appears_with_its_traffic(terminal, network):
    screen = terminal("-d", 0.1, size=(160, 50), prefix=network)
    assert "INTERFACE" not in screen.expect(lambda text: "RECENT CPU%" in text and "▁▁▁▁" in text)
    subprocess.run([*network, "bash", "-c", "echo >/dev/udp/127.0.0.1/9"], check=True)
    screen.expect(lambda text: re.search(r"^INTERFACE .*\nlo ", text, re.M))
    screen.expect(lambda text: "INTERFACE" not in text)
    screen.press("3")
    screen.expect("\nlo ")


@pytest.mark.skipif(has_pmu(), reason="needs a machine with no PMU")
def test_a_column_that_cannot_be_filled_gives_way_and_its_note_goes(terminal):
    """The interval is long, so the note must go with no refresh."""
    screen = terminal("-d", 1000, size=(160, 50))
    text = screen.expect("(no PMU), as in many virtual machines (CPUs: IPC)")
    assert "IPC" not in titles_of(lines_of(text)[6], "CPU")
    screen.expect(lambda text: "PMU" not in text and "h help+notes" in text)
    screen.press("h")
    screen.expect("(CPUs: IPC)")
    terminal("-P", "overview_cpus", "-M", "ipc").expect(lambda text: re.search(r"%  +IPC", text))


def test_the_overview_has_a_process_s_writes(terminal, script, tmp_path):
    writer = script("import os, sys, time\nfile = os.open(sys.argv[1], os.O_CREAT | os.O_WRONLY)\nprint()\n"
                    "sys.stdout.flush()\nwhile True: os.write(file, bytes(100000)); time.sleep(0.1)",
                    tmp_path / "file")
    if not rows("-d", 0.5, "-p", writer.pid, "-e", "io_write_bytes")[0]["io_write_bytes"]:
        pytest.skip("the temporary directory is not on a disk")
    terminal("-p", writer.pid).expect(
        lambda text: [row for row in table(text, "PID")
                      if re.fullmatch(r"[89]\d\dK|[01]\.\d\dM", row["WRITE/s"])])


def test_every_pane_has_a_key_in_a_bar_that_fits(terminal):
    screen = terminal()
    for key, name in reversed(KEYS.items()):
        screen.press(key)
        bar = lines_of(screen.expect(f"[{name}]"))[5]
        assert [word[0] for word in bar.split()[:10]] == [each if each != key else "[" for each in KEYS]
        assert "…" not in bar
    screen.press("Enter")
    screen.expect("Esc back")
    screen.press("7")
    screen.expect("[tcp]")


def test_titles_stand_apart_and_say_what_they_are(sized):
    screen = sized()
    for key in KEYS:
        screen.press(key)
        text = screen.expect(lambda text: f"[{KEYS[key]}]" in text and has_rates(text))
        assert not re.search(r"[▼▲]\S| (WAIT%|ON|P50|P99|MAX|ANON|RSS|RSS-ANON)[ ▼]", text)


def test_a_released_title_still_names_its_column():
    by_title, by_name = (run("-j", "-n", 1, "-d", 0.05, "-P", "memory", "-p", os.getpid(), "-o", order).stdout
                         for order in ("ANON", "memory_pss_anon"))
    assert re.sub(r":[^,]*", "", by_title) == re.sub(r":[^,]*", "", by_name)
    run("-n", 1, "-d", 0.05, "-o", "wait%")


def test_the_help_names_the_header_s_metrics(terminal):
    screen = terminal(size=(160, 200))
    screen.press("h")
    screen.expect(lambda text: re.search(r"CPU +host_cpu_pct: .* out of 100 for all together", text))
    screen.expect("The header has host_cpu_pct")


@needs_root
def test_without_privilege_memory_is_sorted_by_what_is_known(terminal, workload, public):
    large, larger = workload("hold 300"), workload("hold 400")
    screen = terminal("-P", "memory", program=public / "evtop", prefix=AS_NOBODY)
    text = screen.expect(lambda text: "RES▼" in text and {large.pid, larger.pid} <= set(pids_on(text)))
    assert pids_on(text).index(larger.pid) < pids_on(text).index(large.pid)
    assert re.search(rf"^ *{larger.pid} root .* 40\dM ", text, re.M)
    screen.expect(
        lambda text: re.search(r"^other users' processes need privilege.*\s\(processes: PSS", text, re.M))
    screen.press("N", ">", ">")
    screen.expect("PSS▼")


@pytest.mark.skipif(not BUILT_WITH_LIBZSTD, reason="needs a build with libzstd")
def test_a_replay_shows_the_memory_that_was_recorded(terminal, workload, tmp_path):
    target = workload("hold 30")
    run("-q", "--record", tmp_path / "file", "-n", 2, "-d", 0.05, "-p", target.pid)
    text = terminal("--replay", tmp_path / "file", "-P", "memory").expect("RES▼")
    assert "PSS" not in titles_of(text, "PID") and re.search(rf"^ *{target.pid} .* 3\d\.\dM ", text, re.M)
    assert re.search(r"^not recorded.*\s\(processes: PSS", text, re.M)


def test_a_column_that_only_logs_have_can_be_added(terminal, workload):
    screen = terminal("-P", "memory", "-p", workload().pid)
    screen.expect(pids_on)
    screen.press("e", *"memory_rss", "Enter")
    screen.expect(lambda text: pids_on(text) and "RSS" in titles_of(text, "PID"))


def test_a_finding_is_told_in_full_at_one_key(terminal, tmp_path):
    screen = terminal(*configured(tmp_path, f"""
[rule mine]
rows = system
when = 1
severity = critical
say = {"word " * 30}and the end
advice = Do this.
"""), rules=True)
    screen.expect("! word word")
    screen.press("!")
    screen.expect(lambda text: re.search(r"and the end\.?\n(Figures.*\n)?Try +Do this", text))


def test_an_empty_table_says_why(terminal, workload):
    screen = terminal("-p", workload().pid, "-P", "disks", size=(100, 50))
    screen.expect("no process is reading or writing")
    screen.press("F4", *"nothing", "Enter")
    screen.expect("no row passes the filter")


@pytest.mark.parametrize("title", ["RSS", "rss-anon"])
def test_the_memory_pane_still_sorts_by_the_titles_that_are_now_only_in_its_log(terminal, title):
    terminal("-P", "memory", "-o", title).expect(f" {title.upper()}▼")
