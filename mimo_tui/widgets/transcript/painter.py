"""Lines as finished strips, reused for as long as they stay in view."""

from collections.abc import Iterable, Sequence

from rich.segment import Segment
from textual.color import Color
from textual.filter import LineFilter
from textual.strip import Strip

from mimo_tui.widgets.text.palette import Palette
from mimo_tui.widgets.text.styled import Line, spread

LEFT = 1
FRAME = LEFT + 2
"""The columns that are not text: a margin on each side, and the scroll bar."""
MORE = " ↓ more below "


class Painter:
    """For one width and theme."""

    def __init__(self, width: int, palette: Palette, filters: Sequence[LineFilter], background: Color) -> None:
        self._width = width
        self._palette = palette
        self._filters = filters
        self._background = background
        self._strips: dict[tuple[Line, bool], Strip] = {}

    def paint(self, lines: Iterable[Line], thumb: range) -> list[Strip]:
        """A line that the last frame had too gets the same strip, which has its terminal codes ready."""
        old, new = self._strips, {}
        strips = []
        for y, line in enumerate(lines):
            key = line, y in thumb
            strip = new[key] = old.get(key) or self._strip(*key)
            strips.append(strip)
        self._strips = new
        return strips

    def _strip(self, line: Line, on_thumb: bool) -> Strip:
        palette = self._palette
        room = self._width - FRAME
        spans = [(" " * LEFT, ""), *spread(line.spans, (), room, line.ground)]
        segments = [Segment(text, palette[ink]) for text, ink in spans if text]
        segments.append(Segment(" ▐" if on_thumb else "  ", palette["rule"]))
        if room < 0:
            segments = [Segment(" " * self._width, palette[""])]
        for line_filter in self._filters:
            segments = line_filter.apply(segments, self._background)
        return Strip(segments, self._width)


def with_more_mark(line: Line, width: int) -> Line:
    """The bottom row of a view that has stopped following."""
    return line._replace(spans=(*spread(line.spans, (), width - len(MORE), line.ground), (MORE, "badge")))
