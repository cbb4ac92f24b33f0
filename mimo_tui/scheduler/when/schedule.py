"""A WHEN that has been understood: the instants it names, and how it is stored."""

from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from typing import Any, Literal

from mimo_tui.base.clock import EPOCH, MILLISECOND, to_ms
from mimo_tui.base.errors import BadInput
from mimo_tui.scheduler.when import cron, zones
from mimo_tui.scheduler.when.durations import format_duration
from mimo_tui.scheduler.when.fields import read_fields

_LATEST = datetime(9900, 1, 1, tzinfo=UTC)


def to_millisecond(t: datetime) -> datetime:
    """`t` in UTC, rounded down to the precision that is stored."""
    return t.astimezone(UTC).replace(microsecond=t.microsecond // 1000 * 1000)


@dataclass(frozen=True, slots=True)
class Schedule:
    kind: Literal["cron", "interval", "once"]
    text: str
    """Canonical: it parses back to this schedule, given the same zone."""
    words: str
    """For people, without the zone."""
    zone: str | None = None
    """None is UTC."""
    anchor: datetime | None = None
    """The instant of a one-shot, or the start of an interval, whose first time is one period later."""
    period: timedelta | None = None
    expression: str | None = None
    """The cron expression behind a calendar phrase. A raw expression is in `text`."""

    @classmethod
    def every(cls, period: timedelta, anchor: datetime, zone: str | None = None) -> "Schedule":
        text = f"every {format_duration(period)}"
        return cls("interval", text, text, zone, to_millisecond(anchor), period // MILLISECOND * MILLISECOND)

    @classmethod
    def once(cls, instant: datetime, zone: str | None = None) -> "Schedule":
        instant = to_millisecond(instant)
        exact = instant.isoformat(timespec="milliseconds" if instant.microsecond else "seconds")
        return cls("once", f"at {exact.replace('+00:00', 'Z')}", "once", zone, instant)

    @property
    def _cron(self) -> str:
        return self.expression or self.text

    @property
    def fixes_clock(self) -> bool:
        """A raw expression that fixes an hour or a day, so that its meaning depends on a zone."""
        return self.kind == "cron" and self.expression is None and read_fields(self.text).fixes_clock

    def after(self, t: datetime) -> datetime | None:
        """The first time strictly after `t`."""
        if self.anchor is None:
            return cron.after(self._cron, zones.zone(self.zone or "UTC"), t)
        if self.period is None:
            return self.anchor if self.anchor > t else None
        return self.anchor + (max(0, (t - self.anchor) // self.period) + 1) * self.period

    def due(self, first: datetime, now: datetime) -> tuple[datetime, int]:
        """The latest time up to `now`, and how many lie from its time `first` to there, counting to 1,001."""
        if self.kind == "cron":
            return cron.due(self._cron, zones.zone(self.zone or "UTC"), first, now.replace(microsecond=0))
        following = self.after(first)
        if self.period is None or following is None or following > now:
            return first, 1
        steps = (now - following) // self.period
        return following + steps * self.period, min(steps + 2, cron.MOST_COUNTED)

    def shortest_gap(self) -> timedelta | None:
        """The least time between two fires, clock changes aside. None for a one-shot."""
        return cron.shortest_gap(self._cron) if self.kind == "cron" else self.period

    def per_day(self, now: datetime) -> float:
        """Mean fires a day, for forecasts. A one-shot has no rate: 0."""
        if self.kind == "cron":
            return cron.per_day(self._cron, now.date())
        return timedelta(days=1) / self.period if self.period else 0.0

    def to_json(self) -> dict[str, Any]:
        optional = {
            "zone": self.zone,
            "anchor_ms": None if self.anchor is None else to_ms(self.anchor),
            "period_ms": None if self.period is None else self.period // MILLISECOND,
            "expression": self.expression,
        }
        present = {key: value for key, value in optional.items() if value is not None}
        return {"kind": self.kind, "text": self.text, "words": self.words, **present}

    @classmethod
    def from_json(cls, record: dict[str, Any]) -> "Schedule":
        """Raises ValueError, KeyError or TypeError for a damaged record. What it returns can be used without error."""
        kind, text, words = record["kind"], record["text"], record["words"]
        if unknown := record.keys() - {"kind", "text", "words", "zone", "anchor_ms", "period_ms", "expression"}:
            raise KeyError(min(unknown))
        zone, expression = record.get("zone"), record.get("expression")
        if not all(isinstance(value, str) for value in (text, words, zone or "", expression or "")):
            raise TypeError("a schedule's text, words and zone must be strings")
        if zone is not None:
            zones.zone(str(zone))
        if kind == "cron":
            try:
                read_fields(expression or text)
            except BadInput as error:
                raise ValueError(str(error)) from None
            return cls(kind, text, words, zone, expression=expression)
        if kind not in ("interval", "once"):
            raise ValueError("unknown kind of schedule")
        anchor = EPOCH + _stored_length(record["anchor_ms"], 0, _LATEST - EPOCH)
        period = _stored_length(record["period_ms"], 1, timedelta(days=36500)) if kind == "interval" else None
        return cls(kind, text, words, zone, anchor, period)


def _stored_length(milliseconds: int, least: int, most: timedelta) -> timedelta:
    if not least <= milliseconds <= most // MILLISECOND:
        raise ValueError("a schedule's time is out of range")
    return int(milliseconds) * MILLISECOND
