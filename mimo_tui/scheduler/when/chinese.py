"""The pieces of Chinese phrases. Words are not spaced, so each pattern takes care not to eat the text's first one."""

import re
from dataclasses import replace

from mimo_tui.scheduler.when.durations import scan_duration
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
from mimo_tui.scheduler.when.typed import CHINESE_NUMBER, number

_NUMBER = rf"(?:\d\d?|{CHINESE_NUMBER})"
_WEEK = "(?:周|星期|礼拜)"
_AND = "(?: ?[,和及与] ?)"
_NOT_HOUR = r"(?![点次]|十[一二三四]?点)"
_DAY_NAME = r"(?:[一二三四五六日天](?!次)|[1-7](?![\d点次:]))"
_DAYS_AHEAD = {"昨": -1, "今": 0, "明": 1, "后": 2, "大后": 3}
_PARTS: dict[str, PartOfDay] = {
    "凌晨": "early",
    **dict.fromkeys(("早上", "早晨", "清晨", "上午", "一早", "早"), "morning"),
    "中午": "noon",
    "下午": "afternoon",
    "傍晚": "evening",
    **dict.fromkeys(("晚上", "晚间", "夜里", "夜间", "半夜", "深夜", "晚"), "night"),
}
_PART = rf"({'|'.join(word for word in _PARTS if len(word) > 1)}|[早晚](?= ?{_NUMBER} ?[点:]))"
# Minutes need 分, unless they cannot be the start of a word: 九点二十, but not 九点一起.
_CLOCK = (
    rf"({_NUMBER}) ?[点时]钟?(?:(半|[一三]刻)|整| ?({_NUMBER}) ?分(?!钟)(?:({_NUMBER})秒)?"
    r"|(\d\d(?!\d)|[二三四五]?十[一二三四五六七八九]?|零[一二三四五六七八九]))?"
)
_FIRST_CLOCK = on_demand(f"[在于]?{_CLOCK}")
_NEXT_CLOCK = on_demand(f"{_AND}{_PART}?{_CLOCK}")


def _clock(hour: str, named: str | None, minute: str | None, second: str | None, short: str | None) -> Clock:
    minutes = {"半": 30, "一刻": 15, "三刻": 45}[named] if named else number(minute or short or "0")
    clock = Clock(number(hour), minutes, number(second or "0"))
    return replace(clock, style="bare") if 1 <= clock.hour <= 12 and hour[0] != "0" else clock


def _clocks(text: str, start: int) -> tuple[Parts, int] | None:
    first = _FIRST_CLOCK().match(text, start)
    if not first:
        return None
    clocks, end = [_clock(*first.groups())], first.end()
    while match := _NEXT_CLOCK().match(text, end):
        clock = _clock(*match.groups()[1:])
        clocks.append(replace(clock, part_of_day=_PARTS[match[1]]) if match[1] else clock)
        end = match.end()
    return Parts(clocks=tuple(clocks)), end


def _weekday(name: str) -> int:
    return 6 if name in "日天" else number(name) - 1


_FIRST_WEEKDAY = on_demand(f"[在于]?(每|下下|下|这|本)?个?{_WEEK}({_DAY_NAME})")
_NEXT_WEEKDAY = on_demand(
    rf"(?:{_AND}|([到至~-]))?每?{_WEEK}({_DAY_NAME})|(?:,|([到至~-]))?([二三四五六]|(?<=[六,到至])日){_NOT_HOUR}"
)


def _weekdays(text: str, start: int) -> tuple[Parts, int] | None:
    first = _FIRST_WEEKDAY().match(text, start)
    if not first:
        return None
    found, end = [_weekday(first[2])], first.end()
    while match := _NEXT_WEEKDAY().match(text, end):
        day = _weekday(match[2] or match[4])
        if match[4] and day <= found[-1]:
            break
        found += weekday_range(found[-1], day) if match[1] or match[3] else [day]
        end = match.end()
    weeks_ahead = {"这": 0, "本": 0, "下": 1, "下下": 2}.get(first[1])
    repeats = first[1] == "每" or (len(found) > 1 and not first[1])
    return Parts(weekdays=tuple(sorted(set(found))), weeks_ahead=weeks_ahead, repeats=repeats or None), end


def _month_days(match: re.Match[str]) -> Parts:
    words = re.findall(f"最后一天|底|{_NUMBER}", match[2])
    found = tuple(sorted({LAST if word in ("最后一天", "底") else number(word) for word in words}))
    months_ahead = {"这": 0, "本": 0, "下": 1}.get(match[1])
    return Parts(month_days=found, months_ahead=months_ahead, cycle="month" if match[1] == "每" else None)


def _date(match: re.Match[str]) -> Parts:
    return Parts(date=(int(match[1]) if match[1] else None, number(match[2]), number(match[3])))


def _interval(text: str, start: int) -> tuple[Parts, int] | None:
    lead = re.compile("每[隔过]? ?").match(text, start)
    found = scan_duration(text, lead.end(), bare_unit=True) if lead else None
    if not found:
        return None
    length, end = found
    return Parts(every=length), end + 2 if text.startswith("一次", end) else end


# The first piece that matches is taken.
PIECES: tuple[Piece, ...] = (
    piece("现在|马上|立刻|立即", lambda _: Parts(now=True)),
    piece(rf"[在于]?(?:(\d{{4}}) ?年 ?)?({_NUMBER}) ?月 ?({_NUMBER}) ?[日号]", _date),
    delay_piece("(再?过 ?)|在?", " ?[以之过]?后"),
    piece(
        rf"[在于]?(?:(每|下|这|本)个?月的? ?|(?={_NUMBER} ?号(?![线楼])))"
        rf"((?:最后一天|月?底|{_NUMBER} ?[日号])(?:{_AND}{_NUMBER} ?[日号])*)",
        _month_days,
    ),
    piece("(?:每个?)?工作日", lambda _: Parts(weekdays=WORKING_DAYS, repeats=True)),
    piece("每个?周末", lambda _: Parts(weekdays=WEEKEND, repeats=True)),
    piece("[这本下]?个?周末", lambda m: Parts(fault=f"'{m[0]}' is ambiguous. Try 周六9点 or 每周末9点.")),
    _weekdays,
    piece("[在于]?(昨|今|明|大?后)[天日]", lambda m: Parts(days_ahead=_DAYS_AHEAD[m[1]])),
    piece("(今|明)([早晚])上?", lambda m: Parts(days_ahead=_DAYS_AHEAD[m[1]], part_of_day=_PARTS[m[2]])),
    piece("每([早晚])上?", lambda m: Parts(every=days(1), part_of_day=_PARTS[m[1]])),
    piece("每个?月", lambda _: Parts(cycle="month")),
    piece("每年", lambda _: Parts(cycle="year")),
    _interval,
    piece(f"[在于的]?{_PART}", lambda m: Parts(part_of_day=_PARTS[m[1]])),
    piece(f"整点|的?第?({_NUMBER})分(?!钟)", lambda m: Parts(past_the_hour=number(m[1] or "0"))),
    _clocks,
    piece("北京时间", lambda m: Parts(zone=m[0])),
)
