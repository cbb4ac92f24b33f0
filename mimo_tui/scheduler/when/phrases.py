"""Finding how far a phrase goes: pieces are taken for as long as they make sense together."""

import re

from mimo_tui.scheduler.when import chinese, english
from mimo_tui.scheduler.when.durations import Length
from mimo_tui.scheduler.when.parts import Parts, days

_DAY_PARTS = {"now", "instant", "delay", "every", "cycle", "days_ahead", "weekdays", "month_days", "date"}
_PAIRS = (
    {"every", "weekdays"},
    {"cycle", "weekdays"},
    {"cycle", "month_days"},
    {"cycle", "date"},
    {"weekdays", "date"},
    {"weekdays", "month_days"},
)
_GAP = re.compile(",? ?")
_JOINED = re.compile("(?:on|at|every|each|in the) |@")
_NOTHING = Parts()


def _is_days(length: Length | None) -> bool:
    return length is not None and length.milliseconds % days(1).milliseconds == 0


def takes_a_time(parts: Parts) -> bool:
    """The phrase names days, but no time on them."""
    length = parts.delay or parts.every
    return not (parts.clocks or parts.instant or parts.now) and (length is None or _is_days(length))


def _fits(parts: Parts, more: Parts) -> bool:
    said, new = parts.said().keys(), more.said().keys()
    if parts.past_the_hour is not None and not parts.every:
        return more.every is not None
    if more.fault or not said:
        return True
    if (said & new) - {"repeats"} and not (parts.cycle and more.nth):
        return False
    if parts.now or parts.instant or more.now or more.instant:
        return False
    if (parts.delay and not _is_days(parts.delay)) or (more.delay and not _is_days(more.delay)):
        return False
    if more.past_the_hour is not None:
        return parts.every is not None and not _is_days(parts.every)
    about_days = (said | new) & _DAY_PARTS
    return len(about_days) <= 1 or about_days in _PAIRS


def _belongs(parts: Parts, more: Parts, text: str, start: int, end: int) -> bool:
    """Whether a piece is more of the phrase, or the start of the text: `friday 9am weekly report`."""
    if _JOINED.match(text, start) or end == len(text) or more.zone:
        return True
    if more.said().keys() == {"part_of_day"} and parts.clocks:
        return text[:start].endswith(("day ", "tomorrow "))
    if more.fault and parts.clocks:
        return not text[start].isdigit()
    if more.past_the_hour is not None:
        return True
    has_day = bool(parts.said().keys() & _DAY_PARTS)
    return not has_day or takes_a_time(parts)


def read_phrase(text: str, start: int, parts: Parts = _NOTHING) -> tuple[Parts, int] | None:
    """The longest phrase at `start` of folded text, and where it ends. It adds to `parts`, if those are given."""
    end = at = start
    pieces = english.PIECES if text.isascii() else (*english.PIECES, *chinese.PIECES)
    while at < len(text) and (found := next(filter(None, (piece(text, at) for piece in pieces)), None)):
        more, stop = found
        if not _fits(parts, more) or not _belongs(parts, more, text, at, stop):
            break
        parts, end = Parts(**{**vars(parts), **more.said()}), stop
        gap = _GAP.match(text, end)
        at = gap.end() if gap else end
    alone = parts.said().keys() <= {"zone", "past_the_hour"}
    bare_part = parts.said().keys() == {"part_of_day"} and text[start:end].isascii() and " " not in text[start:end]
    return None if end == start or alone or bare_part else (parts, end)
