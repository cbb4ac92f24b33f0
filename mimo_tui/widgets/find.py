"""The line in which a search of the transcript is typed."""

from typing import ClassVar

from textual.binding import Binding, BindingType
from textual.content import Content

from mimo_tui.widgets.keys import key_names
from mimo_tui.widgets.prompt.field import Field
from mimo_tui.widgets.transcript.view import Transcript


class FindBar(Field):
    DEFAULT_CSS = """
    FindBar {
        display: none; box-sizing: content-box; padding: 0 1; border-top: solid $primary;
        &, &:focus { background: $background; }
    }
    """
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("enter,up", "step(-1)", "Older match", id="find.older"),
        Binding("down", "step(1)", "Newer match", id="find.newer"),
    ]

    def __init__(self, transcript: Transcript) -> None:
        super().__init__()
        self._transcript = transcript
        self._matches = 0

    def open(self, text: str) -> None:
        self.display = True
        self.reset(text, "Search this conversation")
        self.screen.set_focus(self, scroll_visible=False)
        self.on_field_changed()

    def close(self) -> None:
        if self.display:
            self.display = False
            self._transcript.find("")

    def on_field_changed(self) -> None:
        self._matches = self._transcript.find(self.text)
        self._say(self._matches)

    def action_step(self, direction: int) -> None:
        self._say(self._transcript.find_next(direction))

    def _say(self, position: int) -> None:
        keys = key_names(self)
        place = f"{position:,} of {self._matches:,} · {keys['find.older']} older · {keys['find.newer']} newer"
        outcome = place if self._matches else "no match"
        title = f"Find: {outcome}" if self.text.strip() else "Find"
        self.border_title = Content(f" {title} · {key_names(self.app)['app.interrupt']} close ")
