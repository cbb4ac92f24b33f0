"""A task's runs: a plot of duration and tokens above a table, read a page at a time."""

import math
from collections.abc import Callable, Sequence
from datetime import timedelta

from mimo_tui.base.text import brief_number, count, without_colours
from mimo_tui.scheduler.when.durations import rough_duration
from mimo_tui.scheduler.when.zones import show_time
from mimo_tui.views.tasks import RunView, TaskSource
from mimo_tui.views.transcript import gist
from mimo_tui.widgets.rows import Rows, marked
from mimo_tui.widgets.tasks.symbols import OUTCOMES, outcome_words
from mimo_tui.widgets.text.styled import Spans, column, fit, spread

_PAGE = 100
_PAGES_KEPT = 8
_LEVELS = " ▁▂▃▄▅▆▇█"
_LABEL, _SCALE = 7, 12
_OUTCOME, _NUMBER = 16, 8
_TALL = 20
_BAR_INKS = {"failed": "error"}


class RunTable(Rows):
    def __init__(self, source: TaskSource, task_id: str, zone: str) -> None:
        super().__init__()
        self._source = source
        self._task_id = task_id
        self._zone = zone
        self._pages: dict[int, list[RunView]] = {}

    @property
    def selected(self) -> RunView | None:
        return next(iter(self._runs(self.index, 1)), None)

    def reload(self, total: int) -> None:
        """The first row follows the newest run; any other stays on the run it was on."""
        before = self.selected if self.index else None
        self._pages.clear()
        self.total = total
        if before:
            nearby = enumerate(self._runs(self.index, _PAGE), self.index)
            self.index = next((index for index, run in nearby if run.id == before.id), self.index)
        self.index = max(0, min(self.index, total - 1))
        self.redraw()

    def _runs(self, start: int, limit: int) -> list[RunView]:
        end = min(start + limit, self.total)
        if len(self._pages) > _PAGES_KEPT:
            self._pages.clear()
        runs: list[RunView] = []
        for offset in range(start - start % _PAGE, end, _PAGE):
            if offset not in self._pages:
                self._pages[offset] = self._source.runs(self._task_id, offset, _PAGE)
            runs += self._pages[offset][max(0, start - offset) : end - offset]
        return runs

    def draw(self, width: int, height: int) -> list[Spans]:
        inner = width - 2
        if not self.total:
            return [[(" No runs yet.", "muted")]]
        plots = [marked(line, False) for line in self._plots(inner, height >= _TALL)]
        window = self.window(len(plots) + 1, height - len(plots) - 1)
        runs, now = self._runs(window.start, len(window)), self._source.now()
        times = [show_time(run.due_at, now, self._zone, seconds=run.due_at.second != 0) for run in runs]
        due = max(map(len, times), default=0) + 2
        names = f"{'due':{due}}{'  outcome':{_OUTCOME}}{'took':>{_NUMBER}}{'tokens':>{_NUMBER}}"
        place = f"{self.index + 1:,} of {count(self.total, 'run')}"
        heading = spread([(names, "muted bold")], [(place, "muted")] if len(names + place) < inner else [], inner)
        rows = [
            marked(spread([(f"{time:{due}}", ""), *_row(run, inner)], [], inner), index == self.index)
            for index, time, run in zip(window, times, runs, strict=False)
        ]
        return [*plots, marked(heading, False), *self.with_scrollbar(rows)]

    def _plots(self, width: int, tall: bool) -> list[Spans]:
        """One bar a run, oldest on the left, for the stretch of history that holds the selected run."""
        bars = max(1, width - _LABEL - _SCALE)
        runs = self._runs(self.index - self.index % bars, bars)[::-1]
        selected = self.selected
        inks = ["primary" if run is selected else _BAR_INKS.get(run.status, "") for run in runs]
        rows = 3 if tall else 1
        gap: list[Spans] = [[]] if tall else []
        lines = _plot("took", [_seconds(run) for run in runs], _show_seconds, [i or "secondary" for i in inks], rows)
        if any(tokens := [run.tokens for run in runs]):
            lines += gap + _plot("tokens", tokens, brief_number, [ink or "accent" for ink in inks], rows)
        return lines + gap


def _row(run: RunView, width: int) -> Spans:
    sign, ink = OUTCOMES[run.status]
    took = _show_seconds(_seconds(run)) if run.started_at and run.finished_at else ""
    tokens = brief_number(run.tokens) if run.tokens else ""
    return [
        (column(f"{sign} {outcome_words(run.status)}", _OUTCOME), ink),
        (f"{took:>{_NUMBER}}{tokens:>{_NUMBER}}  ", ""),
        (fit(run.reason or gist(without_colours(run.output[:1000])), width), "muted"),
    ]


def _seconds(run: RunView) -> float:
    return max(0, (run.finished_at - run.started_at).total_seconds()) if run.started_at and run.finished_at else 0


def _show_seconds(seconds: float) -> str:
    return f"{seconds:.1f}s" if seconds < 60 else rough_duration(timedelta(seconds=seconds))


def _plot(label: str, values: Sequence[float], show: Callable[[float], str], inks: list[str], rows: int) -> list[Spans]:
    peak = max(values, default=0)
    # Short of the top, so that one plot does not run into the next.
    eighths = [max(1, math.ceil(value / (peak or 1) * (rows * 8 - 2))) for value in values]
    lines: list[Spans] = []
    for row in reversed(range(rows)):
        bars = [(_LEVELS[max(0, min(8, height - row * 8))], ink) for height, ink in zip(eighths, inks, strict=True)]
        scale = f" max {show(peak)}" if row == rows - 1 else ""
        lines.append([(column("" if row else label, _LABEL), "muted"), *bars, (scale, "muted")])
    return lines
