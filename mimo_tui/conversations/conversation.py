"""The conversations that this process has open, and so alone may write."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from mimo_tui.base.posix import FileLock
from mimo_tui.base.redaction import without_keys
from mimo_tui.conversations.archive import Archive, new_conversation_id
from mimo_tui.conversations.messages import SavedMessages
from mimo_tui.store.presence import Presence
from mimo_tui.views.events import Emit, EntriesRemoved, EntryAdded, EntryChanged, Event, TextStreamed
from mimo_tui.views.transcript import Entry, EntryKind


class Conversation:
    def __init__(self, archive: Archive, emit: Emit, conversation_id: str, folder: Path, lock: FileLock) -> None:
        self.id = conversation_id
        self.folder = folder
        self.lock = lock
        self.context = SavedMessages(archive.db, conversation_id)
        self.context_tokens = 0
        self.users = 0
        self.is_attended = False
        """Whether a window keeps it open. Tasks that are not durable fire only then."""
        self.is_shown = False
        self.window_rules: tuple[str, ...] = ()
        self.system_prompts: dict[Path, str] = {}
        """Kept for as long as it is open, so that providers' prefix caches hold."""
        self._archive = archive
        self._emit = emit

    @property
    def rules(self) -> list[str]:
        """What the user has allowed here."""
        return [*self.window_rules, *self._archive.grants(self.id)]

    def save(self, title: str = "") -> None:
        self._archive.touch(self.id, str(self.folder), without_keys(title))

    def delete(self) -> None:
        self._archive.delete(self.id)

    def quiet_row(self, task_id: str) -> Entry | None:
        return self._archive.quiet_row(self.id, task_id)

    def add(self, kind: EntryKind, text: str = "", *, task_id: str | None = None, **fields: Any) -> Entry:
        entry = Entry(0, kind, fields.pop("at", self._archive.now()), without_keys(text), **fields)
        with self._archive.db.write():
            self.save({"user": entry.text, "fire": entry.title}.get(kind, ""))
            entry = self._archive.add_entry(self.id, entry, task_id)
            self._emit_once_saved(EntryAdded(self.id, entry))
        return entry

    def stream(self, entry: Entry, text: str) -> None:
        self._emit(TextStreamed(self.id, entry.id, text))

    def change(self, entry: Entry, *, quietly: bool = False) -> None:
        with self._archive.db.write():
            self._archive.change_entry(entry)
            if not quietly:
                self._emit_once_saved(EntryChanged(self.id, entry))

    def remove(self, ids: Sequence[int]) -> None:
        with self._archive.db.write():
            self._archive.remove_entries(ids)
            self._emit_once_saved(EntriesRemoved(self.id, tuple(ids)))

    def _emit_once_saved(self, event: Event) -> None:
        self._archive.db.after_commit(lambda: self._emit(event))


class OpenConversations:
    """Each stays locked until its last user lets go. Acquire and release them under the jobs' lock."""

    def __init__(self, archive: Archive, presence: Presence, emit: Emit) -> None:
        self._archive = archive
        self._presence = presence
        self._emit = emit
        self._open: dict[str, Conversation] = {}

    @property
    def attended(self) -> list[str]:
        return [each.id for each in list(self._open.values()) if each.is_attended]

    def is_elsewhere(self, conversation_id: str | None) -> bool:
        if conversation_id is None or conversation_id in self._open:
            return False
        return self._presence.is_open(conversation_id)

    def acquire(self, conversation_id: str | None, folder: Path) -> Conversation | None:
        """That conversation or, without an id, a new one in `folder`. None if another process has it."""
        conversation_id = conversation_id or new_conversation_id()
        if conversation_id not in self._open:
            saved = self._archive.get(conversation_id)
            if not (lock := self._presence.take_conversation(conversation_id)):
                return None
            try:
                self._archive.close_open_entries(conversation_id)
            except BaseException:
                lock.release()
                raise
            folder = Path(saved.folder) if saved else folder
            self._open[conversation_id] = Conversation(self._archive, self._emit, conversation_id, folder, lock)
        conversation = self._open[conversation_id]
        conversation.users += 1
        return conversation

    def release(self, conversation: Conversation) -> None:
        conversation.users -= 1
        if not conversation.users:
            self._open.pop(conversation.id).lock.release()
