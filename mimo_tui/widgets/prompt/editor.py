"""A small text editor that grows with its text.

Textual's TextArea imports tree-sitter at start, and draws escape bytes as they are.
"""

from typing import ClassVar

from textual import events
from textual.actions import SkipAction
from textual.binding import Binding, BindingType
from textual.geometry import Offset

from mimo_tui.widgets.canvas import LineCanvas
from mimo_tui.widgets.input import KeyTaker
from mimo_tui.widgets.keys import typed
from mimo_tui.widgets.prompt.draft import Draft
from mimo_tui.widgets.prompt.wrapping import Wrapping
from mimo_tui.widgets.text.styled import Spans, fit

_GUTTER = 2


class Editor(LineCanvas, KeyTaker, can_focus=True):
    DEFAULT_CSS = "Editor { height: 1; }"
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("ctrl+j,shift+enter,alt+enter", "newline", "Add a line", id="prompt.newline"),
        Binding("up", "vertical(-1)", "Line above, or an earlier message", id="prompt.up"),
        Binding("down", "vertical(1)", "Line below, or a later message", id="prompt.down"),
        Binding("left,ctrl+b", "move('left')", "Move left", id="prompt.left"),
        Binding("right", "move('right')", "Move right", id="prompt.right"),
        Binding("ctrl+left,alt+left,alt+b", "move('word_left')", "Move a word left", id="prompt.word_left"),
        Binding("ctrl+right,alt+right,alt+f", "move('word_right')", "Move a word right", id="prompt.word_right"),
        Binding("home,ctrl+a", "move('start')", "Start of the line", id="prompt.line_start"),
        Binding("end,ctrl+e", "move('end')", "End of the line", id="prompt.line_end"),
        Binding("backspace,shift+backspace", "delete('left')", "Delete to the left", id="prompt.delete_left"),
        Binding("delete,ctrl+d", "delete('right')", "Delete to the right", id="prompt.delete_right"),
        Binding(
            "ctrl+w,alt+backspace,ctrl+backspace",
            "delete('field_left')",
            "Delete the word before",
            id="prompt.delete_word_left",
        ),
        Binding("alt+d,ctrl+delete", "delete('word_right')", "Delete the word after", id="prompt.delete_word_right"),
        Binding("ctrl+u", "delete('start')", "Delete to the start of the line", id="prompt.delete_to_start"),
        Binding("ctrl+k", "delete('end')", "Delete to the end of the line", id="prompt.delete_to_end"),
        Binding("ctrl+z,ctrl+underscore", "undo", "Undo", id="prompt.undo"),
        Binding("ctrl+shift+z,alt+z", "redo", "Redo", id="prompt.redo"),
    ]

    def __init__(self, text: str = "", *, placeholder: str = "", max_rows: int = 8) -> None:
        super().__init__()
        self.draft = Draft(text)
        self._placeholder = placeholder
        self._max_rows = max_rows
        self._wrapping = Wrapping(self.draft, 80)
        self._top = 0

    @property
    def text(self) -> str:
        return self.draft.text

    def edited(self) -> None:
        """Called when the user has changed the text or moved the cursor."""
        self.show_draft()

    def show_draft(self) -> None:
        if self.size:
            self.redraw()
            # Textual lays out again only if this differs from the height it has.
            self.styles.height = min(len(self._wrapping.rows), self._max_rows)

    def _wrapped(self) -> Wrapping:
        width = max(2, (self.size.width or 80) - _GUTTER - 1)
        if self._wrapping.draft is not self.draft or self._wrapping.width != width:
            self._wrapping = Wrapping(self.draft, width)
        self._wrapping.update()
        return self._wrapping

    def draw(self, width: int, height: int) -> list[Spans]:
        wrapping = self._wrapped()
        rows, (cell, caret_row) = wrapping.rows, wrapping.caret()
        shown = min(len(rows), self._max_rows)
        self._top = top = max(caret_row - shown + 1, min(self._top, caret_row, len(rows) - shown))
        if self.has_focus:
            # Input methods open their window at the terminal's own cursor.
            self.app.cursor_position = self.content_region.offset + Offset(_GUTTER + cell, caret_row - top)
        lines = []
        for row in range(top, top + shown):
            gutter = (
                f"{_mark(row, range(top, top + shown), len(rows))} ",
                "primary bold" if self.has_focus else "muted",
            )
            lines.append([gutter, *self._row(*rows[row], caret=self.has_focus and row == caret_row)])
        if not self.draft.raw:
            hint = fit(self._placeholder, width - _GUTTER) or " "
            lines[0][1:] = [(hint[0], "reverse" if self.has_focus else "muted italic"), (hint[1:], "muted italic")]
        return lines

    def _row(self, start: int, end: int, *, caret: bool) -> Spans:
        if not caret:
            return self._spans(start, end)
        cursor, after = self.draft.cursor, min(self.draft.position("right"), end)
        under = "".join(text for text, _ in self._spans(cursor, after)) or " "
        return [*self._spans(start, cursor), (under, "reverse"), *self._spans(after, end)]

    def _spans(self, start: int, end: int) -> Spans:
        pieces = self.draft.pieces(self.draft.raw[start:end])
        return [(text, "secondary" if folded else "") for text, folded in pieces]

    def on_resize(self) -> None:
        self.show_draft()

    async def press(self, event: events.Key) -> bool:
        if await super().press(event):
            return True
        if text := typed(event):
            self.draft.insert(text)
            self.edited()
        return bool(text)

    def paste(self, text: str) -> None:
        self.draft.paste(text if self._max_rows > 1 else " ".join(text.splitlines()))
        self.edited()

    def on_click(self, event: events.Click) -> None:
        if offset := event.get_content_offset(self):
            wrapping = self._wrapped()
            self.draft.cursor = wrapping.position(offset.x - _GUTTER, min(self._top + offset.y, len(wrapping.rows) - 1))
            self.edited()

    def action_newline(self) -> None:
        if self._max_rows > 1:
            self.draft.insert("\n")
            self.edited()

    def action_move(self, motion: str) -> None:
        self.draft.cursor = self.draft.position(motion)
        self.edited()

    def action_vertical(self, step: int) -> None:
        wrapping = self._wrapped()
        cell, row = wrapping.caret()
        if 0 <= row + step < len(wrapping.rows):
            self.draft.cursor = wrapping.position(cell, row + step)
            self.show_draft()
        else:
            self.past_edge(step)

    def past_edge(self, step: int) -> None:
        """Up was pressed on the first row (-1), or Down on the last (1). The key is passed on."""
        raise SkipAction

    def action_delete(self, motion: str) -> None:
        position = self.draft.position(motion)
        if position == self.draft.cursor and motion in ("start", "end"):
            position = self.draft.position("left" if motion == "start" else "right")
        self.draft.delete_to(position)
        self.edited()

    def action_undo(self) -> None:
        self.draft.undo()
        self.edited()

    def action_redo(self) -> None:
        self.draft.redo()
        self.edited()


def _mark(row: int, shown: range, total: int) -> str:
    """The sign in the gutter: the prompt's own, or an arrow towards rows that are out of view."""
    if row == shown[0] > 0:
        return "↑"
    if row == shown[-1] < total - 1:
        return "↓"
    return " " if row else "›"
