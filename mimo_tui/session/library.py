"""Saved conversations, as the user looks through them."""

from mimo_tui.conversations.archive import Archive
from mimo_tui.conversations.conversation import OpenConversations
from mimo_tui.scheduler.task_store import TaskStore
from mimo_tui.views.session import ConversationView

_LISTED = 200


class Library:
    def __init__(self, archive: Archive, tasks: TaskStore, conversations: OpenConversations) -> None:
        self.get, self.find, self.rename = archive.get, archive.find, archive.rename
        self.transcript, self.last_reply = archive.transcript, archive.last_reply
        self.typed, self.remember_typed = archive.typed, archive.remember_typed
        self._search, self._tasks_of, self._is_elsewhere = archive.search, tasks.count_for, conversations.is_elsewhere

    def conversations(self, matching: str) -> list[ConversationView]:
        found = self._search(matching.strip(), _LISTED)
        views = ((each.id, each.title, each.folder, each.updated_at, each.unread) for each in found)
        return [ConversationView(*view, self._tasks_of(view[0]), self._is_elsewhere(view[0])) for view in views]
