"""A widget that is a list of styled lines, and repaints only those that changed.

Text is never markup. An ink is words with spaces between: a theme colour (`primary`, `error`, `muted`, `faint`),
`selected` for the highlighted background, and `bold`, `italic` or `reverse`.
"""

from collections.abc import Iterable
from itertools import pairwise
from typing import Any

from rich._wrap import divide_line
from rich.cells import cell_len, set_cell_size
from rich.segment import Segment
from rich.style import Style
from textual.app import App
from textual.color import Color
from textual.geometry import Region, Size
from textual.strip import Strip
from textual.widget import Widget

from mimo_tui.base.errors import Problem
from mimo_tui.base.text import one_line, printable

Span = tuple[str, str]
"""Printable text and its ink."""
Line = list[Span]

_STRENGTHS = {"muted": 0.68, "faint": 0.22}


def fit(text: str, width: int) -> str:
    """Any text as one printable line of at most `width` cells."""
    return _cut(one_line(text, max(width, 1) * 2), width)


def column(text: str, width: int) -> str:
    """Any text as exactly `width` cells."""
    return set_cell_size(fit(text, width), width)


def wrapped(text: str, width: int) -> list[str]:
    """Any text as printable lines of at most `width` cells."""
    return [
        line[start:end].rstrip()
        for line in printable(text).expandtabs(4).rstrip().split("\n")
        for start, end in pairwise([0, *divide_line(line, max(width, 2)), len(line)])
    ]


def _cut(text: str, width: int) -> str:
    if cell_len(text) <= width:
        return text
    return set_cell_size(text, width - 1).rstrip() + "…" if width > 0 else ""


def length(line: Iterable[Span]) -> int:
    return sum(cell_len(text) for text, _ in line)


def spread(left: Line, right: Line, width: int) -> Line:
    """A line of `width` cells with `right` at its end; `left` is cut short if they would touch."""
    room = width - length(right)
    gap = 1 if room < width else 0
    line = []
    for text, ink in left:
        kept = _cut(text, room - gap)
        line.append((kept, ink))
        room -= cell_len(kept)
        if kept != text:
            break
    return [*line, (" " * room, ""), *right]


def highlighted(line: Line) -> Line:
    return [(text, f"{ink} selected") for text, ink in line]


def has_exact_colours(app: App[Any]) -> bool:
    """With only 256 colours, a faint tint is rounded to a strong one."""
    return app.is_headless or app.console.color_system == "truecolor"


class LineCanvas(Widget):
    """Subclasses write `draw`, and call `redraw` when their data changes. Neither causes layout.

    A `Problem` raised by `draw`, as when the store cannot be read, is shown in place of the lines.
    """

    ALLOW_SELECT = False

    def __init__(self, *, id: str | None = None) -> None:
        super().__init__(id=id)
        self.set_reactive(Widget.auto_links, False)
        self._picture: list[Line] = []
        self._picture_size = Size(0, 0)
        self._inks: dict[str, Style] = {}
        self._inks_for: object = None

    def draw(self, width: int, height: int) -> list[Line]:
        raise NotImplementedError

    def _draw(self, size: Size) -> list[Line]:
        try:
            return self.draw(*size) if size else []
        except Problem as problem:
            return [[(line, "error")] for line in wrapped(f"✗ {problem}", size.width)]

    def redraw(self) -> None:
        width, height = size = self.size
        before, self._picture_size = self._picture, size
        self._picture = after = self._draw(size)
        if changed := [Region(0, y, width, 1) for y in range(height) if before[y : y + 1] != after[y : y + 1]]:
            self.refresh(*changed)

    def render_lines(self, crop: Region) -> list[Strip]:
        if (size := self.size) != self._picture_size:
            self._picture_size = size
            self._picture = self._draw(size)
        if (colours := (self.app.theme, self.background_colors)) != self._inks_for:
            self._inks_for = colours
            self._inks.clear()
        return super().render_lines(crop)

    def render_line(self, y: int) -> Strip:
        line = self._picture[y] if y < len(self._picture) else []
        strip = Strip([Segment(text, self._style(ink)) for text, ink in line if text])
        return strip.adjust_cell_length(self._picture_size.width, self._style(""))

    def _style(self, ink: str) -> Style:
        if ink not in self._inks:
            self._inks[ink] = self._mix(ink.split())
        return self._inks[ink]

    def _mix(self, words: list[str]) -> Style:
        theme = self.app.theme_variables
        background, plain = self.background_colors[1], Color.parse(theme["foreground"])
        # The terminal's own colours are unknown, so they cannot be blended.
        blends = plain.ansi is None
        if blends and "selected" in words:
            background = background.blend(Color.parse(theme["primary"]), 0.13)
            background = background if has_exact_colours(self.app) else background.monochrome
        colour, attributes = plain, {}
        for word in words:
            if word in _STRENGTHS:
                colour = background.blend(plain, _STRENGTHS[word]) if blends else plain
                attributes["dim"] = not blends
            elif word in ("bold", "italic", "reverse"):
                attributes[word] = True
            elif word != "selected":
                colour = self._legible(word, background) if blends else Color.parse(theme[word])
        flags = Style.parse(" ".join(name for name, on in attributes.items() if on))
        return Style.from_color(colour.rich_color, background.rich_color) + flags

    def _legible(self, name: str, background: Color) -> Color:
        """The theme's colour at full strength if it stands out, else the theme's shade of it for text."""
        colour = Color.parse(self.app.theme_variables[name])
        if abs(colour.brightness - background.brightness) > 0.35:
            return colour
        return Color.parse(self.app.theme_variables[f"text-{name}"])
