"""The counters pane on the screen, on simulated processors."""

import contextlib
import re

import pytest

import expected
from terminal import Terminal, table


@pytest.fixture
def screen(simulate):
    with contextlib.ExitStack() as stack:
        def start(model, group):
            machine = simulate(model)
            terminal = Terminal("-d", 0.2, "-g", group, size=(140, 200), prefix=machine.prefix)
            return machine.model, stack.enter_context(contextlib.closing(terminal))
        yield start


def row_of(text, title, key):
    return next((row for row in table(text, title) if row[title] == str(key)), {})


def has_bar_of(row, values):
    """Each part is within a cell of its share."""
    bar = re.fullmatch(r"(R*)(S*)(F*)(B*)", row.get("TOPDOWN", "-"))
    return bar and len(bar[0]) >= 20 and [len(part) for part in bar.groups()] == pytest.approx(
        [values[name] / 100 * len(bar[0]) for name in expected.GROUPS["topdown"]], abs=1)


def test_topdown_is_one_bar_for_each_cpu_and_process(screen, spinners):
    model, terminal = screen("alder-lake", "topdown")
    for cpu, pid in enumerate(spinners):
        values = expected.on_cpu(model, cpu)
        terminal.expect(lambda text: has_bar_of(row_of(text, "CPU", cpu), values) and
                        has_bar_of(row_of(text, "PID", pid), values))


def test_the_cache_group_has_three_levels(screen, spinners):
    model, terminal = screen("zen4", "cache")
    shown = {f"{level.upper()}-MISS%": f"{expected.on_cpu(model, 0)[f'{level}_miss_pct']:.1f}"
             for level in ("l1d", "l2", "llc")}
    terminal.expect(lambda text: shown.items() <= {
        title: re.sub(r"\(.*", "", cell) for title, cell in row_of(text, "PID", spinners[0]).items()}.items())


def test_bandwidth_has_a_row_for_each_package(screen):
    _, terminal = screen("sapphire-rapids", "bandwidth")
    terminal.expect(lambda text: [row_of(text, "PACKAGE", package).get("WATTS") for package in (0, 1)] ==
                    ["210", "315"])


def test_a_column_that_cannot_be_counted_is_left_off_and_the_help_says_why(screen):
    _, terminal = screen("zen3", "stalls")
    assert "BACKEND%" not in terminal.expect("FRONTEND%")
    terminal.press("h")
    assert re.search(r"Zen has no event.*CPUs: BACKEND%", terminal.expect("Notes: why"))


def test_a_group_with_no_column_says_why_at_once(screen):
    _, terminal = screen("zen3", "topdown")
    terminal.expect("count their slots from Zen 4 on")
