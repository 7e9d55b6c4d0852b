"""build-aux/check-includes.sh, on a small tree into which one fault at a time is planted."""

import subprocess
from pathlib import Path

import pytest

SCRIPT = Path(__file__).parents[2] / "build-aux/check-includes.sh"

VALID = {
    "src/base/a.c": ['"base/a.h"', '"base/b.h"'],
    "src/base/b.h": ['"base/c.h"'],
    "metrics/value.c": ['"base/a.h"', '"metrics/table.inc"', "<math.h>"],
    "src/model/host.h": ['"metrics/value.h"'],
    "src/engine/plan.h": ['"model/host.h"'],
    "src/view/table.h": ['"engine/plan.h"'],
    "src/output/csv.c": ['"view/table.h"'],
    "src/rules/action.c": ['"output/format.h"'],
    "src/recording/replay.c": ['"sources/perf/a.h"'],
    "src/config/arguments.c": ['"view/table.h"'],
    "src/cli/main.c": ['"ui/screen.h"', '"output/csv.h"'],
    "src/self_test/checks.c": ['"view/table.h"'],
    "src/symbols/unwind.c": ['"model/host.h"'],
    "src/sources/sources.c": ['"sources/perf/a.h"'],
    "src/sources/perf/a.c": ['"metrics/value.h"', '"symbols/unwind.h"', '"sources/bpf/a.h"'],
    "src/sources/bpf/programs/a.h": ['"b.h"'],
    "ui/screen.c": ['"config/arguments.h"', "<curses.h>"],
}


def check(top, *planted):
    for name, operands in [*VALID.items(), *planted]:
        (top / name).parent.mkdir(parents=True, exist_ok=True)
        with open(top / name, "a") as file:
            file.writelines(f"#include {operand}\n" for operand in operands)
    return subprocess.run([SCRIPT, top], capture_output=True, text=True)


def test_a_valid_tree_passes(tmp_path):
    result = check(tmp_path)
    assert (result.returncode, result.stderr) == (0, "")


@pytest.mark.parametrize("name, operand", [
    ("src/base/new.c", '"metrics/value.h"'),
    ("src/base/new.c", '"base/../model/host.h"'),
    ("metrics/new.c", '"model/host.h"'),
    ("src/model/new.h", '"engine/plan.h"'),
    ("src/engine/new.c", '"view/table.h"'),
    ("src/engine/new.c", '"sources/sources.h"'),
    ("src/view/new.c", '"output/csv.h"'),
    ("src/output/new.c", '"ui/screen.h"'),
    ("src/recording/new.c", '"config/arguments.h"'),
    ("src/config/new.c", '"cli/main.h"'),
    ("ui/new.c", '"config/config.h"'),
    ("src/symbols/new.c", '"model/rows.h"'),
    ("src/sources/perf/new.c", '"engine/plan.h"'),
    ("src/sources/perf/new.c", '"metrics/program.h"'),
    ("src/cli/new.c", "<ncursesw/curses.h>"),
    ("metrics/new.c", "<sys/mman.h>"),
])
def test_a_forbidden_include_is_named(tmp_path, name, operand):
    result = check(tmp_path, (name, [operand]))
    assert result.returncode == 1
    assert result.stderr.splitlines()[1:] == [f"{name}:1:#include {operand}"]


@pytest.mark.parametrize("name, operand, members", [
    ("src/base/c.c", '"base/a.h"', {"base/a", "base/b", "base/c"}),
    ("src/sources/bpf/programs/b.h", '"a.h"', {"sources/bpf/programs/a", "sources/bpf/programs/b"}),
    ("src/sources/bpf/programs/new.h", '"sources/perf/other.h"', {"sources/bpf", "sources/perf"}),
    ("src/sources/perf/new.c", '"sources/sources.h"', {"sources", "sources/perf"}),
])
def test_a_cycle_is_named(tmp_path, name, operand, members):
    result = check(tmp_path, (name, [operand]))
    assert result.returncode == 1
    assert set(result.stderr.split("cycle:")[1].split()) == members
