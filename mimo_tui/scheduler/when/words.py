"""Recurring schedules in short plain words."""

import re
from collections.abc import Iterable
from datetime import time

from mimo_tui.scheduler.when.fields import read_fields, six_fields
from mimo_tui.scheduler.when.parts import LAST, WEEKEND, WORKING_DAYS, Parts
from mimo_tui.scheduler.when.zones import DAYS, MONTHS

_MOST_TIMES_LISTED = 4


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
    """The common shapes read like calendar phrases; cron-descriptor puts the rest into words."""
    fields = read_fields(expression)
    if len(fields.seconds) == 1 and len(fields.minutes) <= _MOST_TIMES_LISTED and (parts := _plain_days(fields.days)):
        return calendar_words(parts, [time(minute // 60, minute % 60, fields.seconds[0]) for minute in fields.minutes])
    hourly = tuple(range(fields.minutes[0] % 60, 1440, 60))
    if (fields.seconds, fields.minutes, fields.days) == ((0,), hourly, ("* * *",)):
        return f"hourly at :{fields.minutes[0]:02}"
    return _described(expression)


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


def _described(expression: str) -> str:
    from cron_descriptor import ExpressionDescriptor, FormatError, Options  # type: ignore[import-untyped]

    fields = ["*" if field == "*/1" else field for field in six_fields(expression)]
    short = re.sub("([a-z]{3})[a-z]+", r"\1", " ".join(fields[fields[0] == "0" :])).upper()
    options = Options()
    options.locale_code, options.use_24hour_time_format = "en_US", True
    try:
        text: str = ExpressionDescriptor(short, options).get_description()
    except FormatError:
        text = f"cron {expression}"
    if "*" not in (fields[3], fields[5]) and " or " not in text:  # It takes `*/2` for "and", as Vixie cron does.
        text += " (day of month or weekday)"
    return text[0].lower() + text[1:] + _restarts(fields)


def _restarts(fields: list[str]) -> str:
    """`*/45` is not every 45 minutes."""
    for field, size, unit in zip(fields, (60, 60, 24), ("minute", "hour", "day"), strict=False):
        if re.fullmatch(r"\*/\d+", field) and size % int(field[2:]):
            return f" (counted anew each {unit})"
    return ""
