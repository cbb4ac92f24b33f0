"""The instants that a cron expression names in a zone. The only module that imports croniter.

croniter walks the calendar, with no zone and one kind of day at a time (see `fields`). Clock changes are decided here,
since it runs a daily 01:30 twice on an autumn night.
"""

import re
import threading
from bisect import bisect_left
from collections.abc import Iterator
from datetime import UTC, date, datetime, time, timedelta, tzinfo
from functools import lru_cache
from itertools import islice, pairwise, takewhile
from typing import TYPE_CHECKING

from mimo_tui.scheduler.when.fields import Fields, read_fields

if TYPE_CHECKING:
    from croniter import croniter

MOST_COUNTED = 1001
_SECOND = timedelta(seconds=1)
_DAY = timedelta(days=1)
_LAST_YEAR = 9900
# A croniter object keeps its position, and the scheduler's thread shares them with the screen's.
_walking = threading.Lock()


@lru_cache(maxsize=1024)
def _walker(days: str) -> "croniter":
    from croniter import croniter

    # A fifth Monday in February can be 40 years away.
    return croniter(f"0 0 {days}", max_years_between_matches=50)


@lru_cache(maxsize=8192)
def _walk(days: str, start: date) -> date:
    """The first day from `start` on that one alternative of `Fields.days` matches."""
    if days == "* * *":
        return start
    if re.fullmatch(r"\* \* [\d,]+", days):  # The commonest schedules need not wait for croniter to load.
        return start + min((int(weekday) - start.isoweekday()) % 7 for weekday in days[4:].split(",")) * _DAY
    if days.startswith("lw "):
        return _last_working_day(days.replace("lw", "l"), start)
    with _walking:
        found: datetime = _walker(days).get_next(datetime, datetime.combine(start, time()) - _SECOND)
    return found.date()


def _last_working_day(month_ends: str, start: date) -> date:
    end = _walk(month_ends, start)
    day = end - max(0, end.weekday() - 4) * _DAY
    return day if day >= start else _last_working_day(month_ends, end + _DAY)


def _days_from(fields: Fields, day: date) -> Iterator[date]:
    while day.year < _LAST_YEAR:
        day = min([_walk(days, day) for days in fields.days])
        yield day
        day += _DAY


def first_day(expression: str, start: date) -> date:
    """The first day from `start` on that the expression matches."""
    return next(_days_from(read_fields(expression), start))


def _readings(fields: Fields, after: datetime) -> Iterator[datetime]:
    """The matching readings of a wall clock, later than the one that `after` shows."""
    today, minute_now = after.date(), after.hour * 60 + after.minute
    for day in _days_from(fields, today):
        skipped = bisect_left(fields.minutes, minute_now) if day == today else 0
        for index in range(skipped, len(fields.minutes)):
            minute = fields.minutes[index]
            passed = bisect_left(fields.seconds, after.second + 1) if (day, minute) == (today, minute_now) else 0
            for second in fields.seconds[passed:]:
                yield datetime.combine(day, time(minute // 60, minute % 60, second))


def instants(reading: datetime, zone: tzinfo) -> tuple[datetime, datetime]:
    """When a wall clock first and last shows `reading`. If clocks skip it, the first is later than the last."""
    first, last = reading.replace(tzinfo=zone, fold=0), reading.replace(tzinfo=zone, fold=1)
    return first.astimezone(UTC), last.astimezone(UTC)


def _clock_change(before: datetime, after: datetime, zone: tzinfo) -> datetime:
    """The instant between two whole seconds at which the zone's offset changes."""
    offset = before.astimezone(zone).utcoffset()
    seconds = range((after - before) // _SECOND)
    steps = bisect_left(seconds, True, key=lambda n: (before + n * _SECOND).astimezone(zone).utcoffset() != offset)
    return before + steps * _SECOND


def first_showing(reading: datetime, zone: tzinfo) -> datetime:
    """When a wall clock first shows `reading`, or jumps over it."""
    first, last = instants(reading, zone)
    return first if first <= last else _clock_change(last, first, zone)


def _scan(fields: Fields, zone: tzinfo, wall: datetime, t: datetime) -> datetime | None:
    for reading in _readings(fields, wall):
        first, last = instants(reading, zone)
        if first > last:
            if not fields.real_time:
                return _clock_change(last, first, zone)
        elif first > t:
            return first
        elif fields.real_time and last > t:
            return last
    return None


def after(expression: str, zone: tzinfo, t: datetime) -> datetime | None:
    """The first match later than `t`."""
    fields, t = read_fields(expression), t.replace(microsecond=0)
    wall = t.astimezone(zone)
    found = _scan(fields, zone, wall, t)
    if fields.real_time and found and (again := wall.replace(fold=1).astimezone(UTC)) > t:
        # Clocks are about to go back, and will show readings that are behind us now.
        change = _clock_change(t, again, zone)
        if found >= change:
            return _scan(fields, zone, change.astimezone(zone) - _SECOND, change - _SECOND)
    return found


@lru_cache(maxsize=256)  # After a sleep, many tasks ask the same question.
def due(expression: str, zone: tzinfo, first: datetime, now: datetime) -> tuple[datetime, int]:
    """The latest match up to `now`, and how many there are from the match `first` on, up to MOST_COUNTED."""

    def is_last(t: datetime) -> bool:
        following = after(expression, zone, t)
        return following is None or following > now

    latest = first
    for count in range(1, MOST_COUNTED):
        following = after(expression, zone, latest)
        if following is None or following > now:
            return latest, count
        latest = following
    steps = bisect_left(range((now - latest) // _SECOND), True, key=lambda n: is_last(latest + n * _SECOND))
    return latest + steps * _SECOND, MOST_COUNTED


@lru_cache(maxsize=256)
def shortest_gap(expression: str) -> timedelta:
    """The least time between two matches, on a clock that never changes."""
    fields = read_fields(expression)
    days = islice(_days_from(fields, date(2001, 1, 1)), 60)
    within_minute = fields.seconds[-1] - fields.seconds[0]
    within_day = 60 * (fields.minutes[-1] - fields.minutes[0]) + within_minute
    return _SECOND * min(
        *(later - earlier for earlier, later in pairwise(fields.seconds)),
        *(60 * (later - earlier) - within_minute for earlier, later in pairwise(fields.minutes)),
        *(86400 * (later - earlier).days - within_day for earlier, later in pairwise(days)),
    )


def per_day(expression: str, today: date) -> float:
    """Mean matches a day over the next 52 weeks."""
    fields, end = read_fields(expression), today + 364 * _DAY
    days = sum(1 for _ in takewhile(lambda day: day < end, _days_from(fields, today)))
    return len(fields.seconds) * len(fields.minutes) * days / 364
