"""A widget that is a list of styled lines, and repaints only those that changed."""

from rich.segment import Segment
from textual.geometry import Region, Size
from textual.strip import Strip
from textual.widget import Widget

from mimo_tui.base.errors import Problem
from mimo_tui.widgets.text.palette import Palette, palette_for
from mimo_tui.widgets.text.styled import Spans
from mimo_tui.widgets.text.wrap import paragraph


class LineCanvas(Widget):
    """Subclasses write `draw`, and call `redraw` when their data changes. Neither causes layout.

    A `Problem` raised by `draw`, as when the store cannot be read, is shown in place of the lines.
    """

    ALLOW_SELECT = False

    def __init__(self, *, id: str | None = None) -> None:
        super().__init__(id=id)
        self.set_reactive(Widget.auto_links, False)
        self._picture: list[Spans] = []
        self._picture_size = Size(0, 0)
        self._palette: Palette | None = None
        self._colours: object = None

    def draw(self, width: int, height: int) -> list[Spans]:
        raise NotImplementedError

    def _draw(self, size: Size) -> list[Spans]:
        try:
            return self.draw(*size) if size else []
        except Problem as problem:
            return paragraph(f"✗ {problem}", size.width, "error")

    def redraw(self) -> None:
        width, height = size = self.size
        before, self._picture_size = self._picture, size
        self._picture = after = self._draw(size)
        if changed := [Region(0, y, width, 1) for y in range(height) if before[y : y + 1] != after[y : y + 1]]:
            self.refresh(*changed)

    def watch_has_focus(self, _has_focus: bool) -> None:
        super().watch_has_focus(_has_focus)
        self.redraw()

    def render_lines(self, crop: Region) -> list[Strip]:
        if (size := self.size) != self._picture_size:
            self._picture_size = size
            self._picture = self._draw(size)
        if (colours := (self.app.theme, self.background_colors)) != self._colours:
            self._colours, self._palette = colours, palette_for(self)
        return super().render_lines(crop)

    def render_line(self, y: int) -> Strip:
        palette = palette_for(self) if self._palette is None else self._palette
        line = self._picture[y] if y < len(self._picture) else []
        strip = Strip([Segment(text, palette[ink]) for text, ink in line if text])
        return strip.adjust_cell_length(self._picture_size.width, palette[""])
