"""WHEN, as every command and tool call takes it: alone, or at either end of a line of text."""

import re
from datetime import datetime, timedelta

from mimo_tui.base.errors import BadInput
from mimo_tui.base.text import one_line
from mimo_tui.scheduler.when.durations import format_duration, scan_duration
from mimo_tui.scheduler.when.meaning import JUST_PASSED, schedule_of
from mimo_tui.scheduler.when.parts import Parts
from mimo_tui.scheduler.when.phrases import read_phrase
from mimo_tui.scheduler.when.schedule import Schedule, to_millisecond
from mimo_tui.scheduler.when.splitting import LONGEST, QUOTES, all_of, find_when, split_interval
from mimo_tui.scheduler.when.typed import fold
from mimo_tui.scheduler.when.words import cron_words
from mimo_tui.scheduler.when.zones import show_full

__all__ = ["NoTime", "as_one_shot", "is_when", "parse_instant", "parse_when", "split_interval", "split_when"]

_EXAMPLES = "Try 'in 10m', 'at 17:30', 'tomorrow 9am', 'every 5m', 'weekdays at 9' or '0 9 * * 1-5'."


class NoTime(BadInput):
    """A line holds no WHEN at all, as against a wrong one."""


def parse_when(text: str, now: datetime, local: str, tz: str | None = None) -> Schedule:
    """The schedule that all of `text` names. `local` and `tz` are canonical zone names."""
    return _schedule(_whole(text), now, local, tz)


def is_when(text: str) -> bool:
    """Whether all of `text` has the form of a WHEN. It may still be refused."""
    return len(text) <= LONGEST and bool(all_of(fold(text).text))


def parse_instant(text: str, now: datetime, local: str, tz: str | None = None) -> datetime:
    """One instant, which may be past. A date alone is the start of that day."""
    if re.fullmatch(r"\d{4}-\d\d-\d\d", plain := fold(text[:LONGEST]).text):
        text = f"{plain} 00:00"
    found = _whole(text)
    if isinstance(found, Parts):
        schedule = schedule_of(found, now, local, tz)
        if schedule.kind == "once" and schedule.anchor:
            return to_millisecond(now) if found.now else schedule.anchor
    raise BadInput(f"'{one_line(text, 60)}' repeats. Give one time, such as 2027-03-01T09:00.")


def as_one_shot(schedule: Schedule, now: datetime) -> Schedule:
    """A one-shot at the schedule's next time."""
    if schedule.kind == "once":
        return schedule
    upcoming, recent = schedule.after(now), schedule.after(now - JUST_PASSED)
    if upcoming is None:
        raise BadInput(f"'{schedule.text}' has no time left.")
    if schedule.kind == "cron" and recent and recent <= now and upcoming - now > timedelta(days=300):
        name = schedule.zone or "UTC"
        raise BadInput(
            f"'{schedule.text}' has just passed: it is now {show_full(now, name)}, "
            f"so it would wait until {show_full(upcoming, name)}. Try 'in 10m' or a later time."
        )
    return Schedule.once(upcoming, schedule.zone)


def split_when(line: str, now: datetime, local: str, tz: str | None = None) -> tuple[Schedule, str]:
    """The WHEN at the start of `line`, or else at its end, and the rest as typed, less a linking `me` or `to`."""
    found = find_when(line)
    if not found:
        _refuse_bare_duration(fold(line[:LONGEST]).text, whole=False)
        raise NoTime(f"No time found at the start or end of '{one_line(line, 60)}'. {_EXAMPLES}")
    return _schedule(found[0], now, local, tz), found[1]


def _schedule(found: Parts | str, now: datetime, local: str, tz: str | None) -> Schedule:
    if isinstance(found, str):
        text = found if found.startswith("@") else found.upper()
        return Schedule("cron", text, cron_words(text), tz)
    schedule = schedule_of(found, now, local, tz)
    if schedule.kind == "once" and schedule.anchor and schedule.anchor <= now:
        name = schedule.zone or local
        raise BadInput(f"{show_full(schedule.anchor, name)} is in the past: it is now {show_full(now, name)}.")
    return schedule


def _whole(typed: str) -> Parts | str:
    """A phrase's parts, or a cron expression."""
    if len(typed) > LONGEST:
        raise BadInput(f"A schedule can be at most {LONGEST:,} characters.")
    typed = typed.lstrip("\ufeff").strip()
    text = fold(typed[1:-1] if typed and QUOTES.get(typed[0]) == typed[-1] else typed).text
    if found := all_of(text):
        return found
    _refuse_bare_duration(text, whole=True)
    phrase = read_phrase(text, 0)
    detail = f": '{one_line(text[phrase[1] :], 40)}' does not go with the rest" if phrase else ""
    raise BadInput(f"Cannot read '{one_line(typed, 60)}' as a time{detail}. {_EXAMPLES}")


def _refuse_bare_duration(text: str, *, whole: bool) -> None:
    found = scan_duration(text, 0)
    if found and (found[1] == len(text) or not whole):
        length = format_duration(found[0].checked())
        raise BadInput(f"'{text[: found[1]]}' is ambiguous. Say 'in {length}' for once, or 'every {length}' to repeat.")
