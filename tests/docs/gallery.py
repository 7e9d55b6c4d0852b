"""Draws every view at two sizes, on dark and light, as root and as nobody, for a person to look over."""

import contextlib
import itertools
import shutil
import sys
import tempfile
import time
from pathlib import Path

from PIL import Image

import picture
from harness import AS_NOBODY, EVTOP
from terminal import Terminal

# The keys that lead to each from the first screen.
VIEWS = {"overview": "", "memory": "2", "network": "3", "runqueue": "4", "counters": "5", "disks": "6",
         "tcp": "7", "interrupts": "8", "descriptors": "9", "cgroups": "C", "findings": "!",
         "details": "Down Enter", "profile": "p", "sort": "F6", "events": "e", "help": "h"}


def capture(program: str, prefix: list[str], size: tuple[int, int]) -> dict[str, str]:
    with contextlib.ExitStack() as stack:
        screens = {view: stack.enter_context(contextlib.closing(
            Terminal(size=size, prefix=prefix, program=program, rules=True))) for view in VIEWS}
        for view, screen in screens.items():
            screen.expect("COMMAND")
            screen.press(*VIEWS[view].split() or ["C-l"])
        time.sleep(3)
        return {view: screen.text("-e", "-N") for view, screen in screens.items()}


def sheet(pictures: list[Image.Image], columns: int) -> Image.Image:
    width, height = (max(each.size[side] for each in pictures) + 4 for side in (0, 1))
    whole = Image.new("RGB", (width * columns, height * -(-len(pictures) // columns)), "gray")
    for index, each in enumerate(pictures):
        whole.paste(each, (index % columns * width, index // columns * height))
    return whole


def main(directory: Path) -> None:
    directory.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory() as public:
        Path(public).chmod(0o755)
        program = shutil.copy(EVTOP, public)
        for user, size in itertools.product(["root", "nobody"], [(80, 24), (160, 50)]):
            screens = capture(program, AS_NOBODY * (user == "nobody"), size)
            for name, theme in ("dark", picture.DARK), ("light", picture.LIGHT):
                sheet([picture.draw(text, theme) for text in screens.values()], 4).save(
                    directory / f"{user}-{size[0]}x{size[1]}-{name}.png")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
