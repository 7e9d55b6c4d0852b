"""Draws what tmux captured of a screen, with its colours, as a picture."""

import re
from dataclasses import dataclass, replace
from pathlib import Path

from PIL import Image, ImageDraw, ImageFont

FONTS = Path("/usr/share/fonts/truetype/dejavu")
FONT_SIZE, CELL_WIDTH, CELL_HEIGHT, MARGIN = 15, 9, 18, 8


@dataclass(frozen=True)
class Theme:
    foreground: str
    background: str
    colours: tuple[str, ...]  # the terminal's first eight


DARK = Theme("#d3d7cf", "#1c1e22",
             ("#1c1e22", "#ef4a4a", "#6fb83a", "#d6ad1c", "#5a8fd0", "#b584b0", "#2fb2b4", "#eeeeec"))
LIGHT = Theme("#1c1e22", "#ffffff",
              ("#000000", "#cc0000", "#4e9a06", "#c4a000", "#3465a4", "#75507b", "#06989a", "#eeeeec"))


@dataclass(frozen=True)
class Style:
    foreground: int | None = None
    background: int | None = None
    bold: bool = False
    underline: bool = False
    reverse: bool = False


def apply(style: Style, code: int) -> Style:
    """One parameter of the escape sequence SGR."""
    switches = {1: "bold", 4: "underline", 7: "reverse", 22: "bold", 24: "underline", 27: "reverse"}
    if code in switches:
        return replace(style, **{switches[code]: code < 10})
    if code // 10 in (3, 4):
        side = "foreground" if code < 40 else "background"
        return replace(style, **{side: code % 10 if code % 10 < 8 else None})
    return Style() if code == 0 else style


def draw(captured: str, theme: Theme) -> Image.Image:
    """Takes the output of capture-pane -e -N."""
    lines = captured.removesuffix("\n").split("\n")
    width = max(len(re.sub(r"\x1b\[[\d;]*m", "", line)) for line in lines)
    image = Image.new("RGB", (width * CELL_WIDTH + 2 * MARGIN, len(lines) * CELL_HEIGHT + 2 * MARGIN),
                      theme.background)
    pen, style = ImageDraw.Draw(image), Style()
    fonts = [ImageFont.truetype(str(FONTS / f"DejaVuSansMono{weight}.ttf"), FONT_SIZE)
             for weight in ("", "-Bold")]
    for row, line in enumerate(lines):
        x, y = MARGIN, MARGIN + row * CELL_HEIGHT
        for codes, letter in re.findall(r"\x1b\[([\d;]*)m|(.)", line):
            if not letter:
                for code in codes.split(";"):
                    style = apply(style, int(code or 0))
                continue
            ink = theme.foreground if style.foreground is None else theme.colours[style.foreground]
            paper = theme.background if style.background is None else theme.colours[style.background]
            if style.reverse:
                ink, paper = paper, ink
            right, bottom = x + CELL_WIDTH - 1, y + CELL_HEIGHT - 1
            pen.rectangle((x, y, right, bottom), paper)
            pen.text((x, y), letter, ink, fonts[style.bold])
            if style.underline:
                pen.line((x, bottom, right, bottom), ink)
            x += CELL_WIDTH
    return image
