"""All about one task: its text, its settings and its runs."""

from typing import ClassVar

from rich.cells import cell_len
from textual import on
from textual.app import ComposeResult
from textual.binding import Binding, BindingType

from mimo_tui.base.errors import Problem
from mimo_tui.base.text import clip, without_colours
from mimo_tui.scheduler.when.zones import show_full
from mimo_tui.views.tasks import RunView, TaskDetails, TaskSource
from mimo_tui.widgets.dialog import Dialog
from mimo_tui.widgets.pane import Pane
from mimo_tui.widgets.tasks.runs import RunTable
from mimo_tui.widgets.tasks.symbols import OUTCOMES, TONES, outcome_words
from mimo_tui.widgets.text.styled import Spans, column, fit, spread, width_of
from mimo_tui.widgets.text.wrap import paragraph, wrapped

_LONGEST_OUTPUT = 20_000
_SHORT_TEXT_LINES = 3


class TaskDetailsScreen(Dialog[RunView]):
    """Dismisses with the run whose conversation is wanted."""

    DEFAULT_CSS = """
    TaskDetailsScreen > #frame {
        max-width: 120; height: 100%; max-height: 46; padding: 0;
        & > #about { height: auto; max-height: 33%; }
        & > RunTable { height: 2fr; min-height: 8; border-top: solid $border-blurred; }
        & > #output { height: 1fr; border-top: solid $border-blurred; }
    }
    """
    AUTO_FOCUS = "RunTable"
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("enter", "open", "Go to the run", id="details.open"),
        Binding("tab", "app.focus_next", "Next pane", id="details.next_pane"),
    ]

    def __init__(self, source: TaskSource, task_id: str, zone: str) -> None:
        super().__init__("Task")
        self._source = source
        self._task_id = task_id
        self._zone = zone
        self._details: TaskDetails | None = None
        self._problem = ""
        self._about = Pane(self._write_about, id="about")
        self._output = Pane(self._write_output, id="output")
        self._runs = RunTable(source, task_id, zone)

    def compose_body(self) -> ComposeResult:
        yield from (self._about, self._runs, self._output)

    def on_mount(self) -> None:
        self.reload()

    def reload(self) -> None:
        try:
            self._details, self._problem = self._source.details(self._task_id), ""
        except Problem as problem:
            self._problem = str(problem)
        else:
            self.set_heading(self._details.view.name)
            self._runs.reload(self._details.run_count)
        self._about.rewrite()
        self._output.rewrite()

    def on_rows_moved(self) -> None:
        self._output.rewrite()
        self._output.go(0)

    def _write_about(self, width: int) -> list[Spans]:
        lines = paragraph(self._problem, width, "error")
        if self._details is None:
            return lines
        view = self._details.view
        if view.status:
            lines += paragraph(" · ".join(filter(None, (view.status, view.note))), width, TONES[view.tone])
        text, facts = paragraph(self._details.text, width, "bold"), _facts(self._details.facts, width)
        # A long text goes last, so that it does not push the facts out of sight.
        return lines + (text + facts if len(text) <= _SHORT_TEXT_LINES else [*facts, [], *text])

    def _write_output(self, width: int) -> list[Spans]:
        if (run := self._runs.selected) is None:
            return []
        sign, ink = OUTCOMES[run.status]
        due = show_full(run.due_at, self._zone)
        heading = [(f"{sign} {outcome_words(run.status)}", f"{ink} bold"), (f"  due {due}", "muted")]
        output = without_colours(clip(run.output, _LONGEST_OUTPUT))
        return [heading, *paragraph(run.reason, width, ink), *(paragraph(output, width) or [[("No output.", "muted")]])]

    @on(RunTable.Opened)
    def action_open(self) -> None:
        if run := self._runs.selected:
            self.finish(run)


def _facts(facts: tuple[tuple[str, str], ...], width: int) -> list[Spans]:
    """Short facts go two to a line; a long one has lines to itself."""
    labels, half = min(16, max((cell_len(label) for label, _ in facts), default=0)) + 1, width // 2
    lines: list[Spans] = []
    has_room = False
    for label, value in facts:
        first, *rest = wrapped(value, width - labels)
        line = [(column(fit(label, labels - 1), labels), "muted"), (first, "")]
        short = not rest and width_of(line) < half
        if short and has_room:
            lines[-1] = spread(lines[-1], [], half) + line
        else:
            lines += [line, *([(" " * labels + more, "")] for more in rest)]
        has_room = short and not has_room
    return lines
