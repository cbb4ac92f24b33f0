"""Reading a cron expression into plain lists of values.

croniter takes `9-9` for the whole field, `*/90` for hourly, `R` for a random value and a sixth field for trailing
seconds. So it is only ever given what is written out here, and a refusal can name the field at fault.
"""

import re
from dataclasses import dataclass
from functools import lru_cache

from mimo_tui.base.errors import BadInput, suggest
from mimo_tui.base.text import one_line

MONTH_NAMES = (
    *("january", "february", "march", "april", "may", "june"),
    *("july", "august", "september", "october", "november", "december"),
)
DAY_NAMES = ("sunday", "monday", "tuesday", "wednesday", "thursday", "friday", "saturday")
MACROS = {
    "@hourly": "0 * * * *",
    "@daily": "0 0 * * *",
    "@midnight": "0 0 * * *",
    "@weekly": "0 0 * * 0",
    "@monthly": "0 0 1 * *",
    "@yearly": "0 0 1 1 *",
    "@annually": "0 0 1 1 *",
}
ANY = ("*", "*/1")
_MONTH_LENGTHS = (31, 29, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31)


@dataclass(frozen=True)
class _Field:
    name: str
    low: int
    high: int
    unit: str = ""
    names: tuple[str, ...] = ()

    def values(self, text: str) -> tuple[int, ...]:
        return tuple(sorted({value for term in text.split(",") for value in self._term(term)}))

    def value(self, text: str) -> int:
        for index, name in enumerate(self.names):
            if len(text) >= 3 and name.startswith(text):
                return self.low + index
        if re.match(r"[rh](\(|$)", text):
            raise BadInput(
                f"The {self.name} field is random, so its time could not be shown. Use a number and --jitter."
            )
        if not re.fullmatch("[0-9]{1,4}", text) or not self.low <= int(text) <= self.high:
            raise BadInput(f"The {self.name} field takes {self.low}-{self.high}, not '{one_line(text, 30)}'.")
        return int(text)

    def _term(self, term: str) -> list[int]:
        span, stepped, step = term.partition("/")
        first, ranged, last = span.partition("-")
        if span == "*":
            start, end = self.low, self.high
        elif ranged:
            start, end = self.value(first), self.value(last)
        else:
            start = self.value(first)
            end = self.high if stepped else start
        # A range such as 22-2 or FRI-MON goes round the end of the field.
        count = end - start if start <= end else (end - start) % self._size
        offsets = range(0, count + 1, self._step(step) if stepped else 1)
        return [self.low + (start - self.low + offset) % self._size for offset in offsets]

    @property
    def _size(self) -> int:
        """Sunday is both 0 and 7."""
        return len(self.names) or self.high - self.low + 1

    def _step(self, text: str) -> int:
        if not re.fullmatch("[0-9]{1,9}", text) or not int(text):
            raise BadInput(f"A step in the {self.name} field is a number from 1 up, not '{one_line(text, 30)}'.")
        if int(text) > self._size:
            hint = f" For a true interval, use 'every {int(text)}{self.unit}'." if self.unit else ""
            raise BadInput(f"The step {int(text)} is larger than the {self.name} field.{hint}")
        return int(text)


_SECOND = _Field("second", 0, 59, "s")
_MINUTE = _Field("minute", 0, 59, "m")
_HOUR = _Field("hour", 0, 23, "h")
_DAY = _Field("day-of-month", 1, 31, "d")
_MONTH = _Field("month", 1, 12, names=MONTH_NAMES)
_WEEKDAY = _Field("weekday", 0, 7, "d", DAY_NAMES)


@dataclass(frozen=True, slots=True)
class Fields:
    seconds: tuple[int, ...]
    minutes: tuple[int, ...]
    """Minutes since midnight."""
    days: tuple[str, ...]
    """Alternatives, each the last three fields of an expression that croniter reads rightly."""
    real_time: bool
    """The minute or hour is `*` or a step over it, so clock changes neither add nor hold back a run."""
    fixes_clock: bool


def six_fields(expression: str) -> list[str]:
    """The fields in lower case, seconds first."""
    text = expression.lower()
    if text.startswith("@") and text not in MACROS:
        hint = suggest(text, MACROS) or " Use one such as @hourly or @daily."
        raise BadInput(f"'{one_line(text, 30)}' is not a schedule.{hint}")
    fields = MACROS.get(text, text).replace("?", "*").split()
    if len(fields) not in (5, 6):
        raise BadInput(
            f"A cron expression has five fields, or six with seconds first, not {len(fields)}. Example: 0 9 * * 1-5."
        )
    return ["0", *fields][-6:]


@lru_cache(maxsize=16384)
def read_fields(expression: str) -> Fields:
    """Raises BadInput for an expression that is malformed or never matches."""
    second, minute, hour, day, month, weekday = six_fields(expression)
    return Fields(
        seconds=_SECOND.values(second),
        minutes=_minutes(minute, hour),
        days=_days(day, month, weekday),
        real_time="*" in minute + hour,
        fixes_clock=not hour.startswith("*") or any(field not in ANY for field in (day, month, weekday)),
    )


@lru_cache(maxsize=256)
def _minutes(minute: str, hour: str) -> tuple[int, ...]:
    minutes = _MINUTE.values(minute)
    return tuple(60 * h + m for h in _HOUR.values(hour) for m in minutes)


def _listed(values: tuple[int, ...]) -> str:
    return ",".join(map(str, values))


def _days(day: str, month: str, weekday: str) -> tuple[str, ...]:
    months = _MONTH.values(month)
    within = "*" if len(months) == 12 else _listed(months)
    if day in ANY and weekday in ANY:
        return (f"* {within} *",)
    longest = max(_MONTH_LENGTHS[month - 1] for month in months)
    by_date = [] if day in ANY else [f"{term} {within} *" for term in _date_terms(day, longest)]
    by_weekday = [] if weekday in ANY else [f"* {within} {term}" for term in _weekday_terms(weekday)]
    if not by_date and not by_weekday:
        raise BadInput(f"That schedule never matches: month {one_line(month, 30)} has no day {one_line(day, 30)}.")
    return (*by_date, *by_weekday)


def _date_terms(field: str, longest: int) -> list[str]:
    """Without the days that none of the months has."""
    plain: set[int] = set()
    special = set()
    for term in field.split(","):
        if term in ("l", "lw"):
            special.add(term)
        elif not term.endswith("w"):
            plain.update(day for day in _DAY.values(term) if day <= longest)
        elif (day := _DAY.value(term[:-1])) <= longest:
            special.add(f"{day}w")
    return sorted(special) + ([_listed(tuple(sorted(plain)))] if plain else [])


def _weekday_terms(field: str) -> list[str]:
    plain: set[int] = set()
    special = set()
    for term in field.split(","):
        day, counted, nth = term.partition("#")
        if counted and nth not in ("1", "2", "3", "4", "5"):
            raise BadInput(f"After # in the weekday field comes 1-5, not '{one_line(nth, 30)}'.")
        if counted:
            special.add(f"{_WEEKDAY.value(day) % 7}#{nth}")
        elif last := re.fullmatch("l(.+)|(.+)l", term):
            special.add(f"l{_WEEKDAY.value(last[1] or last[2]) % 7}")
        else:
            plain.update(_WEEKDAY.values(term))
    return sorted(special) + ([_listed(tuple(sorted(plain)))] if plain else [])
