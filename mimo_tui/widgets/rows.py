"""A list that draws only its visible rows, whatever their number."""

from typing import ClassVar

from textual import events
from textual.binding import Binding, BindingType
from textual.message import Message

from mimo_tui.widgets.canvas import LineCanvas
from mimo_tui.widgets.input import KeyTaker, post_in_order
from mimo_tui.widgets.text.styled import Spans, highlighted

_WHEEL_LINES = 3


class Rows(LineCanvas, KeyTaker, can_focus=True):
    """Subclasses set `total`, and call `window` from `draw` to learn which rows to show."""

    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("up,k", "step(-1)", "Row above", id="list.up"),
        Binding("down,j", "step(1)", "Row below", id="list.down"),
        Binding("pageup", "page(-1)", "Page up", id="list.page_up"),
        Binding("pagedown", "page(1)", "Page down", id="list.page_down"),
        Binding("home", "first", "First row", id="list.first"),
        Binding("end", "last", "Last row", id="list.last"),
    ]

    class Moved(Message):
        """Another row has been selected."""

    class Opened(Message):
        """The selected row was double-clicked."""

    def __init__(self, *, id: str | None = None) -> None:
        super().__init__(id=id)
        self.total = 0
        self.index = 0
        self._window = range(0)
        self._first_line = 0
        self._row_height = 1
        self._follow = True

    def window(self, first_line: int, room: int, row_height: int = 1) -> range:
        """The rows that fit in `room` lines. They include the selected one, unless the wheel has left it behind."""
        fitting, top = max(1, room // row_height), self._window.start
        if self._follow:
            top = max(self.index - fitting + 1, min(top, self.index))
        top = max(0, min(top, self.total - fitting))
        self._window = range(top, min(top + fitting, self.total))
        self._first_line, self._row_height = first_line, row_height
        return self._window

    def with_scrollbar(self, lines: list[Spans]) -> list[Spans]:
        """The window's lines, each one cell longer to show where in the list they are."""
        hidden = self.total - len(self._window)
        if hidden <= 0:
            return lines
        size = max(1, len(lines) * len(self._window) // self.total)
        start = round((len(lines) - size) * self._window.start / hidden)
        return [[*line, ("▐" if start <= y < start + size else " ", "rule")] for y, line in enumerate(lines)]

    def go(self, index: int) -> None:
        before, self.index = self.index, max(0, min(index, self.total - 1))
        self._follow = True
        self.redraw()
        if self.index != before:
            post_in_order(self, self.Moved())

    def action_step(self, step: int) -> None:
        self.go(self.index + step)

    def action_page(self, step: int) -> None:
        self.go(self.index + step * len(self._window))

    def action_first(self) -> None:
        self.go(0)

    def action_last(self) -> None:
        self.go(self.total - 1)

    def on_click(self, event: events.Click) -> None:
        line = event.y - self.gutter.top - self._first_line
        if (index := self._window.start + line // self._row_height) in self._window:
            self.go(index)
            if event.chain == 2:
                post_in_order(self, self.Opened())

    def on_mouse_scroll_down(self, event: events.MouseScrollDown) -> None:
        event.stop()
        self.slide(max(1, _WHEEL_LINES // self._row_height))

    def on_mouse_scroll_up(self, event: events.MouseScrollUp) -> None:
        event.stop()
        self.slide(-max(1, _WHEEL_LINES // self._row_height))

    def slide(self, step: int) -> None:
        """Move the window, and leave the selection where it is."""
        self._window = range(self._window.start + step, self._window.stop + step)
        self._follow = False
        self.redraw()


def marked(line: Spans, selected: bool) -> Spans:
    """`line` behind a one-cell margin that shows whether it is selected."""
    return highlighted([("▌", "primary"), *line]) if selected else [(" ", ""), *line]
