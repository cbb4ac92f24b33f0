"""How one task looks in the sidebar."""

from datetime import datetime

from rich.cells import cell_len

from mimo_tui.scheduler.when.durations import rough_duration
from mimo_tui.views.tasks import TaskView
from mimo_tui.widgets.tasks.countdown import FAR_SECONDS, countdown
from mimo_tui.widgets.tasks.symbols import OUTCOMES, TONES, kind_sign
from mimo_tui.widgets.text.styled import Spans, fit, spread, width_of

HEIGHT = 3
_SOON_SECONDS = 60
_SHORTEST_BAR = 6


def card(task: TaskView, now: datetime, zone: str, width: int, open_key: str) -> list[Spans]:
    """Three lines of `width` cells: name and countdown; schedule and outcomes; the status, or else a bar."""
    inner = width - 2
    if task.question:
        middle = [(fit(f"{task.question.tool} {task.question.subject}", inner), "")]
        last = spread([(fit(task.status, inner), "warning bold")], [(f"{open_key} reviews", "muted")], inner)
    else:
        middle = _schedule(task, inner)
        last = _status(task, inner) if task.status else _progress(task, now, inner)
    return [_title(task, now, zone, width), *(spread([("  ", ""), *line], [], width) for line in (middle, last))]


def _title(task: TaskView, now: datetime, zone: str, width: int) -> Spans:
    active = task.state == "active"
    right: Spans = [("• new ", "accent bold")] if task.unread else []
    if task.next_run and active:
        left = (task.next_run - now).total_seconds()
        weight = "bold" if left < FAR_SECONDS else ""
        right.append((countdown(task.next_run, now, zone), "primary bold" if left <= _SOON_SECONDS else weight))
    elif right:
        right = [("• new", "accent bold")]
    icon = ("? ", "warning bold") if task.question else kind_sign(task)
    return spread([icon, (fit(task.name, width), "bold" if active else "muted")], right, width)


def _schedule(task: TaskView, width: int) -> Spans:
    words = fit(task.schedule, width)
    room = max(4, min(width // 3, width - cell_len(words) - 1))
    return spread([(words, "muted")], [OUTCOMES[status] for status in task.outcomes[-room:]], width)


def _status(task: TaskView, width: int) -> Spans:
    note = f" · {fit(task.note, width)}" if task.note else ""
    return [(fit(task.status, width), TONES[task.tone]), (note, "muted")]


def _progress(task: TaskView, now: datetime, width: int) -> Spans:
    if task.next_run is None:
        return [(fit(task.note, width), "muted")]
    left = task.next_run - now
    words = task.note or (f"in {rough_duration(left)}" if left.total_seconds() >= FAR_SECONDS else "")
    note_ink = "warning" if task.ends_soon else "muted"
    note = [(f" {fit(words, width - _SHORTEST_BAR - 1)}", note_ink)] if words else []
    wait = task.next_run - (task.since or now)
    done = 1 - left / wait if wait.total_seconds() > 0 else 1
    ink = "primary" if left.total_seconds() <= _SOON_SECONDS else "secondary"
    return [*bar(done, width - width_of(note), ink), *note]


def bar(fraction: float, width: int, ink: str) -> Spans:
    filled = round(max(0, min(fraction, 1)) * width)
    return [("━" * filled, ink), ("─" * (width - filled), "rule")]
