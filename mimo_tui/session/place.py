"""The conversation that the user is in, and the others that are kept open for its tasks."""

from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

from mimo_tui.base.errors import BadInput, Problem
from mimo_tui.base.text import one_line
from mimo_tui.conversations.archive import Archive
from mimo_tui.conversations.conversation import Conversation, OpenConversations
from mimo_tui.runs.jobs import Jobs
from mimo_tui.scheduler.task import Task
from mimo_tui.scheduler.task_store import TaskStore
from mimo_tui.views.events import Alerted, ConversationShown, Emit, Trouble
from mimo_tui.views.tasks import RunView

ELSEWHERE = "Another process has this conversation open. It is yours once that lets go; /new starts another."


@dataclass(eq=False)
class Place:
    conversations: OpenConversations
    archive: Archive
    tasks: TaskStore
    jobs: Jobs
    emit: Emit
    wake: Callable[[], None]
    home: Path
    allow: tuple[str, ...]
    has_screen: bool
    conversation: Conversation | None = None
    """None while the one that is shown is open in another process."""
    conversation_id: str = ""
    _kept: dict[str, Conversation] = field(default_factory=dict)
    _newest_seen: object = None

    @property
    def folder(self) -> Path:
        return self.conversation.folder if self.conversation else self.home

    def open(self, conversation_id: str | None = None) -> None:
        self.show(conversation_id)
        self.mark_read()

    def show(self, conversation_id: str | None) -> None:
        """Show that conversation, or a new one. Those that tasks depend on stay open until the window closes."""
        with self.jobs.lock:
            shown = self._kept.get(conversation_id or "") or self.conversations.acquire(conversation_id, self.home)
            self.conversation, self.conversation_id = shown, shown.id if shown else conversation_id or ""
            if shown:
                shown.window_rules, shown.is_attended = self.allow, self.has_screen
                self._kept[shown.id] = shown
            for kept in list(self._kept.values()):
                kept.is_shown = kept is shown and self.has_screen
                if kept is not shown and not self.jobs.turn_in(kept.id) and not self._tied_to(kept.id):
                    self._let_go(kept)
        self.emit(ConversationShown(self.conversation_id))
        self.wake()

    def open_run(self, run: RunView, task_name: str) -> int | None:
        """Show the run's conversation, and give the entry at which the run begins."""
        if not run.conversation or not self.archive.get(run.conversation):
            raise BadInput("That run has no conversation.")
        self.open(run.conversation)
        return self.archive.transcript(run.conversation).start_of_run(run.due_at, task_name)

    def delete(self, conversation_id: str) -> None:
        with self.jobs.lock:
            for task in self.tasks.of_conversation(conversation_id):
                if conversation_id in (task.conversation, task.tied_to):
                    raise BadInput(f"The task {one_line(task.name, 40)} ({task.id}) fires into it. Cancel that first.")
            if self.jobs.turn_in(conversation_id):
                raise BadInput("A turn is running in it. Interrupt that first.")
            if not (conversation := self.conversations.acquire(conversation_id, self.folder)):
                raise BadInput("Another process has it open.")
            try:
                conversation.delete()
            finally:
                self.conversations.release(conversation)
            if conversation.users:
                self.open(None if conversation_id == self.conversation_id else self.conversation_id)

    def tell(self, text: str, kind: Literal["notice", "error"] = "notice") -> None:
        """Put a line in the transcript or, if that cannot be written, in passing."""
        try:
            if self.conversation is None:
                raise Problem(ELSEWHERE)
            self.conversation.add(kind, text)
        except Problem:
            self.emit(Trouble(text) if kind == "error" else Alerted("notice", "", text))

    def follow(self) -> bool:
        """Keep up with a conversation that another process has, and take it once that lets go. True until then."""
        if self.conversation is None and self.conversation_id:
            if not self.conversations.is_elsewhere(self.conversation_id):
                self.open(self.conversation_id)
            elif (newest := self.archive.progress(self.conversation_id)) != self._newest_seen:
                self._newest_seen = newest
                self.emit(ConversationShown(self.conversation_id))
        return self.conversation is None

    def tied_tasks(self) -> list[Task]:
        """The active tasks that fire only while this window keeps their conversation open."""
        return [task for kept in self._kept for task in self._tied_to(kept) if task.state == "active"]

    def close(self) -> None:
        with self.jobs.lock:
            for kept in list(self._kept.values()):
                self._let_go(kept)
            self.conversation = None

    def _let_go(self, conversation: Conversation) -> None:
        conversation.is_attended = conversation.is_shown = False
        self.conversations.release(self._kept.pop(conversation.id))

    def _tied_to(self, conversation_id: str) -> list[Task]:
        return [task for task in self.tasks.of_conversation(conversation_id) if task.tied_to == conversation_id]

    def mark_read(self) -> None:
        if not (self.conversation and self.archive.get(conversation_id := self.conversation.id)):
            return
        with self.archive.db.write():
            self.archive.mark_attended(conversation_id)
            for task in self.tasks.of_conversation(conversation_id, ended=True):
                if task.progress.unread and task.conversation == conversation_id:
                    self.tasks.save(task.with_progress(unread=False))
