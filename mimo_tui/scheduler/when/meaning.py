"""From what a phrase said to the schedule that it means, or the reason why it has none."""

from datetime import date, datetime, time, timedelta

from mimo_tui.base.clock import MILLISECOND
from mimo_tui.base.errors import BadInput
from mimo_tui.scheduler.when import cron
from mimo_tui.scheduler.when.fields import read_fields
from mimo_tui.scheduler.when.parts import DAY, LAST, WEEK, Clock, PartOfDay, Parts
from mimo_tui.scheduler.when.schedule import Schedule
from mimo_tui.scheduler.when.words import calendar_words
from mimo_tui.scheduler.when.zones import DAYS, find_zone, show_full, zone

JUST_PASSED = timedelta(days=7)
"""A yearly date this recent is taken for a slip, not for next year's."""

_HOUR = timedelta(hours=1)
_USUAL_HOUR = {None: 9, "early": 6, "morning": 9, "noon": 12, "afternoon": 15, "evening": 18, "night": 21}


def schedule_of(parts: Parts, now: datetime, local: str, tz: str | None) -> Schedule:
    """A one-shot may be in the past."""
    if parts.fault:
        raise BadInput(parts.fault)
    named = find_zone(parts.zone, local) if parts.zone else None
    if named and tz and named != tz:
        raise BadInput(f"The schedule names two zones, {named} and {tz}. Give one.")
    tz = named or tz
    if parts.every and parts.said().keys() <= {"every", "zone"}:
        return Schedule.every(parts.every.checked(), now, tz)
    if parts.every or parts.cycle or parts.repeats:
        return _calendar(parts, tz or local)
    instant = _instant(parts, now, tz or local)
    if not 1970 <= instant.year < 3000:
        raise BadInput(f"The year {instant.year} is out of range (1970-2999).")
    return Schedule.once(instant, tz or local)


def _since_midnight(clock: Clock, part_of_day: PartOfDay | None) -> timedelta:
    """A day or more for the end of a night: `tonight at 1`."""
    halved = clock.style in ("am", "pm")
    exists = clock.hour <= (12 if halved else 23) or (clock.hour, clock.minute, clock.second, halved) == (
        24,
        0,
        0,
        False,
    )
    if not exists or clock.hour < (clock.style == "pm") or clock.minute > 59 or clock.second > 59:
        written = f"{clock.hour}:{clock.minute:02}{f':{clock.second:02}' if clock.second else ''}"
        raise BadInput(f"There is no such time as {written}{clock.style if halved else ''}. Try 17:30 or 5:30pm.")
    hour = _hour(clock, clock.part_of_day or part_of_day)
    return timedelta(hours=hour, minutes=clock.minute, seconds=clock.second, milliseconds=clock.millisecond)


def _hour(clock: Clock, part_of_day: PartOfDay | None) -> int:
    hour = clock.hour
    if clock.style in ("am", "pm"):
        hour = hour % 12 + (12 if clock.style == "pm" else 0)
        return hour + 24 if part_of_day == "night" and hour < 6 else hour
    if hour > 12 or part_of_day in (None, "morning"):
        return hour
    if part_of_day == "early":
        return hour % 12
    if part_of_day == "noon":
        return hour + 12 if hour < 4 else hour
    if part_of_day == "afternoon":
        return hour % 12 + 12
    return hour % 12 + (24 if hour == 12 or (part_of_day == "night" and hour < 6) else 12)


def _times(parts: Parts) -> list[timedelta]:
    if not parts.clocks:
        return [_USUAL_HOUR[parts.part_of_day] * _HOUR]
    times = [_since_midnight(clock, parts.part_of_day) for clock in parts.clocks]
    if times != sorted(times) and any(clock.style == "bare" for clock in parts.clocks):
        raise BadInput("Those times are ambiguous. Write them like '9am and 5pm' or '09:00 and 17:00'.")
    return sorted(set(times))


def _ambiguous_midnight() -> BadInput:
    return BadInput("Midnight on a named day is ambiguous. Say 00:00 for the start of a day, or 23:59 for its end.")


def _calendar(parts: Parts, zone_name: str) -> Schedule:
    period = parts.every.checked() if parts.every else None
    if period == _HOUR and parts.said().keys() <= {"every", "past_the_hour", "zone"}:
        words, expression = f"hourly at :{parts.past_the_hour:02}", f"{parts.past_the_hour} * * * *"
    elif period not in (None, DAY, WEEK):
        raise BadInput(
            "An interval runs from now, so it takes no day or time. "
            "Add --active-hours 09:00-18:00, or use cron, such as '*/30 9-17 * * 1-5' with --tz local."
        )
    else:
        days, times = _day_fields(parts, period), _times(parts)
        if times[-1] >= DAY and days != "* * *":
            raise _ambiguous_midnight()
        clocks = sorted({(datetime.min + since).time() for since in times})  # noqa: DTZ901
        words, expression = calendar_words(parts, clocks), f"{_time_fields(clocks)} {days}"
    read_fields(expression)
    return Schedule("cron", words, words, zone_name, expression=expression)


def _time_fields(clocks: list[time]) -> str:
    columns = [sorted({getattr(clock, name) for clock in clocks}) for name in ("second", "minute", "hour")]
    if len(columns[0]) * len(columns[1]) * len(columns[2]) != len(clocks):
        raise BadInput("The times of one schedule must share their minutes, like 9:30 and 17:30. Make two tasks.")
    if any(clock.microsecond for clock in clocks):
        raise BadInput("A recurring time is in whole seconds.")
    return " ".join(",".join(map(str, column)) for column in columns).removeprefix("0 ")


def _day_fields(parts: Parts, period: timedelta | None) -> str:
    weekdays = ",".join(str((day + 1) % 7) for day in parts.weekdays or ())
    if parts.weeks_ahead is not None or parts.not_today or (weekdays and (parts.date or parts.month_days)):
        raise BadInput("That mixes one day with a repeat. Try 'next friday 9am' or 'every friday at 9'.")
    if parts.cycle == "year":
        if not parts.date or parts.date[0] is not None:
            raise BadInput("A yearly schedule needs a month and a day, such as 'yearly on mar 1 at 9'.")
        _real_date(2000, *parts.date[1:])
        return f"{parts.date[2]} {parts.date[1]} *"
    if parts.cycle == "month":
        if parts.nth:
            return f"* * {weekdays}{'L' if parts.nth == LAST else f'#{parts.nth}'}"
        if not parts.month_days:
            raise BadInput("A monthly schedule needs a day, such as 'monthly on the 1st at 9'.")
        return f"{','.join('L' if day == LAST else str(day) for day in parts.month_days)} * *"
    if parts.nth or (period == WEEK and not weekdays):
        raise BadInput("A weekly schedule needs a weekday, such as 'every monday at 9'.")
    return f"* * {weekdays or '*'}"


def _instant(parts: Parts, now: datetime, zone_name: str) -> datetime:
    if parts.now:
        return now + MILLISECOND  # The first instant that is not past.
    if parts.instant:
        return parts.instant
    if parts.delay and not parts.clocks and not parts.part_of_day:
        return now + parts.delay.checked()
    times = _times(parts)
    if len(times) > 1 or len(parts.weekdays or ()) > 1 or len(parts.month_days or ()) > 1 or parts.nth:
        raise BadInput("A one-shot has one day and one time. To repeat, try 'every mon and fri at 9 and 17'.")
    wall = now.astimezone(zone(zone_name)).replace(tzinfo=None)
    day = _day(parts, wall, times[0])
    if parts.weekdays and day.weekday() not in parts.weekdays:
        raise BadInput(f"{day} is a {DAYS[day.weekday()]}, not a {DAYS[parts.weekdays[0]]}.")
    reading = datetime.combine(day, time()) + times[0]
    first, last = cron.instants(reading, zone(zone_name))
    if first > last:
        change = show_full(cron.first_showing(reading.replace(microsecond=0), zone(zone_name)), zone_name)
        raise BadInput(f"{reading:%H:%M} does not exist that day in {zone_name}: clocks go forward to {change}.")
    return last if first <= now < last else first


def _day(parts: Parts, wall: datetime, since_midnight: timedelta) -> date:
    """The day that a one-shot names; where it names several, the first on which its time is still to come."""
    today = wall.date()
    earliest = (wall - since_midnight).date() + DAY
    clock = parts.clocks[0] if parts.clocks else None
    if parts.said().keys() <= {"clocks", "part_of_day", "zone"}:
        evening_ahead = wall < datetime.combine(today, time(12)) + since_midnight
        bare = clock and clock.style == "bare" and clock.hour < 12 and not parts.part_of_day
        if clock and bare and earliest > today and evening_ahead:
            raise _either_half(clock)
        return earliest
    midnight = clock and clock.style == "midnight" and since_midnight == DAY
    if midnight and parts.days_ahead != 0 and parts.part_of_day != "night":
        raise _ambiguous_midnight()
    if parts.delay:
        return today + parts.delay.checked()
    if parts.days_ahead is not None:
        # Just after midnight, `tonight at 1` is the night that is going on.
        return min(today, earliest) if parts.days_ahead == 0 else today + parts.days_ahead * DAY
    if parts.date:
        return _dated(parts.date, today)
    if parts.month_days:
        return _in_month(parts.month_days[0], parts.months_ahead, today, earliest)
    if not parts.weekdays:
        raise BadInput("Which day of that week? Try 'next monday 9am' or 'in 1w'.")
    if parts.weeks_ahead is not None:
        return today + (parts.weekdays[0] - today.weekday()) * DAY + parts.weeks_ahead * WEEK
    start = today + DAY if parts.not_today else earliest
    return start + (parts.weekdays[0] - start.weekday()) % 7 * DAY


def _either_half(clock: Clock) -> BadInput:
    morning, evening = (f"{hour:02}:{clock.minute:02}" for hour in (clock.hour, clock.hour + 12))
    return BadInput(f"That time is ambiguous. Say 'at {evening}' for today, or 'at {morning}' for tomorrow.")


def _real_date(year: int, month: int, day: int) -> date:
    if not 1970 <= year < 3000:
        raise BadInput(f"The year {year} is out of range (1970-2999).")
    try:
        return date(year, month, day)
    except ValueError:
        raise BadInput(f"There is no such date: month {month} has no day {day}.") from None


def _dated(named: tuple[int | None, int, int], today: date) -> date:
    year, month, day = named
    if year is not None:
        return _real_date(year, month, day)
    _real_date(2000, month, day)
    return cron.first_day(f"0 0 {day} {month} *", today - JUST_PASSED)


def _in_month(day: int, months_ahead: int | None, today: date, earliest: date) -> date:
    expression = f"0 0 {'L' if day == LAST else day} * *"
    if months_ahead is None:
        return cron.first_day(expression, min(today, earliest))
    year, month = divmod(today.year * 12 + today.month - 1 + months_ahead, 12)
    return cron.first_day(expression, date(year, month + 1, 1)) if day == LAST else _real_date(year, month + 1, day)
