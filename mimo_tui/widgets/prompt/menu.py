"""The completions that float above the prompt."""

from collections.abc import Sequence

from rich.cells import cell_len
from textual import events
from textual.message import Message

from mimo_tui.views.session import Completion
from mimo_tui.widgets.canvas import LineCanvas
from mimo_tui.widgets.text.styled import Spans, fit, highlighted, spread, width_of

_ROWS = 8


class Menu(LineCanvas):
    DEFAULT_CSS = "Menu { display: none; overlay: screen; position: absolute; background: $panel; }"

    class Clicked(Message):
        """The user clicked a line, which is now the `chosen` one."""

    def __init__(self) -> None:
        super().__init__()
        self.choices: list[Completion] = []
        self.moved = False
        """Whether the user chose the highlighted line."""
        self._hints: list[Completion] = []
        self._index = 0
        self._top = 0

    @property
    def chosen(self) -> Completion | None:
        return self.choices[self._index] if self.choices else None

    def offer(self, completions: Sequence[Completion], draft: str = "") -> None:
        """Show `completions`, highlighting the one that is already typed, if any. With none, the menu closes."""
        if not completions and not self.display:
            return
        self.choices = [completion for completion in completions if completion.text]
        self._hints = [completion for completion in completions if not completion.text][: _ROWS // 2]
        typed = (i for i, choice in enumerate(self.choices) if choice.text.strip().lower() == draft.lower())
        self._index, self._top, self.moved = next(typed, 0), 0, False
        height = min(len(self.choices) + len(self._hints), _ROWS)
        self.display = height > 0
        self.styles.height = height
        self.styles.offset = (0, -height - 1)
        self.redraw()

    def move(self, step: int) -> None:
        self._index = (self._index + step) % len(self.choices)
        self.moved = True
        self.redraw()

    def draw(self, width: int, height: int) -> list[Spans]:
        room = max(1, height - len(self._hints))
        self._top = max(self._index - room + 1, min(self._top, self._index))
        shown = self.choices[self._top : self._top + room]
        names = max((cell_len(f"{choice.label} {choice.hint}") for choice in shown), default=0)
        lines = [spread(_line(hint, " ", 0, width), [], width) for hint in self._hints]
        for index, choice in enumerate(shown, self._top):
            current = index == self._index
            place = [(f"{index + 1}/{len(self.choices)} ", "muted")] if current and len(self.choices) > room else []
            line = spread(_line(choice, "›" if current else " ", min(names, width // 2), width), place, width)
            lines.append(highlighted(line) if current else line)
        return lines

    def on_click(self, event: events.Click) -> None:
        if len(self._hints) <= event.y < len(self._hints) + len(self.choices):
            self._index = self._top + event.y - len(self._hints)
            self.post_message(self.Clicked())


def _line(completion: Completion, mark: str, names: int, width: int) -> Spans:
    name = [(fit(completion.label, width), "primary bold"), (f" {fit(completion.hint, width)}", "secondary")]
    gap = " " * (max(0, names - width_of(name)) + 2)
    return [(f" {mark} ", "primary bold"), *name, (gap + fit(completion.description, width), "muted")]
