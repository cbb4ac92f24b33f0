"""Telling a WHEN from the text around it."""

import re
from collections.abc import Iterator
from contextlib import suppress
from datetime import timedelta

from mimo_tui.base.errors import BadInput
from mimo_tui.base.text import one_line
from mimo_tui.scheduler.when.durations import scan_duration
from mimo_tui.scheduler.when.english import WEEKDAY, ZONE_PATH
from mimo_tui.scheduler.when.fields import MACROS, read_fields
from mimo_tui.scheduler.when.parts import Parts
from mimo_tui.scheduler.when.phrases import read_phrase, takes_a_time
from mimo_tui.scheduler.when.typed import Folded, fold

LONGEST = 1000
_LONGEST_AT_END = 200
QUOTES = {'"': '"', "'": "'", "`": "`", "“": "”", "‘": "’", "「": "」", "＂": "＂"}
_FULL_STOPS = ".!。！ \t\r\n"

_MONTH = "(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]{0,6}(?![a-z])"
_NAME = f"{WEEKDAY}|(?:mon|tue|wed|thu|fri|sat|sun)l|{_MONTH}"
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
    rf"(?:\d|{WEEKDAY}|week|today|tomorrow|noon)|(?:to |[到至~]|-)\d\d?(?:[:点]| ?[ap]m|$)|[ap]\.?m\b|past |除了)"
)
_UNREAD_TIME = re.compile(r",? ?(?:(?:at |@ ?)?\d|(?:at|after|before) (?:\d|breakfast|lunch|dinner|bed|work\b))")


def find_when(line: str) -> tuple[Parts | str, str] | None:
    """A phrase's parts or a cron expression from either end of `line`, and the rest."""
    line = _without(_OPENING, line.lstrip("\ufeff")).rstrip()
    return _quoted(line) or _leading(line) or _trailing(line)


def all_of(text: str) -> Parts | str | None:
    """The parts or the cron expression that all of a folded text is."""
    fields = text.split()
    shaped = [bool(_FIELD.fullmatch(field)) for field in fields]
    if re.fullmatch("@[a-z]+", text) or ("*" in text and shaped[0]):
        return text
    if len(fields) >= 5 and all(shaped) and not re.match(WEEKDAY, text):
        return text
    plain = text.rstrip(_FULL_STOPS)
    phrase = read_phrase(plain, 0)
    return phrase[0] if phrase and (phrase[1] == len(plain) or phrase[0].fault) else None


def split_interval(line: str) -> tuple[timedelta | None, str]:
    """A leading `5m` or `every 5m`, or else a trailing `every 20 minutes`, and the rest as typed."""
    line = line.lstrip("\ufeff").strip()
    head = fold(line[:LONGEST])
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


def _without(prefix: re.Pattern[str], text: str) -> str:
    match = prefix.match(text)
    return text[match.end() :] if match else text


def _rest(line: str, head: Folded, end: int) -> str:
    return line[head.origin[end - 1] + 1 :]


def _quoted(line: str) -> tuple[Parts | str, str] | None:
    end = line.find(QUOTES[line[0]], 1, LONGEST) if line[:1] in QUOTES else -1
    found = all_of(fold(line[1:end]).text) if end > 0 else None
    return (found, _without(_LINK, line[end + 1 :])) if found else None


def _leading(line: str) -> tuple[Parts | str, str] | None:
    head = fold(line[:LONGEST])
    if expression := _leading_cron(head.text):
        if re.compile(f" {ZONE_PATH}").match(head.text, len(expression)):
            raise BadInput("A cron expression takes its zone as an option, such as --tz Asia/Shanghai.")
        return expression, _without(_LINK, _rest(line, head, len(expression)))
    found = read_phrase(head.text, 0)
    if not found:
        return None
    parts, end = found
    rest = _without(_LINK, _rest(line, head, end))
    if not parts.fault:
        _refuse_left_over(parts, head.text, end)
    if takes_a_time(parts) and not parts.delay and not parts.fault:
        return _timed_later(parts, line, rest) or (parts, rest)
    return parts, rest


def _timed_later(day: Parts, line: str, rest: str) -> tuple[Parts | str, str] | None:
    """A line that starts with only a day may give its time further on, which then counts for more than a default."""
    head = fold(rest[:LONGEST])
    if (found := read_phrase(head.text, 0, day)) and found[0].clocks:  # 明天提醒我3点开会
        _refuse_left_over(found[0], head.text, found[1])
        return found[0], _without(_LINK, _rest(rest, head, found[1]))
    last = _trailing(line)
    if not last or len(last[1]) + len(rest) <= len(line):
        return None
    ending, before = last
    if isinstance(ending, Parts) and ending.clocks and ending.said().keys() <= {"clocks", "part_of_day", "zone"}:
        return Parts(**{**vars(day), **ending.said()}), before[len(line) - len(rest) :]  # tomorrow call Sam at 3pm
    # In `weekly report friday 5pm`, the first word is text.
    return None if isinstance(ending, Parts) and takes_a_time(ending) else last


def _refuse_left_over(parts: Parts, text: str, end: int) -> None:
    unread_time = takes_a_time(parts) and not (parts.delay or parts.every) and _UNREAD_TIME.match(text, end)
    unread_minutes = parts.clocks and re.compile(r"(?<=[ @]\d) \d\d\b|(?<=[ @]\d\d) \d\d\b").match(text, end)
    unread_repeat = text.startswith((" every ", "每"), end) and not parts.delay and read_phrase(text[end:].strip(), 0)
    unread_end = (parts.every or parts.repeats) and text.startswith(" for ", end) and scan_duration(text, end + 5)
    left_over = not parts.delay and _LEFT_OVER.match(text, end)
    if unread_time or unread_minutes or unread_repeat or unread_end or left_over:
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
    if count < 5 or re.match(WEEKDAY, text):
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
        if ending[0] in "\"'“" and ending[-1] in "\"'”" and (quoted := all_of(ending[1:-1])):
            return quoted, before
        fields = ending.split()
        if ending in MACROS or (len(fields) in (5, 6) and "*" in ending and all(map(_FIELD.fullmatch, fields))):
            return ending, before
        found = read_phrase(ending, 0)
        if found and found[1] == len(ending) and ending != "一点":  # There it means "a little".
            return found[0], before
    return None
