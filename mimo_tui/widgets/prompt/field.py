"""An editor for one value in a dialog."""

from textual.events import Key
from textual.message import Message

from mimo_tui.widgets.input import post_in_order
from mimo_tui.widgets.keys import remapped
from mimo_tui.widgets.prompt.draft import Draft
from mimo_tui.widgets.prompt.editor import Editor
from mimo_tui.widgets.text.styled import Spans


class Field(Editor):
    DEFAULT_CSS = "Field { width: 1fr; background: $panel; &:focus { background: $primary 15%; } }"

    class Changed(Message):
        """The user has changed the text."""

    def __init__(self, text: str = "", placeholder: str = "", max_rows: int = 1) -> None:
        super().__init__(text, placeholder=placeholder, max_rows=max_rows)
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
            post_in_order(self, self.Changed())

    async def press(self, event: Key) -> bool:
        """Enter is never a new line here, even for a user who has made it one at the prompt."""
        is_newline = any(each.action == "newline" for each in remapped(self).key_to_bindings.get(event.key, ()))
        return not (event.key == "enter" and is_newline) and await super().press(event)

    def _spans(self, start: int, end: int) -> Spans:
        return [("•" * (end - start), "")] if self._masked else super()._spans(start, end)
