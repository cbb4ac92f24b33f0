"""The pieces of English phrases, and of dates and times written in digits."""

import re
from collections.abc import Callable
from dataclasses import replace
from datetime import UTC, datetime, timedelta
from typing import cast

from mimo_tui.scheduler.when.durations import Length, scan_duration
from mimo_tui.scheduler.when.fields import MONTH_NAMES
from mimo_tui.scheduler.when.parts import (
    LAST,
    WEEKEND,
    WORKING_DAYS,
    Clock,
    PartOfDay,
    Parts,
    Piece,
    days,
    delay_piece,
    on_demand,
    piece,
    weekday_range,
)
from mimo_tui.scheduler.when.typed import ENGLISH_NUMBER, WORD_END, number
from mimo_tui.scheduler.when.zones import ABBREVIATIONS, DAYS, MONTHS

WEEKDAY = r"(?:(?:mon|tues|wednes|thurs|fri|satur|sun)days?|mon|tues?|weds?|thu(?:rs?)?|fri|sat|sun)(?![a-z])"
ZONE_PATH = r"(?:africa|america|asia|atlantic|australia|europe|indian|pacific|etc|us)(?:/[a-z][a-z0-9_+-]*)+"
_MONTH = rf"({'|'.join(MONTH_NAMES)}|sept|{'|'.join(MONTHS).lower()})\.?"
_AND = r"(?:,? and |, ?| ?& ?)"
_THROUGH = r"(?: ?- ?| to | through | thru )"
_EVERY = r"(?:every|each) "
_SUFFIX = r"(?:st|nd|rd|th)"
_PART = r"(morning|afternoon|evening|night)"
_OF_MONTH = r" of (the|every|each) month"
_NTH = {"first": 1, "1st": 1, "second": 2, "2nd": 2, "third": 3, "3rd": 3, "fourth": 4, "4th": 4, "last": LAST}
_MONTH_DAY = rf"(?:\d\d?{_SUFFIX}|last day|first day)"
_DAYS_AHEAD = {"yesterday": -1, "today": 0, "tomorrow": 1, "tmrw": 1, "tmr": 1}

_HALF = r" ?[ap](?:\.m\.?|m)"
_SPOKEN_MINUTES = rf"(?=fifteen|twenty|thirty|forty|fifty|ten){ENGLISH_NUMBER}"
_CLOCK = (
    rf"(?:(half past|quarter past|quarter to) )?(?:(?:12 ?)?(noon|midday|midnight)|(\d\d?|{ENGLISH_NUMBER})"
    rf"(?:[:.h](\d\d)(?::(\d\d)(?:\.(\d{{1,9}}))?)?|[ -]({_SPOKEN_MINUTES}))?( ?o'?clock)?({_HALF})?)"
)
# Without `at`, a number is a time only if it looks like one, or if nothing follows it.
_PLAINLY_CLOCK = (
    rf"(?=noon|midday|midnight|half past|quarter (?:past|to)|\d\d?:\d\d|(?:\d\d?(?:\.\d\d)?|{ENGLISH_NUMBER}"
    rf"(?:[ -]{_SPOKEN_MINUTES})?)(?:{_HALF}| ?o'?clock| ?noon| ?midnight| tonight| in the (?:morn|even|aftern|night)))"
)
_LAST_NUMBER = rf"(?<=[a-z] )(?=(?:\d\d?|{ENGLISH_NUMBER})$)"


def _word(pattern: str, read: Callable[[re.Match[str]], Parts]) -> Piece:
    return piece(f"(?:{pattern}){WORD_END}", read)


def _clock(match: re.Match[str]) -> Clock:
    relative, named, hour, minute, second, fraction, spoken, _, half = match.groups()
    if named:
        clock = Clock(24, style="midnight") if named == "midnight" else Clock(12)
    else:
        milliseconds = int((fraction or "").ljust(3, "0")[:3])
        clock = Clock(number(hour), number(minute or spoken or "0"), int(second or 0), milliseconds)
        if half:
            clock = replace(clock, style="am" if "a" in half else "pm")
        elif not hour.startswith("0") and clock.hour <= 12:
            clock = replace(clock, style="open" if minute else "bare")
    if relative == "quarter to":
        # A quarter to 12pm is in the morning, and a quarter to 1pm is not.
        twelve = {"am": 23, "pm": 11}.get(clock.style) if clock.hour == 12 else None
        return Clock(twelve, 45) if twelve else replace(clock, hour=clock.hour - 1 or 12, minute=45)
    if relative:
        return replace(clock, minute=30 if relative == "half past" else 15)
    return clock


_FIRST_CLOCK = on_demand(
    rf"(?:(?:at )?(?:around|about|by) {_PLAINLY_CLOCK}|at |@ ?|{_PLAINLY_CLOCK}|{_LAST_NUMBER}){_CLOCK}{WORD_END}"
)
_NEXT_CLOCK = on_demand(
    rf"(?:,? and (?:at )?|(?:, ?| ?& ?)(?:{_PLAINLY_CLOCK}|(?=\d\d?(?:$|{_AND}\d)))){_CLOCK}{WORD_END}"
)


def _clocks(text: str, start: int) -> tuple[Parts, int] | None:
    clocks, match = [], _FIRST_CLOCK().match(text, start)
    while match:
        clocks.append(_clock(match))
        start = match.end()
        match = _NEXT_CLOCK().match(text, start)
    return (Parts(clocks=tuple(clocks)), start) if clocks else None


def _weekday(name: str) -> int:
    return DAYS.index(name[:3].title())


def _weekdays(match: re.Match[str]) -> Parts:
    lead, found = match[1] or "", set()
    for first, last in re.findall(f"({WEEKDAY})(?:{_THROUGH}({WEEKDAY}))?", match[2]):
        found.update(weekday_range(_weekday(first), _weekday(last or first)))
    parts = Parts(weekdays=tuple(sorted(found)))
    if lead.startswith(("every", "each")) or "days" in match[2] or (len(found) > 1 and not lead):
        return replace(parts, repeats=True)
    return replace(parts, not_today=True) if lead == "next " else parts


def _date(year: str | None, month: str, day: str) -> Parts:
    index = int(month) if month.isdecimal() else MONTHS.index(month[:3].title()) + 1
    return Parts(date=(int(year) if year else None, index, int(day)))


def _month_days(match: re.Match[str]) -> Parts:
    words = re.findall(r"\d+|last|first", match[2])
    found = tuple(sorted({_NTH.get(word) or int(word) for word in words}))
    monthly = match[1] or match[3] in ("every", "each")
    return Parts(month_days=found, cycle="month" if monthly else None)


def _nth_weekday(match: re.Match[str]) -> Parts:
    return Parts(nth=_NTH[match[1]], weekdays=(_weekday(match[2]),), cycle="month" if match[3] else None)


def _iso(match: re.Match[str]) -> Parts:
    try:
        return Parts(instant=datetime.fromisoformat(f"{match[1]}{match[2]}".upper()).astimezone(UTC))
    except (ValueError, OverflowError):
        return Parts(fault=f"There is no such time as {match[1].upper()}{match[2].upper()}.")


def _epoch(match: re.Match[str]) -> Parts:
    if len(match[1]) not in (10, 13):
        return Parts(fault="A Unix time has 13 digits (milliseconds) or 10 (seconds).")
    return Parts(instant=datetime.fromtimestamp(0, UTC) + timedelta(milliseconds=int(match[1].ljust(13, "0"))))


def _part(word: str) -> PartOfDay:
    return cast(PartOfDay, word)


def _interval(text: str, start: int) -> tuple[Parts, int] | None:
    lead = re.compile("(?:@?every|each|once(?= an? ))(?: (other) | |(?=[0-9]))").match(text, start)
    found = scan_duration(text, lead.end(), bare_unit=True) if lead else None
    if not lead or not found:
        return None
    length, end = found
    return Parts(every=replace(length, milliseconds=length.milliseconds * (2 if lead[1] else 1))), end


def _refusal(pattern: str, reason: str) -> Piece:
    return _word(pattern, lambda match: Parts(fault=f"'{match[0]}' {reason}"))


# The first piece that matches is taken.
PIECES: tuple[Piece, ...] = (
    _word("(?:right )?now", lambda _: Parts(now=True)),
    _word(r"(?:at )?(\d{4}-?\d\d-?\d\d[t ]\d\d:?\d\d(?::?\d\d(?:[.,]\d+)?)?) ?(z|[+-]\d\d(?::?\d\d)?)", _iso),
    _word(r"(?:at |@|^)(\d{9,20})", _epoch),
    piece(
        rf"(?:at |on )?(\d{{4}})[-/.](\d\d?)[-/.](\d\d?)(?:t(?=\d\d?:)|{WORD_END})", lambda m: _date(m[1], m[2], m[3])
    ),
    _refusal(r"(?:at |on )?\d\d?/\d\d?(?:/\d{2,4})?", "is ambiguous. Write the date like 'mar 1' or 2027-03-01."),
    _word(
        rf"(?:on |at )?(?:the )?(\d\d?){_SUFFIX}?(?: of | )?{_MONTH}(?:,? (\d{{4}}))?",
        lambda m: _date(m[3], m[2], m[1]),
    ),
    _word(rf"(?:on |at )?{_MONTH} ?(?:the )?(\d\d?){_SUFFIX}?(?:,? (\d{{4}}))?", lambda m: _date(m[3], m[1], m[2])),
    _word(rf"{_EVERY}{_MONTH} (\d\d?){_SUFFIX}?", lambda m: replace(_date(None, m[1], m[2]), cycle="year")),
    _word(rf"(?:on the |on |the |{_EVERY})?({'|'.join(_NTH)}) ({WEEKDAY}){_OF_MONTH}", _nth_weekday),
    _word(rf"on the ({'|'.join(_NTH)}) ({WEEKDAY})()", _nth_weekday),
    _refusal(
        rf"(?:{_EVERY}(?:other|{'|'.join(_NTH)})|last) {WEEKDAY}",
        "is ambiguous. Try 'every 2w', or 'the last friday of every month at 9'.",
    ),
    _refusal(
        rf"(?:this|next) (?:weekend|month|year)|{_EVERY}few [a-z]+|bi-?(?:week|month)ly|twice (?:an? )?[a-z]+",
        "is ambiguous. Try 'saturday 9am', 'mar 1 9am', 'every 2w' or 'daily at 9 and 18'.",
    ),
    _word(
        rf"(?:({_EVERY})|on (?:the )?|the |(?={_MONTH_DAY} of ))({_MONTH_DAY}(?:{_AND}(?:the )?{_MONTH_DAY})*)"
        rf"(?:{_OF_MONTH})?",
        _month_days,
    ),
    _word(
        rf"(?:on )?({_EVERY}|next |this (?:coming )?)?({WEEKDAY}(?:(?:{_AND}|{_THROUGH}|/| (?={WEEKDAY} )){WEEKDAY})*)",
        _weekdays,
    ),
    _word(
        rf"(?:on )?(?:{_EVERY})?(?:week|work|work(?:ing)? |business )days?",
        lambda _: Parts(weekdays=WORKING_DAYS, repeats=True),
    ),
    _word(rf"(?:on |at )?weekends|{_EVERY}weekend", lambda _: Parts(weekdays=WEEKEND, repeats=True)),
    _word("(?:the )?day after tomorrow", lambda _: Parts(days_ahead=2)),
    _word(f"(?:at )?({'|'.join(_DAYS_AHEAD)})", lambda m: Parts(days_ahead=_DAYS_AHEAD[m[1]])),
    _word(f"tonight|this {_PART}", lambda m: Parts(days_ahead=0, part_of_day=_part(m[1] or "night"))),
    _word("next week", lambda _: Parts(weeks_ahead=1)),
    _word(f"nightly|{_EVERY}{_PART}", lambda m: Parts(every=days(1), part_of_day=_part(m[1] or "night"))),
    _word(f"(?:in the |at )?{_PART}s?", lambda m: Parts(part_of_day=_part(m[1]))),
    _word("hourly", lambda _: Parts(every=Length(3_600_000, 3_600_000))),
    _word("daily|everyday", lambda _: Parts(every=days(1))),
    _word("weekly", lambda _: Parts(every=days(7))),
    _word(f"monthly|{_EVERY}month", lambda _: Parts(cycle="month")),
    _word(f"yearly|annually|{_EVERY}year", lambda _: Parts(cycle="year")),
    _word(
        r"at :(\d\d)|at (\d\d?) (?:minutes )?past(?: the hour)?|on the hour",
        lambda m: Parts(past_the_hour=int(m[1] or m[2] or 0)),
    ),
    delay_piece(r"(in |after |(?=\+))?", f"(?: from now| later|'? time){WORD_END}"),
    _interval,
    _clocks,
    _word(
        rf"(?:in )?((?:utc|gmt)(?:[+-]\d\d?(?::?\d\d)?)?|cet|{'|'.join(ABBREVIATIONS)}|(?:local|beijing)(?= time)"
        rf"|{ZONE_PATH}|(?<=[\dm] )[+-]\d\d:\d\d)(?: time)?",
        lambda m: Parts(zone=m[1]),
    ),
)
