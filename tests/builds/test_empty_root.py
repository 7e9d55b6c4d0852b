"""The static binary, in a root that has only /proc, /sys and /dev."""

import shutil
import subprocess

import pytest

from harness import EVTOP, MIB, needs_bpf, needs_root, one_row, parse, run, write_tree
from test_main_job import (test_a_json_log_has_a_known_process, test_a_text_log_has_it,  # noqa: F401
                           test_the_screen_shows_it_and_obeys_keys, test_why_finds_zombies_and_their_parent)

pytestmark = needs_root

ENTER = """
for directory in proc sys dev; do
    mkdir -p "$0/$directory" && mount --rbind "/$directory" "$0/$directory" || exit
done
exec chroot "$0" "$@"
"""


@pytest.fixture
def root(tmp_path):
    (tmp_path / "root").mkdir()
    shutil.copy(EVTOP, tmp_path / "root/evtop")
    return tmp_path / "root"


@pytest.fixture
def launch(root):
    return {"prefix": ["unshare", "--mount", "--propagation", "private", "sh", "-c", ENTER, str(root)],
            "program": "/evtop"}


@pytest.mark.parametrize("name", ["tmux-256color", "screen", "xterm-256color", "linux", "vt100",
                                  "no-such-terminal"])
def test_the_screen_needs_no_terminfo_and_no_locale(launch, terminal, name):
    screen = terminal(prefix=["env", f"TERM={name}", *launch["prefix"]], program=launch["program"])
    assert screen.expect("COMMAND").isascii()
    screen.press("q")
    assert screen.exit_status() == 0


def test_the_terminals_own_description_is_preferred_to_xterms(launch, terminal):
    screen = terminal(prefix=["env", "TERM=vt100", *launch["prefix"]], program=launch["program"])
    screen.expect("COMMAND")
    assert screen.tmux("display", "-p", "#{alternate_on}") == "0\n"


def test_users_are_numbers_without_passwd(launch, busy):
    assert one_row("-p", busy, "-u", 0, "-e", "user", **launch)["user"] == "0"
    assert "there is no user 'root'" in run("-b", "-u", "root", status=2, **launch).stderr


def test_users_are_named_by_passwd_whatever_nsswitch_says(root, launch, busy):
    write_tree(root, {"etc/passwd": "admin:x:0:0::/:/bin/sh\n", "etc/nsswitch.conf": "passwd: sss\n"})
    assert one_row("-p", busy, "-u", "admin", "-e", "user", **launch)["user"] == "admin"


def test_perf_events_count(launch, busy):
    assert one_row("-p", busy, "-d", 0.5, "-e", "task-clock", **launch)["task-clock"] > 0


def test_vendors_names_are_built_in(launch):
    listed = run("-j", "--list", "skl::MEM_LOAD_RETIRED:L1_MISS", env={"LIBPFM_FORCE_PMU": "skl"}, **launch)
    assert int(parse(listed.stdout)[0]["encodings"][0]["config"], 16) & 0xffff == 0x08d1


@needs_bpf
def test_bpf_programs_load(launch):
    assert one_row("-a", "-d", 0.5, "-e", "runq_timeslices", **launch)["runq_timeslices"] > 0


def test_a_recording_replays(launch, busy):
    flags = ["-j", "-p", busy, "-e", "memory_uss"]
    live = parse(run(*flags, "-n", 2, "-d", 0.1, "--record", "/log.rec", **launch).stdout)
    assert [row["memory_uss"] > 200 * MIB for row in live] == [True, True]
    assert parse(run(*flags, "--replay", "/log.rec", **launch).stdout) == live


def test_call_paths_have_readable_names(root, launch):
    source = """
        char space[1 << 26];
        namespace store { void fill() { for (int i = 0; i < 1 << 26; i += 4096) space[i] = 1; } }
        int main() { store::fill(); }
    """
    subprocess.run(["g++", "-static", "-o", root / "fill", "-x", "c++", "-"], input=source, text=True,
                   check=True)
    assert "main;store::fill " in run("--format", "folded", "--", "/fill", **launch).stderr
