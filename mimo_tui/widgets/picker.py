"""A dialog for choosing from a list that narrows as one types."""

from collections.abc import Iterable, Sequence
from typing import ClassVar, NamedTuple

from rich.cells import cell_len
from textual.app import ComposeResult
from textual.binding import Binding, BindingType

from mimo_tui.base.errors import Problem
from mimo_tui.widgets.dialog import Dialog
from mimo_tui.widgets.pane import Pane
from mimo_tui.widgets.prompt.field import Field
from mimo_tui.widgets.rows import Rows, marked
from mimo_tui.widgets.text.styled import Spans, column, fit, spread
from mimo_tui.widgets.text.wrap import paragraph


class Option(NamedTuple):
    value: str
    label: str
    detail: str = ""
    tag: str = ""
    """Shown at the end of the row."""
    stands_out: bool = False


def matching(options: Iterable[Option], text: str) -> list[Option]:
    """Those that hold every word of `text`; first those whose label starts with it, then those whose label has it."""
    wanted = text.casefold().strip()
    found = [each for each in options if all(w in f"{each.label} {each.detail}".casefold() for w in wanted.split())]

    def rank(option: Option) -> tuple[bool, bool, bool]:
        label = option.label.casefold().lstrip("/")
        return label != wanted, not label.startswith(wanted), wanted not in label

    return sorted(found, key=rank)


class Options(Rows, can_focus=False):
    options: Sequence[Option] = ()

    def draw(self, width: int, height: int) -> list[Spans]:
        window, inner = self.window(0, height), width - 2
        widest = max((cell_len(option.label[:width]) for option in self.options if option.detail), default=0)
        labels = min(widest, inner * 3 // 5) + 2
        lines = []
        for index in window:
            option = self.options[index]
            label = column(fit(option.label, labels - 2), labels) if option.detail else fit(option.label, inner)
            left = [(label, "bold" if index == self.index else ""), (fit(option.detail, inner), "muted")]
            right = [(fit(option.tag, inner * 2 // 3), "primary bold" if option.stands_out else "secondary")]
            lines.append(marked(spread(left, right, inner), index == self.index))
        return self.with_scrollbar(lines)


class Picker(Dialog[str]):
    """Dismisses with the chosen option's value. Subclasses may give their own `narrow` and `action_choose`."""

    DEFAULT_CSS = """
    Picker > #frame {
        max-width: 90; height: 100%; max-height: 22; padding: 0;
        & > Field { margin: 0 1; }
        & > Options { height: 1fr; border-top: solid $border-blurred; }
        & > #note { height: auto; max-height: 6; }
    }
    """
    AUTO_FOCUS = "Field"
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("enter", "choose", "Choose", id="picker.choose"),
        Binding("up,ctrl+p", "step(-1)", "Row above", show=False, id="picker.up"),
        Binding("down,ctrl+n", "step(1)", "Row below", show=False, id="picker.down"),
        Binding("pageup", "page(-1)", "Page up", show=False, id="picker.page_up"),
        Binding("pagedown", "page(1)", "Page down", show=False, id="picker.page_down"),
    ]

    def __init__(self, title: str, options: Sequence[Option] = (), *, start: str = "") -> None:
        """`start` is the value that is selected at first."""
        super().__init__(title)
        self.all_options = options
        self.field = Field(placeholder="Type to search")
        self._start = start
        self._list = Options()
        self._note = ("", "")
        self._note_pane = Pane(self._write_note, id="note")
        self._note_pane.can_focus = False

    @property
    def selected(self) -> Option | None:
        return self._list.options[self._list.index] if self._list.options else None

    def compose_body(self) -> ComposeResult:
        yield from (self.field, self._note_pane, self._list)

    def on_mount(self) -> None:
        self.narrow()

    def on_field_changed(self) -> None:
        self.narrow()

    def on_rows_moved(self) -> None:
        self.moved()

    def on_rows_opened(self) -> None:
        self.action_choose()

    def narrow(self) -> None:
        """Called at first, and whenever the text changes."""
        self.offer(matching(self.all_options, self.field.text), None if self.field.text else self._start)
        self.say("" if self.selected else "Nothing matches.")

    def moved(self) -> None:
        """Called when another option may have been selected."""

    def offer(self, options: Sequence[Option], selected: str | None = None) -> None:
        self._list.options, self._list.total = options, len(options)
        with self.prevent(Rows.Moved):
            self._list.go(next((index for index, option in enumerate(options) if option.value == selected), 0))
        self.moved()

    def say(self, text: str, ink: str = "muted") -> None:
        if (text, ink) != self._note:
            self._note = (text, ink)
            self._note_pane.rewrite()

    def show_problem(self, problem: Problem) -> None:
        self.say(f"✗ {problem}", "error")

    def _write_note(self, width: int) -> list[Spans]:
        text, ink = self._note
        return paragraph(text, width, ink)

    def action_step(self, step: int) -> None:
        self._list.go((self._list.index + step) % max(self._list.total, 1))

    def action_page(self, step: int) -> None:
        self._list.action_page(step)

    def action_choose(self) -> None:
        if option := self.selected:
            self.finish(option.value)
