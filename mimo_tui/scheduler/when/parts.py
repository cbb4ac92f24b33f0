"""A phrase is read as a row of pieces (a day, a time, a zone), in any order, each of which fills in some `Parts`.

Reading never raises. What is recognised but wrong is kept, so that it gets its own refusal and is not taken for text.
"""

import re
from collections.abc import Callable
from dataclasses import dataclass
from datetime import datetime, timedelta
from functools import cache
from typing import Literal

from mimo_tui.scheduler.when.durations import Length, scan_duration

DAY = timedelta(days=1)
WEEK = timedelta(days=7)
WORKING_DAYS = (0, 1, 2, 3, 4)
WEEKEND = (5, 6)
LAST = -1

PartOfDay = Literal["early", "morning", "noon", "afternoon", "evening", "night"]


@dataclass(frozen=True)
class Clock:
    hour: int
    minute: int = 0
    second: int = 0
    millisecond: int = 0
    style: Literal["24h", "open", "bare", "am", "pm", "midnight"] = "24h"
    """`open` (9:30) and `bare` (9) could be either half of the day."""
    part_of_day: PartOfDay | None = None
    """Its own, where a list of times has several."""


@dataclass(frozen=True)
class Parts:
    """None is what the phrase did not say."""

    now: bool | None = None
    instant: datetime | None = None
    delay: Length | None = None
    every: Length | None = None
    cycle: Literal["month", "year"] | None = None
    days_ahead: int | None = None
    weekdays: tuple[int, ...] | None = None
    """Monday is 0."""
    repeats: bool | None = None
    not_today: bool | None = None
    weeks_ahead: int | None = None
    nth: int | None = None
    """Which of the month's Mondays, say; or LAST."""
    month_days: tuple[int, ...] | None = None
    months_ahead: int | None = None
    date: tuple[int | None, int, int] | None = None
    clocks: tuple[Clock, ...] | None = None
    part_of_day: PartOfDay | None = None
    past_the_hour: int | None = None
    zone: str | None = None
    fault: str | None = None

    def said(self) -> dict[str, object]:
        return {name: value for name, value in vars(self).items() if value is not None}


Piece = Callable[[str, int], tuple[Parts, int] | None]
"""Reads folded text at a position, and gives what it found and where that ends."""


def on_demand(pattern: str) -> Callable[[], re.Pattern[str]]:
    """Compiling all of the grammar takes longer than the rest of a shell command, which needs little of it."""
    return cache(lambda: re.compile(pattern))


def piece(pattern: str, read: Callable[[re.Match[str]], Parts]) -> Piece:
    compiled = on_demand(pattern)

    def scan(text: str, start: int) -> tuple[Parts, int] | None:
        match = compiled().match(text, start)
        return (read(match), match.end()) if match else None

    return scan


def delay_piece(lead: str, tail: str) -> Piece:
    """A duration, marked as a delay by the group in `lead`, by `tail`, or by both. `lead` may match nothing."""

    def scan(text: str, start: int) -> tuple[Parts, int] | None:
        before = re.compile(lead).match(text, start)
        if not before or not (found := scan_duration(text, before.end())):
            return None
        length, end = found
        if after := re.compile(tail).match(text, end):
            return Parts(delay=length), after.end()
        return None if before[1] is None else (Parts(delay=length), end)

    return scan


def days(count: int) -> Length:
    return Length(count * 86_400_000, 86_400_000)


def weekday_range(first: int, last: int) -> list[int]:
    return [(first + step) % 7 for step in range((last - first) % 7 + 1)]
