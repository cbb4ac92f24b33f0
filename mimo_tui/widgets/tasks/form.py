"""Making or editing a task, with a preview of its next times."""

from collections.abc import Callable
from typing import ClassVar

from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Horizontal
from textual.widgets import Static

from mimo_tui.base.errors import Problem
from mimo_tui.views.tasks import TaskDraft
from mimo_tui.widgets.dialog import Dialog
from mimo_tui.widgets.pane import Pane
from mimo_tui.widgets.prompt.field import Field
from mimo_tui.widgets.text.styled import Spans
from mimo_tui.widgets.text.wrap import paragraph, wrapped

_EXAMPLES = (
    ("in 20m", "once, after a delay"),
    ("tomorrow 9am", "once, at a local time"),
    ("every 5m", "on an interval"),
    ("weekdays at 8:30", "by the calendar"),
    ("0 9 * * MON", "cron, in UTC unless you add --tz"),
)


class TaskForm(Dialog[bool]):
    """Dismisses with True once saved. A `Problem` from `preview` or `save` is shown, and the form stays open."""

    DEFAULT_CSS = """
    TaskForm > #frame {
        padding: 1 1 0 1;
        & > Horizontal { height: auto; margin-bottom: 1; }
        & Static { width: 9; padding-left: 1; color: $text-muted; }
        & > Pane { height: 7; border-top: solid $border-blurred; }
    }
    """
    AUTO_FOCUS = "Field"
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("enter,ctrl+s", "save", "Save", id="form.save"),
        Binding("tab,down", "move(1)", "Next field", id="form.next"),
        Binding("shift+tab,up", "move(-1)", "Previous field", show=False, id="form.previous"),
    ]

    def __init__(
        self, draft: TaskDraft, *, title: str, preview: Callable[[TaskDraft], str], save: Callable[[TaskDraft], None]
    ) -> None:
        super().__init__(title)
        self._preview = preview
        self._save = save
        self._fields = {
            "When": Field(draft.when, "such as every 5m or tomorrow 9am", 1, self._changed),
            "Do": Field(draft.text, "a prompt, or !command", 3, self._changed),
            "Name": Field(draft.name, "optional", 1, self._changed),
            "Options": Field(draft.options, "such as --remind or --max-runs 3", 1, self._changed),
        }
        self._pane = Pane(self._write, id="preview")
        self._previewed: TaskDraft | None = None
        self._words = self._problem = ""

    def compose_body(self) -> ComposeResult:
        for label, field in self._fields.items():
            yield Horizontal(Static(label), field)
        yield self._pane

    def on_mount(self) -> None:
        self._changed()

    def _typed(self) -> TaskDraft:
        return TaskDraft(*(field.text.strip() for field in self._fields.values()))

    def _changed(self) -> None:
        if (draft := self._typed()) == self._previewed:
            return
        self._previewed = draft
        try:
            self._words, self._problem = self._preview(draft) if draft.when else "", ""
        except Problem as problem:
            self._problem = str(problem)
        self._pane.rewrite()

    def _write(self, width: int) -> list[Spans]:
        if self._problem:
            return paragraph(f"✗ {self._problem}", width, "error")
        if not self._words:
            return [[(f"{example:19}", "primary"), (meaning, "muted")] for example, meaning in _EXAMPLES]
        first, _, rest = self._words.partition("\n")
        heading = paragraph(f"✓ {first}", width, "success bold")
        return heading + [[(f"  {line}", "")] for line in wrapped(rest, width - 2)]

    def action_move(self, step: int) -> None:
        (self.focus_next if step > 0 else self.focus_previous)()

    def action_save(self) -> None:
        if not self.is_active:
            return
        try:
            self._save(self._typed())
        except Problem as problem:
            self._problem = str(problem)
            self._pane.rewrite()
        else:
            self.finish(True)
