"""WHEN, as every command and tool call takes it: alone, or at either end of a line of text."""

import re
from collections.abc import Iterator
from contextlib import suppress
from datetime import datetime, timedelta

from mimo_tui.errors import BadInput
from mimo_tui.scheduler.when.durations import format_duration, scan_duration
from mimo_tui.scheduler.when.english import WEEKDAY
from mimo_tui.scheduler.when.fields import MACROS, read_fields
from mimo_tui.scheduler.when.meaning import JUST_PASSED, schedule_of
from mimo_tui.scheduler.when.parts import Parts
from mimo_tui.scheduler.when.phrases import read_phrase, takes_a_time
from mimo_tui.scheduler.when.schedule import Schedule, to_millisecond
from mimo_tui.scheduler.when.typed import Folded, fold
from mimo_tui.scheduler.when.words import cron_words
from mimo_tui.scheduler.when.zones import show_full
from mimo_tui.text import one_line

_LONGEST = 1000
_LONGEST_AT_END = 200
_EXAMPLES = "Try 'in 10m', 'at 17:30', 'tomorrow 9am', 'every 5m', 'weekdays at 9' or '0 9 * * 1-5'."
_QUOTES = {'"': '"', "'": "'", "`": "`", "“": "”", "‘": "’", "「": "」", "＂": "＂"}
_FULL_STOPS = ".!。！ \t\r\n"

_NAME = rf"{WEEKDAY}|(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]{{0,6}}(?![a-z])"
_FIELD = re.compile(rf"(?:[\d*?/,#()-]|{_NAME}|[lwrh])+")
_SIXTH_FIELD = re.compile(rf"(?=[^,#/-])(?!l$)(?:[0-7](?!\d)|[*?,#/l-]|{WEEKDAY})+")
_OPENING = re.compile(r"\s*(?:(?:please\s+)?(?:remind\s+)?me\s+(?:to\s+)?|请?(?:提醒|叫)我[\s,，]*)?", re.IGNORECASE)
_PUNCTUATION = r"(?:[,，:：、]|[-–—](?=\s))?\s*"
_LINK = re.compile(
    rf"(?:\.(?=\s|$))?\s*{_PUNCTUATION}(?:(?:remind\s+me\s+)?to\s+|remind\s+me\s+|(?:的时候)?请?(?:提醒|叫)我(?:一下)?[\s,，:：]*(?=\S))?",
    re.IGNORECASE,
)
_CLOSING = re.compile(r"(?:提醒|叫)我$")
# What follows a phrase and would change its meaning, were it understood.
_LEFT_OVER = re.compile(
    rf",? ?(?:(?:between|from|until|till|except|excluding|but not|starting|and|or)(?: on| at| from)? "
    rf"(?:\d|{WEEKDAY}|week|today|tomorrow|noon)|(?:to |[到至~]|-)\d\d?(?:[:点]| ?[ap]m|$)|[ap]\.?m\b|除了)"
)
_UNREAD_TIME = re.compile(r",? ?(?:at |@ ?)?\d")


def parse_when(text: str, now: datetime, local: str, tz: str | None = None) -> Schedule:
    """The schedule that all of `text` names. `local` and `tz` are canonical zone names."""
    return _schedule(_whole(text), now, local, tz)


def parse_instant(text: str, now: datetime, local: str, tz: str | None = None) -> datetime:
    """One instant, which may be past. A date alone is the start of that day."""
    if re.fullmatch(r"\d{4}-\d\d-\d\d", plain := fold(text[:_LONGEST]).text):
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
    line = _without(_OPENING, line.lstrip("\ufeff")).rstrip()
    found = _quoted(line) or _leading(line) or _trailing(line)
    if not found:
        _refuse_bare_duration(fold(line[:_LONGEST]).text, whole=False)
        raise BadInput(f"No time found at the start or end of '{one_line(line, 60)}'. {_EXAMPLES}")
    return _schedule(found[0], now, local, tz), found[1]


def split_interval(line: str) -> tuple[timedelta | None, str]:
    """A leading `5m` or `every 5m`, or else a trailing `every 20 minutes`, and the rest as typed."""
    line = line.lstrip("\ufeff").strip()
    head = fold(line[:_LONGEST])
    if re.match(r"-?\.?\d|半", head.text) and (bare := scan_duration(head.text, 0)):
        return bare[0].checked(), _after_interval(_rest(line, head, bare[1]))
    if head.text.startswith(("every", "each ", "hourly", "每")) and (found := read_phrase(head.text, 0)):
        return _period(found[0]), _after_interval(_rest(line, head, found[1]))
    for text, start, before in _endings(line):
        found = read_phrase(text, start) if text.startswith(("every", "每"), start) else None
        if found and found[1] == len(text):
            return _period(found[0]), before
    return None, line


def _after_interval(rest: str) -> str:
    return _without(re.compile(rf"\s*{_PUNCTUATION}"), rest)


def _period(parts: Parts) -> timedelta:
    if parts.every and parts.said().keys() == {"every"}:
        return parts.every.checked()
    raise BadInput("This takes an interval, such as 5m. For days and times, use /cron schedule 'weekdays at 9' TEXT.")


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
    if len(typed) > _LONGEST:
        raise BadInput(f"A schedule can be at most {_LONGEST:,} characters.")
    typed = typed.lstrip("\ufeff").strip()
    text = fold(typed[1:-1] if typed and _QUOTES.get(typed[0]) == typed[-1] else typed).text
    if found := _all_of(text):
        return found
    _refuse_bare_duration(text, whole=True)
    phrase = read_phrase(text, 0)
    detail = f": '{one_line(text[phrase[1] :], 40)}' does not go with the rest" if phrase else ""
    raise BadInput(f"Cannot read '{one_line(typed, 60)}' as a time{detail}. {_EXAMPLES}")


def _all_of(text: str) -> Parts | str | None:
    plain = text.rstrip(_FULL_STOPS)
    phrase = read_phrase(plain, 0)
    if phrase and (phrase[1] == len(plain) or phrase[0].fault) and "*" not in text:
        return phrase[0]
    fields = text.split()
    if re.fullmatch("@[a-z]+", text) or (fields and _FIELD.fullmatch(fields[0]) and "*" in text):
        return text
    return text if len(fields) >= 5 and all(map(_FIELD.fullmatch, fields)) else None


def _refuse_bare_duration(text: str, *, whole: bool) -> None:
    found = scan_duration(text, 0)
    if found and (found[1] == len(text) or not whole):
        length = format_duration(found[0].checked())
        raise BadInput(f"'{text[: found[1]]}' is ambiguous. Say 'in {length}' for once, or 'every {length}' to repeat.")


def _without(prefix: re.Pattern[str], text: str) -> str:
    match = prefix.match(text)
    return text[match.end() :] if match else text


def _rest(line: str, head: Folded, end: int) -> str:
    return line[head.origin[end - 1] + 1 :]


def _quoted(line: str) -> tuple[Parts | str, str] | None:
    end = line.find(_QUOTES[line[0]], 1, _LONGEST) if line[:1] in _QUOTES else -1
    found = _all_of(fold(line[1:end]).text) if end > 0 else None
    return (found, _without(_LINK, line[end + 1 :])) if found else None


def _leading(line: str) -> tuple[Parts | str, str] | None:
    head = fold(line[:_LONGEST])
    if expression := _leading_cron(head.text):
        return expression, _without(_LINK, _rest(line, head, len(expression)))
    found = read_phrase(head.text, 0)
    if not found:
        return None
    parts, end = found
    rest = _without(_LINK, _rest(line, head, end))
    if not parts.fault:
        _refuse_left_over(parts, head.text, end)
    if takes_a_time(parts) and not parts.delay:
        # The time may come last: `tomorrow call Sam at 3pm`.
        for text, start, before in _endings(rest):
            more = read_phrase(text, start, parts) if text.startswith("at ", start) else None
            if more and more[1] == len(text):
                return more[0], before
    return parts, rest


def _refuse_left_over(parts: Parts, text: str, end: int) -> None:
    unread_time = takes_a_time(parts) and not (parts.delay or parts.every) and _UNREAD_TIME.match(text, end)
    unread_minutes = parts.clocks and re.compile(r"(?<=[ @]\d) \d\d\b|(?<=[ @]\d\d) \d\d\b").match(text, end)
    unread_repeat = text.startswith((" every ", "每"), end) and not parts.delay and read_phrase(text[end:].strip(), 0)
    if unread_time or unread_minutes or unread_repeat or (not parts.delay and _LEFT_OVER.match(text, end)):
        raise BadInput(
            f"Cannot tell whether '{one_line(text[end:], 30)}' is part of the time. "
            "Write the time like 'tomorrow at 9:30', and put it in quotes if the rest is text."
        )


def _leading_cron(text: str) -> str | None:
    words = text.split(" ", 6)
    if words[0] in MACROS or words[0] == "@reboot":
        return words[0]
    count = next((index for index, word in enumerate(words[:5]) if not _FIELD.fullmatch(word)), min(len(words), 5))
    five, six = " ".join(words[:count]), " ".join(words[:6])
    if count < 5:
        return five if count > 2 and "*" in five else None
    if len(words) == 5 or not _SIXTH_FIELD.fullmatch(words[5]):
        return five
    if len(words) > 6 and words[5].isalnum() and _is_valid(five) and _is_valid(six):
        raise BadInput(
            f"'{words[5]}' could be a sixth cron field or the start of the text. Put the schedule in quotes."
        )
    return six


def _is_valid(expression: str) -> bool:
    with suppress(BadInput):
        return bool(read_fields(expression))
    return False


def _endings(line: str) -> Iterator[tuple[str, int, str]]:
    """Each word near the end of `line`, from the left: the folded end, the word's place in it, and what is before."""
    line = line.rstrip(_FULL_STOPS)
    offset = max(0, len(line) - _LONGEST_AT_END)
    tail = fold(line[offset:])
    for word in re.finditer(r"(?<=[ ,])\S|(?<=[^\x00-\x7f])\S|[^\x00-\x7f]", tail.text):
        yield tail.text, word.start(), line[: offset + tail.origin[word.start()]].rstrip().rstrip(",，")


def _trailing(line: str) -> tuple[Parts | str, str] | None:
    line = _CLOSING.sub("", line)
    for text, start, before in _endings(line):
        ending = text[start:]
        if ending[0] in "\"'“" and ending[-1] in "\"'”" and (quoted := _all_of(ending[1:-1])):
            return quoted, before
        fields = ending.split()
        if ending in MACROS or (len(fields) in (5, 6) and "*" in ending and all(map(_FIELD.fullmatch, fields))):
            return ending, before
        found = read_phrase(ending, 0)
        if found and found[1] == len(ending):
            return found[0], before
    return None
