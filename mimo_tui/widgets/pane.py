"""Read-only text that scrolls."""

from collections.abc import Callable

from textual.geometry import Size

from mimo_tui.widgets.rows import Rows
from mimo_tui.widgets.text.styled import Spans, spread


class Pane(Rows):
    """`write` gives the lines for a width. A bar in the margin shows the focus."""

    def __init__(self, write: Callable[[int], list[Spans]], *, id: str, shows_focus: bool = True) -> None:
        super().__init__(id=id)
        self.disable_messages(Rows.Moved, Rows.Opened)
        self._write = write
        self._shows_focus = shows_focus
        self._written: tuple[int, list[Spans]] | None = None

    def rewrite(self) -> None:
        self._written = None
        self.redraw()
        if self.styles.is_auto_height:
            self.refresh(layout=True)

    def _text(self, width: int) -> list[Spans]:
        if self._written is None or self._written[0] != width:
            self._written = (width, self._write(width - 2))
        return self._written[1]

    def get_content_height(self, container: Size, viewport: Size, width: int) -> int:
        return len(self._text(width))

    def draw(self, width: int, height: int) -> list[Spans]:
        text = self._text(width)
        self.total = len(text)
        margin = ("│" if self.has_focus and self._shows_focus else " ", "primary")
        return self.with_scrollbar([[margin, *spread(text[y], [], width - 2)] for y in self.window(0, height)])

    def action_step(self, step: int) -> None:
        self.slide(step)

    def action_page(self, step: int) -> None:
        self.slide(step * self.size.height)
