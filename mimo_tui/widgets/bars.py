"""The line above the transcript, and the line below the prompt."""

import os
from collections.abc import Sequence
from datetime import datetime

from mimo_tui.base.clock import Clock
from mimo_tui.base.text import count
from mimo_tui.views.session import Status
from mimo_tui.views.tasks import Summary
from mimo_tui.widgets.canvas import LineCanvas
from mimo_tui.widgets.tasks.countdown import countdown
from mimo_tui.widgets.text.styled import Spans, fit, spread, width_of

NOTHING_YET = Status("", "", "", (), 0, False)
_FLASH_SECONDS = 5
_NEARLY_FULL = 80


def short_path(folder: str) -> str:
    home = os.path.expanduser("~").rstrip("/")
    return "~" + folder.removeprefix(home) if f"{folder}/".startswith(f"{home}/") else folder


class Header(LineCanvas):
    DEFAULT_CSS = "Header { height: 1; margin-bottom: 1; background: $surface; }"
    _status = NOTHING_YET

    def show(self, status: Status) -> None:
        self._status = status
        self.redraw()

    def draw(self, width: int, height: int) -> list[Spans]:
        name = [(" ◷ mimo-tui  ", "primary bold")]
        model = self._status.model
        right = [(fit(model, width // 2), "secondary") if model else ("no model: type /model", "warning"), (" ", "")]
        room, folder = width - width_of(name) - width_of(right) - 2, fit(short_path(self._status.folder), 1000)
        while width_of([(folder, "")]) > max(room, 1):
            folder = "…" + folder[2:]
        return [spread([*name, (folder, "muted")], right, width)]


class StatusLine(LineCanvas):
    """What is going on, then as many key hints as fit, then the tasks while the sidebar is folded."""

    DEFAULT_CSS = "StatusLine { height: 1; background: $surface; }"

    def __init__(self, now: Clock, zone: str) -> None:
        super().__init__()
        self._now = now
        self._zone = zone
        self._status = NOTHING_YET
        self._busy_since = now()
        self._tasks: Summary | None = None
        self._hints: Sequence[tuple[str, str]] = ()
        self._flash: tuple[str, str, datetime] | None = None

    def show(self, status: Status, tasks: Summary | None, hints: Sequence[tuple[str, str]]) -> None:
        """`hints` are keys with their meanings, the most useful first."""
        if not self._status.activity:
            self._busy_since = self._now()
        self._status, self._tasks, self._hints = status, tasks, hints
        self.redraw()

    def flash(self, text: str, ink: str = "success") -> None:
        """Have the line say this for a few seconds; with no text, stop."""
        if text or self._flash:
            self._flash = (text, ink, self._now()) if text else None
            self.redraw()

    def draw(self, width: int, height: int) -> list[Spans]:
        now = self._now()
        if self._flash and 0 <= (now - self._flash[2]).total_seconds() < _FLASH_SECONDS:
            return [[(" " + fit(self._flash[0], width - 2), self._flash[1])]]
        left, right = [(" ", ""), *self._state(now, width)], [*self._folded_tasks(now), *self._fullness()]
        if width_of([*left, *right]) - 2 > width:
            right = self._fullness()
        for key, meaning in self._hints:
            hint = [(key, "bold"), (f" {meaning}   ", "muted")]
            if width_of([*left, *hint, *right]) - 1 > width:
                break
            left += hint
        return [spread([*left[:-1], (left[-1][0].rstrip(), left[-1][1])], right, width)]

    def _state(self, now: datetime, width: int) -> Spans:
        status, line = self._status, []
        if status.read_only:
            line.append(("read-only: open elsewhere   ", "warning bold"))
        if status.activity:
            seconds = int((now - self._busy_since).total_seconds())
            elapsed = f" {seconds // 60}m {seconds % 60}s".removeprefix(" 0m") if seconds > 0 else ""
            line += [(f"● {fit(status.activity, width // 2)}", "secondary bold"), (f"{elapsed}   ", "muted")]
        if status.queued:
            line.append((f"{len(status.queued)} queued: {fit(status.queued[0], width // 6)}   ", "warning"))
        return line

    def _folded_tasks(self, now: datetime) -> Spans:
        if not (tasks := self._tasks) or not tasks.tasks:
            return []
        line = [(f"◷ {count(tasks.tasks, 'task')}", "primary")]
        if tasks.questions:
            line.append((f", {tasks.questions} to approve", "warning bold"))
        elif tasks.warning:
            line.append((", not firing", "warning bold"))
        elif tasks.next_run:
            line += [(", next ", "muted"), (countdown(tasks.next_run, now, self._zone), "bold")]
        return [*line, ("  " if self._status.model else " ", "")]

    def _fullness(self) -> Spans:
        percent = self._status.context_percent
        ink = "warning" if percent >= _NEARLY_FULL else "muted"
        return [(f"ctx {percent}% ", ink)] if self._status.model else []
