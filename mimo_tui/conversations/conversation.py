"""A conversation that this process has open, and so alone may write."""

import threading
from collections import deque
from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import datetime
from pathlib import Path
from typing import Any, Literal

from mimo_tui.agent.llm.models import Model
from mimo_tui.base.cancel import Cancel
from mimo_tui.base.posix import FileLock
from mimo_tui.base.redaction import without_keys
from mimo_tui.conversations.archive import new_conversation_id
from mimo_tui.conversations.messages import Context
from mimo_tui.runs.core import Core
from mimo_tui.scheduler.records import Run, Task
from mimo_tui.views.events import EntriesRemoved, EntryAdded, EntryChanged
from mimo_tui.views.transcript import Entry, EntryKind


@dataclass(frozen=True)
class Typed:
    """Something the user sent that takes a turn."""

    kind: Literal["message", "command", "compact"]
    line: str
    """As typed."""
    text: str
    """The message with its command expanded and its files attached, or the shell line."""
    model: Model | None


@dataclass(eq=False)
class Job:
    """One piece of work on a thread of its own: a typed turn, or a run."""

    folder: Path
    conversation: "Conversation | None"
    model: Model | None = None
    fire: tuple[Task, Run] | None = None
    cancel: Cancel = field(default_factory=Cancel)
    activity: str = "working"
    joined: list[tuple[Task, Run]] = field(default_factory=list)
    """Fires that were steered into this turn."""
    resume_at: datetime | None = None
    """Set while it has stepped aside to wait for a provider."""
    resumed: threading.Event = field(default_factory=threading.Event)
    done: threading.Event = field(default_factory=threading.Event)

    @property
    def fires(self) -> list[tuple[Task, Run]]:
        return [self.fire, *self.joined] if self.fire else self.joined


class Conversation:
    def __init__(self, core: Core, conversation_id: str, folder: Path, lock: FileLock) -> None:
        self.id = conversation_id
        self.folder = folder
        self.lock = lock
        self.context = Context(core.db, conversation_id)
        self.users = 0
        self.turn: Job | None = None
        self.typed: deque[Typed] = deque()
        self.window_rules: tuple[str, ...] = ()
        self.system_prompts: dict[Path, str] = {}
        """Kept for as long as it is open, so that providers' prefix caches hold."""
        self.context_tokens = 0
        self._core = core

    def save(self, title: str = "") -> None:
        self._core.archive.touch(self.id, str(self.folder), without_keys(title))

    def add(self, kind: EntryKind, text: str = "", *, task_id: str | None = None, **fields: Any) -> Entry:
        core, text = self._core, without_keys(text)
        with core.db.write():
            self.save(text if kind == "user" else fields["title"] if kind == "fire" else "")
            entry = core.archive.add_entry(
                self.id, Entry(0, kind, fields.pop("at", core.now()), text, **fields), task_id
            )
            core.db.after_commit(lambda: core.emit(EntryAdded(self.id, entry)))
        return entry

    def change(self, entry: Entry) -> None:
        with self._core.db.write():
            self._core.archive.change_entry(entry)
            self._core.db.after_commit(lambda: self._core.emit(EntryChanged(self.id, entry)))

    def remove(self, ids: Sequence[int]) -> None:
        with self._core.db.write():
            self._core.archive.remove_entries(ids)
            self._core.db.after_commit(lambda: self._core.emit(EntriesRemoved(self.id, tuple(ids))))


class OpenConversations:
    """Each stays locked until its last user lets go. Call with the host's lock held."""

    def __init__(self, core: Core) -> None:
        self._core = core
        self._open: dict[str, Conversation] = {}
        self.attended: frozenset[str] = frozenset()
        """Those that the window keeps open. Tasks that are not durable fire only for these."""
        self.shown: str | None = None

    def get(self, conversation_id: str | None) -> Conversation | None:
        return self._open.get(conversation_id or "")

    def is_elsewhere(self, conversation_id: str | None) -> bool:
        if conversation_id is None or conversation_id in self._open:
            return False
        return self._core.presence.is_open(conversation_id)

    def acquire(self, conversation_id: str | None, folder: Path) -> Conversation | None:
        """That conversation or, without an id, a new one in `folder`. None if another process has it."""
        conversation_id = conversation_id or new_conversation_id()
        if conversation_id not in self._open:
            saved = self._core.archive.get(conversation_id)
            if not (lock := self._core.presence.take_conversation(conversation_id)):
                return None
            try:
                self._core.archive.close_open_entries(conversation_id)
            except BaseException:
                lock.release()
                raise
            folder = Path(saved.folder) if saved else folder
            self._open[conversation_id] = Conversation(self._core, conversation_id, folder, lock)
        conversation = self._open[conversation_id]
        conversation.users += 1
        return conversation

    def release(self, conversation: Conversation) -> None:
        conversation.users -= 1
        if not conversation.users:
            self._open.pop(conversation.id).lock.release()
