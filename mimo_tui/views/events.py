"""All that a host tells a front end. Events are emitted on any thread, and a listener must not block."""

from collections.abc import Callable
from dataclasses import dataclass

from mimo_tui.views.session import QuestionView
from mimo_tui.views.transcript import Entry


@dataclass(frozen=True, slots=True)
class EntryAdded:
    conversation: str
    entry: Entry


@dataclass(frozen=True, slots=True)
class TextStreamed:
    """More text for a `running` entry. An `EntryChanged` with the whole text closes it."""

    conversation: str
    entry_id: int
    text: str


@dataclass(frozen=True, slots=True)
class EntryChanged:
    conversation: str
    entry: Entry


@dataclass(frozen=True, slots=True)
class EntriesRemoved:
    conversation: str
    ids: tuple[int, ...]


@dataclass(frozen=True, slots=True)
class ConversationShown:
    """The window is on another conversation, or its own must be read again."""

    conversation: str


@dataclass(frozen=True, slots=True)
class StatusChanged:
    """A turn started or ended, or the queue, the model or the context's size changed."""


@dataclass(frozen=True, slots=True)
class TurnEnded:
    """Something that the user typed has been dealt with."""

    conversation: str
    reply: str
    failure: str
    tokens: int


@dataclass(frozen=True, slots=True)
class TasksChanged:
    """Some task or run changed, in this process or another."""


@dataclass(frozen=True, slots=True)
class QuestionChanged:
    """A typed turn waits for permission or, with None, waits no more."""

    question: QuestionView | None


@dataclass(frozen=True, slots=True)
class Alerted:
    kind: str
    """reminder, report, failure, question or notice."""
    title: str
    body: str
    on_screen: bool = False
    """Whether the transcript being shown has it too."""


@dataclass(frozen=True, slots=True)
class RunFinished:
    task_id: str
    name: str
    status: str
    reason: str
    tokens: int


@dataclass(frozen=True, slots=True)
class Trouble:
    """A fault of the host itself, such as a full disk or a restarted scheduler."""

    text: str


Event = (
    EntryAdded
    | TextStreamed
    | EntryChanged
    | EntriesRemoved
    | ConversationShown
    | StatusChanged
    | TurnEnded
    | TasksChanged
    | QuestionChanged
    | Alerted
    | RunFinished
    | Trouble
)
Emit = Callable[[Event], None]
