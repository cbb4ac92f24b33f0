"""The live list of tasks."""

from contextlib import suppress
from dataclasses import dataclass
from typing import ClassVar

from rich.cells import cell_len
from textual import events
from textual.binding import Binding, BindingType
from textual.geometry import Offset
from textual.message import Message

from mimo_tui.base.errors import Problem
from mimo_tui.base.text import brief_number, one_line
from mimo_tui.scheduler.when import zones
from mimo_tui.views.tasks import Summary, TaskAction, TaskSource, TaskView
from mimo_tui.widgets.input import post_in_order
from mimo_tui.widgets.keys import key_names, typed
from mimo_tui.widgets.rows import marked
from mimo_tui.widgets.tasks.card import HEIGHT, bar, card
from mimo_tui.widgets.tasks.listing import TaskRows
from mimo_tui.widgets.text.styled import Spans, fit, spread
from mimo_tui.widgets.text.wrap import paragraph

_ABOUT_NO_TASK = (TaskAction.UNDO, TaskAction.NEW, TaskAction.AGENDA)
_HEADER = 2
_HINT = 11
_EMPTY = (
    ("Nothing is scheduled.", "bold"),
    ("", ""),
    ("Say what to do and when:", "muted"),
    ("check the deploy every 5 min", "italic"),
    ("", ""),
    ("Or, with no model:", "muted"),
    ("/remind in 10m stretch", "primary"),
    ("/loop 1m !df -h", "primary"),
)


class Sidebar(TaskRows):
    DEFAULT_CSS = "Sidebar { width: 37; height: 1fr; background: $surface; }"
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("enter", "request('open')", "Details and runs, or review a question", id="tasks.open"),
        Binding("x,delete", "request('cancel')", "Cancel the task", id="tasks.cancel"),
        Binding("u", "request('undo')", "Undo the last cancel", id="tasks.undo"),
        Binding("p", "request('pause')", "Pause or resume", id="tasks.pause"),
        Binding("r", "request('run')", "Run now", id="tasks.run"),
        Binding("e", "request('edit')", "Edit the task", id="tasks.edit"),
        Binding("n", "request('new')", "Make a task", id="tasks.new"),
        Binding("s", "request('snooze')", "Snooze, or renew a task that ends soon", id="tasks.snooze"),
        Binding("a", "request('agenda')", "Show the agenda", id="tasks.agenda"),
        Binding("slash", "filter", "Filter the tasks", id="tasks.filter"),
        Binding("escape", "leave", "Clear the filter, or go back to the prompt", id="tasks.leave"),
    ]

    @dataclass
    class Requested(Message):
        action: TaskAction
        task_id: str | None
        """None for undo, new and agenda."""

    class Left(Message):
        """The user wants to go back to the prompt."""

    def __init__(self, source: TaskSource, zone: str) -> None:
        super().__init__(source, zone)
        self._summary = Summary(0, None, 0, 0, 0)
        self._summary_is_stale = True
        self._stale = True
        self._filter = ""
        self._is_filtering = False

    @property
    def summary(self) -> Summary:
        """Read apart from the list, which the status line does not need while the sidebar is folded."""
        with suppress(Problem):  # the next draw tries again, and shows what went wrong
            self._read_summary()
        return self._summary

    def reload(self) -> None:
        """Read the store again: once for a burst of calls, and not until the sidebar is on screen."""
        self._summary_is_stale = True
        if not self._stale:
            self._stale = True
            self.call_later(self.redraw)

    def enter(self) -> None:
        """Take the focus, on the first row."""
        self._catch_up()
        self.screen.set_focus(self, scroll_visible=False)
        self.go(0)

    def select(self, task_id: str) -> None:
        if task_id not in self.ids:
            self._filter, self._is_filtering, self._stale = "", False, True
        self._catch_up()
        if task_id in self.ids:
            self.go(self.ids.index(task_id))

    def _catch_up(self) -> None:
        # The next draw tries again, and shows what went wrong.
        with suppress(Problem):
            self._read()

    def _read_summary(self) -> None:
        if self._summary_is_stale:
            self._summary, self._summary_is_stale = self.source.summary(), False

    def _read(self) -> None:
        self._read_summary()
        if self._stale:
            self.read_ids(self._filter.strip())
            self._stale = False

    def on_show(self) -> None:
        self.redraw()

    def draw(self, width: int, height: int) -> list[Spans]:
        self._read()
        now, inner = self.source.now(), width - 2
        notes, hints = self._notes(inner), self._hints(inner, None)
        room = max(0, height - _HEADER - len(notes) - len(hints))
        gap = 1 if self.total * (HEIGHT + 1) <= room + 1 else 0
        body: list[Spans] = []
        open_key = key_names(self)["tasks.open"]
        for index, task in self.views(self.window(_HEADER, room + gap, HEIGHT + gap)):
            selected = self.has_focus and index == self.index
            lines = card(task, now, self.zone, inner, open_key)
            body += [marked(line, selected) for line in lines]
            if gap:
                body.append([])
            if selected:
                hints = self._hints(inner, task)
        body = self.with_scrollbar(body) if self.total else self._nothing(inner)
        clock = [(f"{now.astimezone(zones.zone(self.zone)):%H:%M:%S %Z}", "muted")]
        header = [spread(self._title(inner), clock, inner), [("─" * inner, "primary" if self.has_focus else "rule")]]
        return [*_indented(header), *(body + [[]] * room)[:room], *_indented(notes + hints)]

    def _title(self, width: int) -> Spans:
        if not (self._is_filtering or self._filter):
            return [("Tasks ", "primary bold"), (f"{self._summary.tasks:,}", "bold")]
        text = fit(self._filter[-(width // 4) :] if cell_len(self._filter) > width // 3 else self._filter, width)
        if self._is_filtering and self.has_focus:
            self.app.cursor_position = self.content_region.offset + Offset(2 + cell_len(text), 0)
        caret = (" ", "reverse" if self._is_filtering else "")
        return [("/", "primary bold"), (text, "bold"), caret, (f" {self.total:,}", "muted")]

    def _nothing(self, width: int) -> list[Spans]:
        lines = (("No task matches.", "muted"),) if self._filter else _EMPTY
        return _indented([[], *([(fit(text, width), ink)] for text, ink in lines)])

    def _notes(self, width: int) -> list[Spans]:
        used, limit = self._summary.tokens_today, self._summary.daily_tokens
        words = f"today {brief_number(used)}{f' of {brief_number(limit)}' if limit else ''} tokens"
        ink = "warning" if used >= limit * 0.8 else "secondary"
        meter = bar(used / limit, min(10, width - len(words) - 2), ink) if limit else []
        lines = paragraph(f"! {one_line(self._summary.warning)}", width, "warning") if self._summary.warning else []
        return [[("─" * width, "rule")], *lines, spread([(words, "muted")], meter, width)]

    def _hints(self, width: int, task: TaskView | None) -> list[Spans]:
        """The keys, in columns, so that the number of lines does not depend on the selected task."""
        if not self.has_focus:
            return []
        actions = TaskAction if self.total else _ABOUT_NO_TASK
        labels = {action.value: action.value for action in actions} | {"filter": "filter", "leave": "back"}
        if task:
            labels["open"] = "review" if task.question else "open"
            labels["pause"] = "resume" if task.state == "paused" else "pause"
            labels["snooze"] = "renew" if task.ends_soon else "snooze"
        if self._is_filtering or self._filter:
            labels["leave"] = "clear"
        if self._is_filtering:
            labels = {"open": "keep", "leave": "clear"}
        keys = key_names(self)
        hints = [[(keys[f"tasks.{name}"], "primary bold"), (f" {label}", "muted")] for name, label in labels.items()]
        # The first column is wider, for `enter review`.
        columns = [_HINT + 2] + [_HINT] * max(0, (width - 1) // _HINT - 1)
        rows = [zip(hints[at:], columns, strict=False) for at in range(0, len(hints), len(columns))]
        return [[span for hint, cells in row for span in spread(hint, [], cells)] for row in rows]

    def on_rows_opened(self) -> None:
        self.action_request(TaskAction.OPEN)

    def action_request(self, name: str) -> None:
        action = TaskAction(name)
        if action in _ABOUT_NO_TASK:
            post_in_order(self, self.Requested(action, None))
        elif self.selected:
            post_in_order(self, self.Requested(action, self.selected))

    def action_leave(self) -> None:
        if self._filter or self._is_filtering:
            self._filter, self._is_filtering, self._stale = "", False, True
            self.redraw()
        else:
            post_in_order(self, self.Left())

    def action_filter(self) -> None:
        self._is_filtering = True
        self.redraw()

    async def press(self, event: events.Key) -> bool:
        return (self._is_filtering and self._type(event)) or await super().press(event)

    def _type(self, event: events.Key) -> bool:
        if event.key == "enter":
            self._is_filtering = False
            self.redraw()
        elif event.key == "backspace":
            self._narrow(self._filter[:-1])
        elif text := typed(event):
            self._narrow(self._filter + text)
        else:
            # Delete, meant for the text, must not cancel a task.
            return event.key == "delete"
        return True

    def paste(self, text: str) -> None:
        if self._is_filtering:
            self._narrow(self._filter + one_line(text))

    def _narrow(self, text: str) -> None:
        self._filter, self._stale = text, True
        self._catch_up()
        self.go(0)


def _indented(lines: list[Spans]) -> list[Spans]:
    return [marked(line, False) for line in lines]
