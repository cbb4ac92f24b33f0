"""A timeline of the past and next 24 hours, a row for each task."""

from datetime import UTC, datetime, timedelta
from typing import ClassVar

from textual import on
from textual.app import ComposeResult
from textual.binding import Binding, BindingType

from mimo_tui.scheduler.when import zones
from mimo_tui.views.tasks import Marks, TaskSource, TaskView
from mimo_tui.widgets.dialog import Dialog
from mimo_tui.widgets.rows import marked
from mimo_tui.widgets.tasks.listing import TaskRows
from mimo_tui.widgets.tasks.symbols import OUTCOMES, TONES, kind_sign, outcome_words
from mimo_tui.widgets.text.styled import Span, Spans, column, fit, spread, width_of

_REACH = timedelta(hours=24)
_COMING: Span = ("○", "secondary")
_NOW: Span = ("│", "primary")
_RANKS = {status: rank for rank, status in enumerate(OUTCOMES)}
_HEADER = 3


class Axis:
    """Two days cut into equal cells. The now line is drawn between the two middle ones."""

    def __init__(self, now: datetime, width: int, zone: str) -> None:
        self.now = now
        self.half = max(1, (width - 1) // 2)
        self.start, self.end, self.cells = now - _REACH, now + _REACH, self.half * 2
        self._zone = zones.zone(zone)
        self._ticks = self._find_ticks()

    def _column(self, time: datetime) -> int:
        cell = max(0, min(int((time - self.start) / _REACH * self.half), self.cells - 1))
        return cell + (cell >= self.half)

    def _find_ticks(self) -> dict[int, str]:
        every = next((hours for hours in (1, 2, 3, 6, 12) if hours * self.half / 24 >= 4.5), 24)
        first = self.start.astimezone(self._zone).replace(minute=0, second=0, microsecond=0).astimezone(UTC)
        hours = [(first + timedelta(hours=hour)).astimezone(self._zone) for hour in range(1, 49)]
        return {self._column(t): f"{t:%H}" if t.hour else f"{t:%a}" for t in hours if t.hour % every == 0}

    def header(self) -> list[Spans]:
        now = f"now {self.now.astimezone(self._zone):%H:%M %Z}"
        labels: Spans = []
        for x, label in self._ticks.items():
            if width_of(labels) <= x <= self.cells + 1 - len(label):
                labels += [(" " * (x - width_of(labels)), ""), (f"{label} ", "muted" if label.isdigit() else "bold")]
        rule = [("┬" if x in self._ticks else "─", "rule") for x in range(self.cells + 1)]
        rule[self.half] = ("▼", "primary")
        return [[(" " * (self.half - len(now) // 2) + now, "primary bold")], labels, rule]

    def track(self, marks: Marks) -> Spans:
        """Where runs share a cell, the one most worth seeing shows."""
        line = [("┊", "rule") if x in self._ticks else (" ", "") for x in range(self.cells + 1)]
        for time in marks.future:
            line[max(self._column(time), self.half + 1)] = _COMING
        for time, status in sorted(marks.past, key=lambda run: _RANKS[run[1]]):
            line[min(self._column(time), self.half - 1)] = OUTCOMES[status]
        line[self.half] = _NOW
        return line


class Timeline(TaskRows):
    def __init__(self, source: TaskSource, zone: str) -> None:
        super().__init__(source, zone)
        self._axis: Axis | None = None
        self._axis_width = 0
        self._tracks: dict[str, Spans] = {}

    def reload(self) -> None:
        self.read_ids()
        self._axis = None
        self.redraw()

    def draw(self, width: int, height: int) -> list[Spans]:
        inner = width - 2
        names = max(14, min(28, inner // 4))
        if self._axis is None or self._axis_width != width:
            self._axis, self._axis_width, self._tracks = Axis(self.source.now(), inner - names, self.zone), width, {}
        axis, legend = self._axis, _legend(inner)
        room = max(1, height - _HEADER - len(legend) - 2)
        is_roomy = self.total * 2 <= room
        views = self.views(self.window(_HEADER, room, 2 if is_roomy else 1))
        self._tracks = {task.id: self._tracks.get(task.id) or self._track(axis, task) for _, task in views}
        empty = [(" " * (names + 1), ""), *axis.track(Marks((), ()))]
        rows: list[Spans] = []
        for index, task in views:
            name = (f"{column(task.name, names - 3)} ", "" if task.state == "active" else "muted")
            line = [kind_sign(task), name, *self._tracks[task.id]]
            rows.append(marked(spread(line, [], inner), index == self.index))
            if is_roomy:
                rows.append(empty)
        header = [[(" " * (names + 1), ""), *line] for line in axis.header()]
        about = next((self._about(task, inner) for index, task in views if index == self.index), [])
        footer = [[("─" * inner, "rule")], about if self.total else [("Nothing is scheduled.", "bold")], *legend]
        return [*header, *(self.with_scrollbar(rows) + [empty] * room)[:room], *(marked(x, False) for x in footer)]

    def _track(self, axis: Axis, task: TaskView) -> Spans:
        return axis.track(self.source.marks(task.id, axis.start, axis.end, axis.cells))

    def _about(self, task: TaskView, width: int) -> Spans:
        right = [(fit(task.status, width // 2), TONES[task.tone])]
        if task.next_run and not task.status:
            right = [(f"next {zones.show_time(task.next_run, self.source.now(), self.zone)}", "")]
        return spread([(fit(task.name, width), "bold"), (f"  {fit(task.schedule, width)}", "muted")], right, width)


def _legend(width: int) -> list[Spans]:
    lines: list[Spans] = [[]]
    for status, sign in {"coming": _COMING, **OUTCOMES}.items():
        item = [sign, (f" {outcome_words(status)}  ", "muted")]
        if width_of(lines[-1]) + width_of(item) > width + 2:
            lines.append([])
        lines[-1] += item
    return lines


class AgendaScreen(Dialog[str]):
    """Dismisses with the id of the chosen task."""

    DEFAULT_CSS = """
    AgendaScreen > #frame { max-width: 180; height: 100%; max-height: 40; padding: 0; & > Timeline { height: 1fr; } }
    """
    AUTO_FOCUS = "Timeline"
    BINDINGS: ClassVar[list[BindingType]] = [Binding("enter", "open", "Go to the task", id="agenda.open")]

    def __init__(self, source: TaskSource, zone: str) -> None:
        super().__init__("Agenda: the past and next 24 hours")
        self._timeline = Timeline(source, zone)

    def compose_body(self) -> ComposeResult:
        yield self._timeline

    def on_mount(self) -> None:
        self.reload()

    def reload(self) -> None:
        self._timeline.reload()

    @on(Timeline.Opened)
    def action_open(self) -> None:
        if task_id := self._timeline.selected:
            self.finish(task_id)
