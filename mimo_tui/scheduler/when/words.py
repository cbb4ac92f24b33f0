"""Recurring schedules in short plain words."""

import re
from collections.abc import Iterable
from datetime import time, timedelta
from itertools import pairwise

from mimo_tui.scheduler.when.durations import format_duration
from mimo_tui.scheduler.when.fields import ANY, Fields, read_fields, six_fields
from mimo_tui.scheduler.when.parts import LAST, WEEKEND, WORKING_DAYS, Parts
from mimo_tui.scheduler.when.zones import DAYS, MONTHS

_MOST_TIMES_LISTED = 4
_UNITS = (("second", 60, "minute"), ("minute", 60, "hour"), ("hour", 24, "day"))


def _joined(words: Iterable[str]) -> str:
    *others, last = words
    return f"{', '.join(others)} and {last}" if others else last


def _ordinal(number: int) -> str:
    if number == LAST:
        return "last"
    return f"{number}{'th' if 10 < number < 14 else {1: 'st', 2: 'nd', 3: 'rd'}.get(number % 10, 'th')}"


def _days(parts: Parts) -> str:
    if parts.date:
        return f"yearly on {parts.date[2]} {MONTHS[parts.date[1] - 1]}"
    if parts.month_days:
        days = sorted(parts.month_days, key=lambda day: day == LAST)
        return f"monthly on the {_joined('last day' if day == LAST else _ordinal(day) for day in days)}"
    if not parts.weekdays or len(parts.weekdays) == 7:
        return "daily"
    names = _joined(DAYS[day] for day in parts.weekdays)
    if parts.nth:
        return f"monthly on the {_ordinal(parts.nth)} {names}"
    named: dict[tuple[int, ...], str] = {WORKING_DAYS: "weekdays", WEEKEND: "weekends"}
    return named.get(parts.weekdays, f"every {names}")


def calendar_words(parts: Parts, clocks: list[time]) -> str:
    """A phrase that the grammar reads back as the same days and times."""
    return f"{_days(parts)} at {_joined(clock.isoformat('seconds' if clock.second else 'minutes') for clock in clocks)}"


def cron_words(expression: str) -> str:
    """The common shapes read like calendar phrases; the rest are shown as they were written."""
    fields = read_fields(expression)
    parts = _plain_days(fields.days)
    if parts and len(fields.seconds) == 1 and len(fields.minutes) <= _MOST_TIMES_LISTED:
        return calendar_words(parts, [time(minute // 60, minute % 60, fields.seconds[0]) for minute in fields.minutes])
    hourly = tuple(range(fields.minutes[0] % 60, 1440, 60))
    if (fields.seconds, fields.minutes, fields.days) == ((0,), hourly, ("* * *",)):
        return f"hourly at :{fields.minutes[0]:02}"
    *clock_fields, day, _, weekday = six_fields(expression)
    if parts and (times := _step(clock_fields) or _span(fields)):
        return times if _days(parts) == "daily" else f"{times}, {_days(parts)}"
    if day in ANY or weekday in ANY:
        return f"cron {expression}"
    return f"cron {expression} (day of month or weekday)"


def _plain_days(alternatives: tuple[str, ...]) -> Parts | None:
    day, month, weekday = alternatives[0].split()
    if len(alternatives) > 1 or not set(day + weekday) <= set("0123456789,*"):
        return None
    if month != "*":
        return Parts(date=(None, int(month), int(day))) if month.isdecimal() and day.isdecimal() else None
    if weekday != "*":
        return Parts(weekdays=tuple(sorted((int(number) - 1) % 7 for number in weekday.split(","))))
    if day == "*":
        return Parts()
    return Parts(month_days=tuple(map(int, day.split(",")))) if day.count(",") < _MOST_TIMES_LISTED else None


def _step(clock_fields: list[str]) -> str:
    """The second, minute and hour in words, if they are one step and nothing else."""
    found = re.fullmatch(r"((?:0 )*)\*(?:/(\d+))?(?: \*)*", " ".join(clock_fields))
    if not found:
        return ""
    unit, size, next_unit = _UNITS[found[1].count("0")]
    step = int(found[2] or 1)
    words = f"every {unit}" if step == 1 else f"every {step} {unit}s"
    return f"{words} (counted anew each {next_unit})" if size % step else words  # `*/45` is not every 45 minutes.


def _span(fields: Fields) -> str:
    """The times of day in words, if they are whole minutes at even gaps."""
    gaps = {later - earlier for earlier, later in pairwise(fields.minutes)}
    if len(gaps) != 1 or fields.seconds != (0,):
        return ""
    first, last = (f"{minute // 60:02}:{minute % 60:02}" for minute in (fields.minutes[0], fields.minutes[-1]))
    return f"every {format_duration(timedelta(minutes=gaps.pop()))} from {first} to {last}"
