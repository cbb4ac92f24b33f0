"""One user's place at a host: the conversation they are in, and their model."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Literal

from mimo_tui.agent.llm.models import Model
from mimo_tui.agent.llm.tokens import estimate_tokens
from mimo_tui.base.errors import BadInput, Problem
from mimo_tui.config.settings import save_setting
from mimo_tui.conversations.conversation import Conversation, Typed
from mimo_tui.runs.finishing import ESCAPED
from mimo_tui.runs.host import Host
from mimo_tui.scheduler.records import Task
from mimo_tui.session import library
from mimo_tui.session.approvals import Approvals
from mimo_tui.session.board import Board
from mimo_tui.session.inbox import Inbox
from mimo_tui.session.library import Library
from mimo_tui.views.events import Alerted, ConversationShown, StatusChanged, Trouble
from mimo_tui.views.session import Status
from mimo_tui.views.tasks import RunView

NO_MODEL = "No model is connected. Type /model, or set MIMO_API_KEY, or MIMO_TUI_BASE_URL and MIMO_TUI_MODEL."
ELSEWHERE = "Another process has this conversation open. It is yours once that lets go; /new starts another."


class Session:
    """With a guest host there is no screen: nobody is asked or alerted, and no conversation is kept open."""

    def __init__(self, host: Host, folder: Path, allow: Sequence[str] = (), conversation: str | None = None) -> None:
        self.host = host
        self.core = host.core
        self.has_screen = host.role == "window"
        self.conversation: Conversation | None = None
        """None while the one that is shown is open in another process."""
        self.conversation_id = ""
        self.has_sent = False
        self.approvals = Approvals(self.core)
        self.config, self.now, self.zone, self.listen = self.core, self.core.now, self.core.zone, self.core.listen
        self.board, self.library = Board(host), Library(self)
        self.inbox = Inbox(self)
        self._home = folder
        self._allow = tuple(allow)
        self._chosen: str | None = None
        self._kept: dict[str, Conversation] = {}
        self._newest_seen: object = None
        if self.has_screen:
            host.ask = self.approvals.ask
            host.after_step = self._after_step
        self.open(conversation)

    def start(self) -> None:
        self.host.start()

    def has_desktop(self) -> bool:
        """Whether alerts reach a desktop without the terminal's help."""
        from mimo_tui.alerts.notifier import desktop_command

        return bool(desktop_command("", ""))

    def read_apart(self) -> None:
        """Let this thread read without ever waiting for a writer."""
        self.core.db.read_apart()

    @property
    def folder(self) -> Path:
        return self.conversation.folder if self.conversation else self._home

    def model(self) -> Model:
        """Raises `BadInput`, saying how to connect one."""
        catalog = self.core.catalog
        if model := catalog.find(self._chosen) if self._chosen else catalog.default():
            return model
        raise BadInput(NO_MODEL)

    def model_if_any(self) -> Model | None:
        with suppress(BadInput):
            return self.model()
        return None

    def choose_model(self, text: str) -> Model:
        model = self.core.catalog.find(text)
        if model.provider.name != "custom" or "custom" in self.core.settings.providers:
            save_setting(self.core.paths, "model", model.ref)
            self.core.reload()
        self._chosen = model.ref
        self.host.wake()
        self.core.emit(StatusChanged())
        return model

    def open(self, conversation_id: str | None = None) -> None:
        """Show that conversation, or a new one. Those that tasks depend on stay open until the window closes."""
        with self.host.lock:
            conversations = self.host.conversations
            conversation = self._kept.get(conversation_id or "") or conversations.acquire(conversation_id, self._home)
            self.conversation, self.conversation_id = (
                conversation,
                conversation.id if conversation else conversation_id or "",
            )
            if conversation:
                conversation.window_rules = self._allow
                self._kept[conversation.id] = conversation
            for kept in list(self._kept.values()):
                if kept is not conversation and not kept.turn and not self._tied_tasks(kept.id):
                    conversations.release(self._kept.pop(kept.id))
            if self.has_screen:
                conversations.attended, conversations.shown = frozenset(self._kept), self.conversation_id
        self.core.emit(ConversationShown(self.conversation_id))
        self.host.wake()
        if conversation and conversation_id:
            self._mark_read(conversation)

    def open_run(self, run: RunView, task_name: str) -> int | None:
        return library.open_run(self, run, task_name)

    def delete(self, conversation_id: str) -> None:
        library.delete(self, conversation_id)

    def send(self, kind: Literal["message", "command", "compact"], line: str, text: str) -> None:
        if self.conversation is None:
            raise BadInput(ELSEWHERE)
        self.host.send(self.conversation, Typed(kind, line, text, None if kind == "command" else self.model()))
        self.has_sent = True

    def interrupt(self) -> bool:
        """Stop the shown conversation's turn; false if there is none."""
        job = self.conversation and self.conversation.turn
        if job:
            job.cancel.set(ESCAPED)
        return bool(job)

    def tell(self, text: str, kind: Literal["notice", "error"] = "notice") -> None:
        """Put a line in the transcript or, if that cannot be written, in passing."""
        try:
            if self.conversation is None:
                raise Problem(ELSEWHERE)
            self.conversation.add(kind, text)
        except Problem:
            self.core.emit(Trouble(text) if kind == "error" else Alerted("notice", "", text))

    def status(self) -> Status:
        conversation, model = self.conversation, self.model_if_any()
        job = conversation and conversation.turn
        if True:
            queued = tuple(typed.line for typed in conversation.typed) if conversation else ()
        return Status(
            folder=str(self.folder),
            model=model.name if model else "",
            activity=job.activity if job else "",
            queued=queued,
            context_percent=min(100, conversation.context_tokens * 100 // model.window)
            if conversation and model
            else 0,
            read_only=conversation is None,
        )

    def measure_context(self) -> None:
        """Read a resumed conversation's context, which is slow enough to be done off the screen's thread."""
        if (conversation := self.conversation) and not conversation.context_tokens:
            conversation.context_tokens = estimate_tokens(conversation.context.messages)
            self.core.emit(StatusChanged())

    def stopping_tasks(self) -> tuple[list[Task], int]:
        """What quitting stops: the tasks tied to this window, and how many durable ones no other host would fire."""
        tied = [task for kept in self._kept for task in self._tied_tasks(kept) if task.state == "active"]
        return tied, 0 if self.core.presence.anyone_fires(besides=self.host.name) else self.core.tasks.durable_count()

    def close(self) -> None:
        with suppress(Problem):
            if self.has_screen:
                self.inbox.attend(leaving=True)
        with self.host.lock:
            while self._kept:
                self.host.conversations.release(self._kept.popitem()[1])
            self.conversation = None

    def _tied_tasks(self, conversation_id: str) -> list[Task]:
        return [task for task in self.core.tasks.of_conversation(conversation_id) if task.tied_to == conversation_id]

    def _mark_read(self, conversation: Conversation) -> None:
        core = self.core
        with core.db.write():
            core.archive.mark_attended(conversation.id)
            for task in core.tasks.of_conversation(conversation.id, ended=True):
                if task.unread and task.conversation == conversation.id:
                    core.tasks.save(replace(task, unread=False))

    def _after_step(self) -> bool:
        if self.conversation is None and self.conversation_id:
            if not self.host.conversations.is_elsewhere(self.conversation_id):
                self.open(self.conversation_id)
            elif (newest := self.core.archive.progress(self.conversation_id)) != self._newest_seen:
                self._newest_seen = newest
                self.core.emit(ConversationShown(self.conversation_id))
        return self.inbox.collect() or self.conversation is None
