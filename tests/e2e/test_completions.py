"""Completion, typed into a real bash and a real zsh."""

import contextlib
import os
import pwd
import re
from pathlib import Path

import pytest

from harness import CPUS, EVTOP, TOP, needs_root, parse, rows, run, wait_until, write_tree
from terminal import Terminal

pytestmark = pytest.mark.slow

# In both, Ctrl-O inserts every match, and `report` writes its arguments to a file.
SHARED = """
PS1='ready> '
report() { printf '%s\\n' "$@" >~/words.new && mv ~/words.new ~/words; }
cd ~/files
"""
STARTUP = {
    ".bashrc": f"""{SHARED}
        BASH_COMPLETION_USER_DIR='{TOP}'
        . /usr/share/bash-completion/bash_completion
        bind 'C-o: insert-completions'
    """,
    ".zshrc": f"""{SHARED}
        fpath=('{TOP}/completions' $fpath)
        autoload compinit && compinit -u -D
        insert_all() {{ _main_complete; compstate[insert]=all; }}
        zle -C insert-all complete-word insert_all
        bindkey -e && bindkey '^O' insert-all
    """,
}
FILES = {"own.conf": "[metric own_metric]\nexpr = 1\n[pane own_pane]\nrows = process\ncolumns = pid\n",
         "counter.bpf.c": "", "tables.json": "", "night shift.rec": "", "captured/proc/stat": ""}


class Shell(Terminal):
    def __init__(self, name, home):
        self.home = write_tree(home, STARTUP)
        write_tree(home / "files", FILES)
        # Every name must fit on the screen at once.
        super().__init__(program=name, size=(250, 150), prefix=[
            "env", "-i", f"HOME={home}", "TERM=screen", f"PATH={Path(EVTOP).parent}:{os.environ['PATH']}"])
        self.expect("ready>")

    def words_after(self, arguments, key):
        words = self.home / "words"
        words.unlink(missing_ok=True)
        self.press("-l", f"evtop {arguments}")
        self.press(key, "Space", "C-a", "report ", "Enter")
        wait_until(words.exists, "the shell")
        self.expect(lambda text: text.rstrip().endswith("ready>"))
        return words.read_text().splitlines()[1:]

    def completed(self, arguments):
        """The last word after Tab."""
        return self.words_after(arguments, "Tab")[-1]

    def offered(self, arguments):
        """Every match for the last word."""
        return set(self.words_after(arguments, "C-o")[arguments.count(" "):])


@pytest.fixture(scope="module", params=["bash", "zsh"])
def shell(request, tmp_path_factory):
    with contextlib.closing(Shell(request.param, tmp_path_factory.mktemp("home"))) as opened:
        yield opened


def flags_of_help():
    """Each flag, with the name of its argument and its description."""
    lines = re.findall(r"^ +(?:(-\w), )?(--[\w-]+) (\S*) +(.*)", run("--help").stdout, re.M)
    assert len(lines) > 30
    return {flag: rest for short, long, *rest in lines for flag in (short, long) if flag}


def listed(*kinds):
    return {entry["name"] for entry in parse(run("-j", "--list").stdout) if entry["kind"] in kinds}


def test_the_flags_are_those_of_the_help(shell):
    assert {flag.rstrip("=") for flag in shell.offered("-")} == set(flags_of_help())


def test_a_flag_is_followed_by_another_only_if_it_takes_no_argument(shell):
    for flag, (argument, _) in flags_of_help().items():
        if flag not in ("-h", "--help", "-V", "--version"):
            assert (shell.completed(f"{flag} --vers") == "--version") == (not argument), flag


@pytest.mark.parametrize("flag", ["--rows", "--format"])
def test_enumerated_values_are_those_of_the_help(shell, flag):
    assert shell.offered(f"{flag} ") == set(re.split(", | or ", flags_of_help()[flag][1]))


@pytest.mark.parametrize("flag, kinds", [
    ("-e", ["event"]), ("-M", ["metric", "group"]), ("-P", ["pane"]), ("-g", ["group"]),
    ("-o", ["event", "metric"]), ("--list", ["event", "metric", "group", "pane", "rule"])])
def test_names_are_those_that_evtop_lists(shell, flag, kinds):
    assert {name.rstrip(",") for name in shell.offered(f"{flag} ")} == listed(*kinds)


@pytest.mark.parametrize("typed, expected", [
    ("--format=pro", "--format=prometheus"),
    ("-e page-faults,cycles,memory_us", "page-faults,cycles,memory_uss"),
    ("--event=page-faults,memory_us", "--event=page-faults,memory_uss"),
    ("-be memory_us", "memory_uss"),
    ("-M ipc,memory_lea", "ipc,memory_leak_rate"),
    ("--pane memory,alloc", "memory,allocations"),
    ("-o -memory_us", "-memory_uss"),
    ("-M own_m", "own_m"),
    ("--config own.conf -M own_m", "own_metric"),
    ("--config=own.conf -P own_p", "own_pane"),
    ("--config ~/files/own.conf -P own_p", "own_pane"),
    ("--config ow", "own.conf"),
    ("--replay ni", "night shift.rec"),
    ("--record ni", "night shift.rec"),
    ("--output ta", "tables.json"),
    ("--metrics ta", "tables.json"),
    ("--bpf cou", "counter.bpf.c"),
    ("-n 3 -- sha256su", "sha256sum"),
    ("-n 3 -- cat ta", "tables.json"),
])
def test_tab_completes(shell, typed, expected):
    assert shell.completed(typed) == expected


def test_a_root_is_a_directory(shell):
    assert shell.completed("--root c").rstrip("/") == "captured"


@needs_root
@pytest.mark.parametrize("typed", ["sched:sched_swi", "cycles,sched:sched_swi"])
def test_tracepoints_complete_across_their_colon(shell, typed):
    assert shell.completed(f"-e {typed}") == typed + "tch"


def test_processes_users_and_cpus_are_the_machines(shell, workload):
    pid, user = str(workload().pid), pwd.getpwuid(os.getuid()).pw_name
    assert f"1,{pid}" in {word.rstrip(",") for word in shell.offered(f"-p 1,{pid[:-1]}")}
    assert user in shell.offered(f"-u {user[:-1]}")
    assert set(map(str, CPUS)) <= {word.rstrip(",") for word in shell.offered("-C ")}


@pytest.mark.skipif(not any(Path("/sys/fs/cgroup").glob("*")), reason="no cgroups are mounted")
def test_cgroups_are_the_machines(shell):
    paths = {row["cgroup"] for row in rows("--rows", "cgroup_tree", "-e", "cgroup_name")}
    assert shell.completed(f"-G x,{max(paths, key=len)[:-1]}").startswith("x,/")
    assert max(paths, key=len) in {word.rstrip(",") for word in shell.offered("-G /")}
