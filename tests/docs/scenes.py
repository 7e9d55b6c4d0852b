"""Stages each symptom of docs/troubleshooting.md, and puts what evtop shows of it into the docs.

An excerpt ends with the staged processes, so that no other process of the machine is in it.
"""

import base64
import contextlib
import re
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from functools import cache
from pathlib import Path

import picture
from guest import Result, boot_amd64
from harness import CPUS, EVTOP, LEAKY, SLOW, TOP, Program
from stage import Stage
from terminal import Terminal

GUIDE = TOP / "docs/troubleshooting.md"
PINNED = ["taskset", "-c", CPUS[-1]]
KERNEL_ERRORS = r"KERNEL'S ERROR|^ *(\d+[smhd])+  "
# Notes have gone by then.
SETTLING_SECONDS = 6


def watch(stage: Stage, *flags: object, size: tuple[int, int] = (80, 24)) -> Terminal:
    return stage.own(Terminal(*flags, size=size, prefix=stage.prefix, rules=True))


def after(screen: Terminal, keys: str, seconds: float = SETTLING_SECONDS) -> str:
    screen.press(*keys.split())
    time.sleep(seconds)
    return screen.text()


def excerpt(text: str, first: str, last: str, without: str = KERNEL_ERRORS) -> str:
    """From the first line that matches one pattern to the last line that matches the other.

    By default it leaves out the kernel's errors, which are the machine's own.
    """
    lines = [line for line in text.splitlines() if not re.search(without, line)]
    start = next(index for index, line in enumerate(lines) if re.search(first, line))
    end = max(index for index, line in enumerate(lines) if re.search(last, line))
    return re.sub(r"\n{3,}", "\n\n", "\n".join(lines[start:end + 1]))


def findings(stage: Stage) -> str:
    stage.incident("spin", 3 * len(CPUS))
    stage.incident("never-accept", 8001)
    screen = watch(stage)
    screen.expect("1 more")
    return excerpt(after(screen, "!"), r"\[why]", "bursts")


def busy(stage: Stage) -> str:
    stage.own(Program(SLOW, "split"))
    screen = watch(stage)
    screen.expect(" slow\n")
    return excerpt(after(screen, "Down p"), "", r"\d.* one_quarter$")


def pinned(stage: Stage) -> str:
    stage.own(Program(*PINNED, SLOW, "split"))
    stage.incident("spin", 3, prefix=PINNED)
    screen = watch(stage, size=(100, 24))
    screen.expect("alone is overloaded")
    return excerpt(after(screen, "4"), "^!", " (slow|spin)$")


def storm(stage: Stage) -> str:
    stage.incident("fork-loop")
    screen = watch(stage)
    screen.expect("A storm")
    return excerpt(after(screen, "C-l"), "^CPU ", r"\d +fork-loop$|- +fork-loop <")


def growth(stage: Stage) -> str:
    stage.incident("grow", 20)
    screen = watch(stage, size=(100, 24))
    screen.expect("COMMAND")
    return excerpt(after(screen, "2 L", 12), r"\[memory]", " grow$")


def leak(stage: Stage) -> str:
    leaky = stage.own(Program(LEAKY, "churn"))
    screen = watch(stage, "-P", "memory", "-p", leaky.pid)
    screen.expect(" leaky")
    after(screen, "Down A", 2)
    for _ in range(8):
        leaky.round()
        time.sleep(1)
    return excerpt(screen.text(), "", r"\d.* \w+$")


def tmpfs(stage: Stage) -> str:
    stage.shell("mount -t tmpfs -o size=8g tmpfs /srv; fallocate -l 6G /srv/dump")
    screen = watch(stage)
    screen.expect("COMMAND")
    return excerpt(after(screen, "m"), r"\[memory_details]", "/srv$")


def full(stage: Stage) -> str:
    stage.shell("mount -t tmpfs -o size=500m tmpfs /srv; fallocate -l 490M /srv/log")
    screen = watch(stage)
    screen.expect("/srv is")
    return excerpt(after(screen, "!"), r"\[why]", "lists its files")


def listener(stage: Stage) -> str:
    stage.incident("never-accept", 8001)
    screen = watch(stage)
    screen.expect("drops connections")
    return excerpt(after(screen, "7"), "^!", "^tcp .*never-accept")


def hang(stage: Stage) -> str:
    screen = watch(stage, "-H", "-e", "state,blocked_on", "-p", stage.own(Program(SLOW, "waits")).pid)
    screen.expect("TID")
    return excerpt(after(screen, "C-l"), "TID", r"^ *\d+ +\d+ ")


def descriptors(stage: Stage) -> str:
    stage.incident("near-limit", 1024)
    screen = watch(stage)
    screen.expect("running out of descriptors")
    return excerpt(after(screen, "9"), "^!", " near-limit$")


@cache
def guest_reports() -> dict[str, Result]:
    with tempfile.TemporaryDirectory() as directory:
        return boot_amd64("6.12-amd64", Path(directory), Path(__file__).with_name("guest.sh"))


def replay(stage: Stage, name: str, width: int = 80) -> Terminal:
    recording = stage.directory / "night.rec"
    recording.write_bytes(base64.b64decode(guest_reports()[name].stdout))
    screen = watch(stage, "--replay", recording, "--from", "-3s", size=(width, 24))
    screen.expect("\n! ")
    return screen


def throttled(stage: Stage) -> str:
    """The root's time is sampled at ticks, of which the emulator loses many."""
    return excerpt(after(replay(stage, "throttled", 110), "C"), "^!", r"^\S+ \w+\.service", "^/ ")


def disk(stage: Stage) -> str:
    return excerpt(after(replay(stage, "disk", 100), "6"), "^Disk", " scribble$")


def night(stage: Stage) -> str:
    replay(stage, "throttled")
    return stage.shell(f"{EVTOP} --replay {stage.directory}/night.rec --why 2>/dev/null || :").rstrip()


def repeats(stage: Stage) -> str:
    return stage.shell(f"{EVTOP} -r 5 --human -e duration_time,user_time,memory_rss "
                       "-- sh -c 'seq 500000 | sort -r >/dev/null' 2>&1").strip()


def save(screen: Terminal, name: str, lines: slice) -> None:
    text = "\n".join(screen.text("-e", "-N").split("\n")[lines])
    picture.draw(text, picture.DARK).quantize(256).save(TOP / "docs" / name, optimize=True)


def finding_picture(stage: Stage) -> None:
    """Only the processes of one user are listed."""
    as_user = ["setpriv", "--reuid=www-data", "--regid=www-data", "--clear-groups"]
    compress = f"exec xz -T{3 * len(CPUS)} -3 </dev/urandom >/dev/null"
    for script in compress, "seq 1e12 | nice -n 10 gzip >/dev/null", "tail -f /dev/null":
        stage.start(*as_user, "sh", "-c", script)
    screen = watch(stage, size=(100, 19))
    screen.expect("overloaded")
    after(screen, "u www-data Enter", 15)
    save(screen, "finding.png", slice(None))


def flame_picture(stage: Stage) -> None:
    target = stage.start("sh", "-c", f"exec {EVTOP} -b -d 0.01 --no-bpf >/dev/null 2>&1")
    screen = watch(stage, "-p", target.pid, size=(110, 28))
    screen.expect("COMMAND")
    after(screen, "Down p", 2)
    after(screen, "f", 30)
    save(screen, "flame-graph.png", slice(None))


SCENES: list[Callable[[Stage], str | None]] = [
    findings, busy, pinned, throttled, storm, growth, leak, tmpfs, disk, full, listener, hang, descriptors,
    night, repeats, finding_picture, flame_picture]


@contextlib.contextmanager
def new_stage() -> Iterator[Stage]:
    with tempfile.TemporaryDirectory() as directory, contextlib.closing(Stage(Path(directory))) as stage:
        yield stage


def main(names: list[str]) -> None:
    if unknown := set(names) - {scene.__name__ for scene in SCENES}:
        sys.exit(f"no scene is named {', '.join(unknown)}; see SCENES in tests/docs/scenes.py")
    for scene in SCENES:
        if names and scene.__name__ not in names:
            continue
        print(scene.__name__, flush=True)
        with new_stage() as stage:
            shown = scene(stage)
        if shown:
            start = f"<!-- scene: {scene.__name__} -->\n```text\n"
            before, rest = GUIDE.read_text().split(start)
            GUIDE.write_text(f"{before}{start}{shown}\n{rest[rest.index('```'):]}")


if __name__ == "__main__":
    main(sys.argv[1:])
