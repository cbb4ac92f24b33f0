"""Tasks and runs."""

from collections.abc import Callable
from dataclasses import asdict, dataclass, fields
from datetime import datetime, timedelta
from typing import Any, Literal, NamedTuple

from mimo_tui.base.clock import MILLISECOND, from_ms, to_ms
from mimo_tui.scheduler.when.cron import MOST_COUNTED
from mimo_tui.scheduler.when.hours import ActiveHours
from mimo_tui.scheduler.when.schedule import Schedule

Action = Literal["prompt", "command", "reminder", "difference"]
State = Literal["active", "paused", "ended", "broken"]
Status = Literal["queued", "running", "ok", "quiet", "failed", "skipped", "needs_approval", "interrupted"]
Lane = Literal["show", "poll", "work"]
"""What a queued run waits for: nothing, its gates to be run, or a turn to work."""

MOST_TIMES = MOST_COUNTED
"""Merged times are counted up to here, and shown as 1,000+."""
CANCELLED = "cancelled"
CANCELLED_BY_MODEL = "cancelled by the model"
ENDED_ITSELF = "it ended itself"
PAUSED = "paused"
SNOOZED = "snoozed"
UNREVIEWED = "imported with commands or permissions: read it with `get`, then `resume` it"


@dataclass(frozen=True)
class Question:
    """What a task is held behind until someone approves or denies it."""

    tool: str
    subject: str
    rules: tuple[str, ...] = ()
    diff: str = ""


@dataclass(frozen=True)
class Task:
    id: str
    name: str
    action: Action
    text: str
    schedule: Schedule
    folder: str
    created_at: datetime
    zone: str = "UTC"
    """The zone of `active_hours`."""
    model: str | None = None
    origin: str | None = None
    """The conversation that made it."""
    by_model: bool = False
    founder: str | None = None
    """If a fire made it: the first task in the line of tasks that made each other."""
    into: Literal["new", "own", "named"] = "new"
    conversation: str | None = None
    """Where it fires: None for `new`, and for `own` until the first fire."""
    durable: bool = True
    paced: bool = False
    """A loop that names its own next time."""
    jitter: bool = False
    busy: Literal["wait", "steer", "skip"] = "wait"
    max_late: timedelta | None = None
    active_hours: ActiveHours | None = None
    max_runs: int | None = None
    expires_at: datetime | None = None
    lifetime: timedelta | None = None
    """How much a renewal gives."""
    after: str | None = None
    on_change: str = ""
    only_if: str = ""
    until: str = ""
    allow: tuple[str, ...] = ()
    denied: tuple[str, ...] = ()
    budget: int | None = None
    timeout: timedelta | None = None

    state: State = "active"
    reason: str = ""
    """Why it is paused, ended or broken."""
    ended_at: datetime | None = None
    paused_for: str | None = None
    """If it was paused when it ended, why."""
    slot: datetime | None = None
    """The first due time that has no run yet; None when no more will come."""
    next_run: datetime | None = None
    """When `slot` fires, which differs from it only by jitter."""
    armed_at: datetime | None = None
    last_started: datetime | None = None
    question: Question | None = None
    pace_reason: str = ""
    runs: int = 0
    polls: int = 0
    misses: int = 0
    failures: int = 0
    """Failed runs in a row, of any cause."""
    faults: int = 0
    """Failed runs in a row with a lasting cause."""
    quiet_runs: int = 0
    """Quiet runs in a row."""
    quiet_run: int | None = None
    """The one quiet run that is still in the conversation's context."""
    unread: bool = False

    @property
    def prompt(self) -> str:
        """The text as it is typed."""
        return f"!{self.text}" if self.action == "command" else self.text

    @property
    def is_live(self) -> bool:
        return self.state in ("active", "paused")

    @property
    def is_readable(self) -> bool:
        """False for what stands in for a damaged record, which must not be written over."""
        return bool(self.folder)

    @property
    def is_unreviewed(self) -> bool:
        """Imported with grants that the user has not accepted yet, also if it was cancelled since."""
        return UNREVIEWED in (self.reason, self.paused_for)

    @property
    def has_used_its_runs(self) -> bool:
        return self.max_runs is not None and self.runs >= self.max_runs

    @property
    def is_gated(self) -> bool:
        return bool(self.on_change or self.only_if or self.until)

    @property
    def has_grants(self) -> bool:
        """Whether it can do something that needed the user's yes."""
        return bool(self.allow) or self.is_gated or self.action == "command"

    @property
    def tied_to(self) -> str:
        """The conversation that must be open for it to fire; empty for a durable task."""
        return "" if self.durable else self.origin or self.conversation or ""

    @property
    def delivery_lane(self) -> Lane:
        return "work" if self.action in ("prompt", "command") else "show"

    @property
    def first_lane(self) -> Lane:
        return "poll" if self.is_gated else self.delivery_lane

    def to_json(self) -> dict[str, Any]:
        values = ((field, getattr(self, field.name)) for field in fields(self))
        return {
            field.name: _CODECS[field.name][0](value) if field.name in _CODECS else value
            for field, value in values
            if value != field.default
        }

    @classmethod
    def from_json(cls, record: dict[str, Any]) -> "Task":
        """May raise anything if the record is damaged."""
        return cls(**{name: _CODECS[name][1](value) if name in _CODECS else value for name, value in record.items()})


def _text(value: object) -> str:
    if not isinstance(value, str):
        raise TypeError(f"{value!r} is not text")
    return value


_TIMES = ("created_at", "expires_at", "ended_at", "slot", "next_run", "armed_at", "last_started")
_CODECS: dict[str, tuple[Callable[[Any], Any], Callable[[Any], Any]]] = {
    **dict.fromkeys(_TIMES, (to_ms, from_ms)),
    **dict.fromkeys(("max_late", "lifetime", "timeout"), (lambda span: span // MILLISECOND, MILLISECOND.__mul__)),
    **dict.fromkeys(("allow", "denied"), (list, tuple)),
    **dict.fromkeys(("name", "text", "folder"), (str, _text)),
    "schedule": (Schedule.to_json, Schedule.from_json),
    "active_hours": (str, ActiveHours.parse),
    "question": (asdict, lambda record: Question(**{**record, "rules": tuple(record["rules"])})),
}


class Run(NamedTuple):
    id: int
    task_id: str
    manual: bool
    due_at: datetime
    """The latest of the due times that it serves."""
    first_due: datetime
    times: int
    """How many due times it serves."""
    lane: Lane
    status: Status
    reason: str
    host: str | None
    conversation: str | None
    started_at: datetime | None
    finished_at: datetime | None
    tokens: int
    output: str


@dataclass(frozen=True)
class Ending:
    """How a run ended."""

    status: Status
    reason: str = ""
    output: str = ""
    tokens: int = 0
    lasting: bool = False
    """A failure that trying again will not mend."""
    question: Question | None = None
