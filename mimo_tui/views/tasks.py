"""Tasks and runs, as they are shown."""

from collections.abc import Sequence
from datetime import datetime
from enum import StrEnum
from typing import Literal, NamedTuple, Protocol

from mimo_tui.views.session import QuestionView

Tone = Literal["plain", "busy", "attention", "muted"]


class TaskAction(StrEnum):
    """What a key of the sidebar asks for."""

    OPEN = "open"
    CANCEL = "cancel"
    PAUSE = "pause"
    RUN = "run"
    EDIT = "edit"
    SNOOZE = "snooze"
    UNDO = "undo"
    NEW = "new"
    AGENDA = "agenda"


class TaskView(NamedTuple):
    id: str
    name: str
    kind: Literal["prompt", "command", "reminder", "watch", "loop"]
    schedule: str
    """In words."""
    state: Literal["active", "paused", "ended", "broken"]
    status: str = ""
    """In words, when it is not simply counting down: `running`, `waiting for this turn`, `held by budget`."""
    tone: Tone = "plain"
    note: str = ""
    """`118 polls, 1 run`, a self-paced loop's reason, `ends in 20h`, or the cause of `status`."""
    next_run: datetime | None = None
    since: datetime | None = None
    """When the wait for `next_run` began."""
    outcomes: tuple[str, ...] = ()
    """The statuses of the last finished runs, oldest first."""
    unread: bool = False
    question: QuestionView | None = None
    """What it waits to have approved or denied."""
    ends_soon: bool = False
    """Whether `s` should renew it rather than snooze it."""
    tokens_today: int = 0


class Summary(NamedTuple):
    tasks: int
    next_run: datetime | None
    questions: int
    tokens_today: int
    daily_tokens: int
    warning: str = ""
    """Why nothing fires in this process, if so."""


class RunView(NamedTuple):
    id: int
    due_at: datetime
    started_at: datetime | None
    finished_at: datetime | None
    status: str
    """queued, running, ok, quiet, failed, skipped, needs_approval or interrupted."""
    reason: str
    output: str
    tokens: int
    conversation: str | None


class TaskDraft(NamedTuple):
    """The task form's fields, as typed."""

    when: str = ""
    text: str = ""
    name: str = ""
    options: str = ""
    """As on a `schedule` line: `--remind --max-runs 3`."""


class TaskDetails(NamedTuple):
    view: TaskView
    text: str
    facts: tuple[tuple[str, str], ...]
    """Label and value."""
    run_count: int


class Marks(NamedTuple):
    """A task on a timeline cut into equal cells."""

    past: tuple[tuple[datetime, str], ...]
    """When runs were due, with their statuses."""
    future: tuple[datetime, ...]
    """The first coming time in each cell that has one."""


class TaskSource(Protocol):
    """The tasks in the store, read a screenful at a time."""

    def now(self) -> datetime: ...

    def summary(self) -> Summary: ...

    def ids(self, matching: str = "") -> list[str]:
        """Live tasks and those that have just ended: questions first, then soonest first."""

    def rows(self, ids: Sequence[str]) -> list[TaskView]: ...

    def details(self, task_id: str) -> TaskDetails: ...

    def runs(self, task_id: str, offset: int, limit: int) -> list[RunView]:
        """Newest first."""

    def marks(self, task_id: str, start: datetime, end: datetime, cells: int) -> Marks: ...
