"""What front ends show. Times are UTC, and text is raw: whoever draws it makes it printable."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Literal, NamedTuple, Protocol

EntryKind = Literal["user", "reply", "reasoning", "tool", "fire", "quiet", "notice", "error"]
EntryState = Literal["running", "ok", "failed"]
Tone = Literal["plain", "busy", "attention", "muted"]
Choice = Literal["once", "here", "always", "no"]
"""`here` is for this conversation or, for a task's question, for that task."""

_HUNK = r"@@ -\d+(?:,\d+)? \+(\d+)(?:,\d+)? @@"
_GIST_SOURCE = 2000
_MARKUP = (
    (r"(?m)^ *(```.*|[-|:= ]{3,}$|#{1,6} |> )", ""),
    (r"(?m)^ *[-*] ", "• "),
    (r"(?m)^\| | \|$", ""),
    (r"\[([^][\n]+)\]\([^()\s]+\)", r"\1"),
    (r"(?<![\w*])(\*{1,3})(?=\S)([^*\n]+)(?<=\S)\1(?![\w*])", r"\2"),
    (r"`([^`\n]+)`", r"\1"),
)


def opens_difference(line: str) -> bool:
    """Whether a watch's difference starts with this line."""
    return bool(re.fullmatch(rf"{_HUNK}|exit status -?\d+ → -?\d+", line))


def diff_line(line: str, number: int) -> str | None:
    """A line of a unified diff, counted from 0, as people are shown it. None for one that tells them nothing."""
    if number < 2 and line.startswith(("--- a/", "--- /dev/null", "+++ b/")):
        return None
    if hunk := re.fullmatch(_HUNK, line):
        return f"⋯ line {hunk[1]}" if int(hunk[1]) > 1 else None
    return line


def gist(report: str) -> str:
    """The start of a report, fit to be quoted on one line: Markdown less its marks, or a difference's changes."""
    text = report[:_GIST_SOURCE]
    if opens_difference(text.partition("\n")[0]):
        return "\n".join(line for line in text.split("\n") if not line.startswith((" ", "@@")))
    for pattern, plain in _MARKUP:
        text = re.sub(pattern, plain, text, flags=re.ASCII)
    return text


class Entry(NamedTuple):
    """One block of a transcript.

    user, notice, error   `text`, verbatim
    reply, reasoning      `text`, Markdown; reasoning is folded
    tool                  `title` (the tool), `subject`, `note` (its outcome); `text` is folded output or a diff
    fire                  a clock row: `title` (the task), `note` (lateness, merges, exit status); `text` is the
                          prompt, reminder or command output, verbatim
    quiet                 a one-line clock row: `title`, `note` (`6 quiet runs, last 14:31`); `text` is folded
    """

    id: int
    kind: EntryKind
    at: datetime
    text: str = ""
    title: str = ""
    subject: str = ""
    note: str = ""
    state: EntryState = "ok"
    is_diff: bool = False
    unfolded: bool = False
    """Show a tool's output without being asked, as for a command that the user typed."""


class EntrySource(Protocol):
    """One conversation's saved transcript. Ids ascend in the order of showing."""

    def ids(self) -> list[int]: ...

    def entries(self, ids: Sequence[int]) -> list[Entry]:
        """Those of `ids` that still exist, in order. A `running` entry comes without its streamed text."""

    def search(self, text: str) -> list[int]:
        """The entries that hold `text`, in any letter case."""


@dataclass(frozen=True)
class QuestionView:
    tool: str
    subject: str
    diff: str
    rules: tuple[str, ...]
    """What a lasting yes would allow."""


@dataclass(frozen=True)
class TaskView:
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


@dataclass(frozen=True)
class Summary:
    tasks: int
    next_run: datetime | None
    questions: int
    tokens_today: int
    daily_tokens: int
    warning: str = ""
    """Why nothing fires in this process, if so."""


@dataclass(frozen=True)
class RunView:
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


@dataclass(frozen=True)
class TaskDraft:
    """The task form's fields, as typed."""

    when: str = ""
    text: str = ""
    name: str = ""
    options: str = ""
    """As on a `schedule` line: `--remind --max-runs 3`."""


@dataclass(frozen=True)
class TaskDetails:
    view: TaskView
    text: str
    facts: tuple[tuple[str, str], ...]
    """Label and value."""
    run_count: int


@dataclass(frozen=True)
class Marks:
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


@dataclass(frozen=True)
class ConversationView:
    id: str
    title: str
    folder: str
    updated_at: datetime
    unread: bool
    tasks: int
    open_elsewhere: bool


@dataclass(frozen=True)
class Status:
    folder: str
    model: str
    """Empty when none is set."""
    activity: str
    """What the shown conversation is doing, in words; empty when idle."""
    queued: tuple[str, ...]
    """Typed messages that wait for the turn to end."""
    context_percent: int
    read_only: bool
    """Another process has the conversation."""


class Completion(NamedTuple):
    """One line of the prompt's menu."""

    text: str
    """Replaces the whole draft up to the cursor. Empty when the line is only a hint."""
    label: str
    hint: str = ""
    """The arguments that may follow."""
    description: str = ""
