"""An editor for one value in a dialog."""

from collections.abc import Callable

from mimo_tui.widgets.canvas import Line
from mimo_tui.widgets.prompt.draft import Draft
from mimo_tui.widgets.prompt.editor import Editor


class Field(Editor):
    DEFAULT_CSS = "Field { width: 1fr; background: $panel; &:focus { background: $primary 15%; } }"

    def __init__(self, text: str, placeholder: str, max_rows: int, changed: Callable[[], None]) -> None:
        """`changed` is called when the user has changed the text."""
        super().__init__(text, placeholder=placeholder, max_rows=max_rows)
        self._changed = changed
        self._reported = text
        self._masked = False

    def reset(self, text: str, placeholder: str, *, masked: bool = False) -> None:
        """Start on another value, with nothing to undo."""
        self.draft, self._reported, self._placeholder, self._masked = Draft(text), text, placeholder, masked
        self.show_draft()

    def edited(self) -> None:
        super().edited()
        if self.text != self._reported:
            self._reported = self.text
            self._changed()

    def _spans(self, start: int, end: int) -> Line:
        return [("•" * (end - start), "")] if self._masked else super()._spans(start, end)
