"""Looking after saved conversations: listing, deleting and exporting them."""

import os
from bisect import bisect_left
from pathlib import Path
from typing import Any

from mimo_tui.base.errors import BadInput, Problem
from mimo_tui.base.redaction import scrubbed
from mimo_tui.base.text import fenced, one_line, printable
from mimo_tui.conversations.archive import Archive
from mimo_tui.scheduler.when.zones import show_full
from mimo_tui.views.session import ConversationView
from mimo_tui.views.tasks import RunView
from mimo_tui.views.transcript import Entry

_LISTED = 200
_SEARCHED = 200


def conversations(window: Any, matching: str) -> list[ConversationView]:
    core = window.core
    return [
        ConversationView(
            *(saved.id, saved.title, saved.folder, saved.updated_at, saved.unread),
            tasks=core.tasks.count_for(saved.id),
            open_elsewhere=window.host.conversations.is_elsewhere(saved.id),
        )
        for saved in core.archive.search(matching.strip(), _LISTED)
    ]


def delete(window: Any, conversation_id: str) -> None:
    core, host = window.core, window.host
    with host.lock:
        for task in core.tasks.of_conversation(conversation_id):
            if conversation_id in (task.conversation, task.tied_to):
                raise BadInput(f"The task {one_line(task.name, 40)} ({task.id}) fires into it. Cancel that first.")
        if (held := host.conversations.get(conversation_id)) and held.turn:
            raise BadInput("A turn is running in it. Interrupt that first.")
        if not (conversation := host.conversations.acquire(conversation_id, window.folder)):
            raise BadInput("Another process has it open.")
        try:
            core.archive.delete(conversation_id)
        finally:
            host.conversations.release(conversation)
        if held:
            window.open(None if conversation_id == window.conversation_id else window.conversation_id)


def open_run(window: Any, run: RunView, task_name: str) -> int | None:
    """Show the run's conversation, and give the entry at which the run begins."""
    if not run.conversation or not window.core.archive.get(run.conversation):
        raise BadInput("That run has no conversation.")
    window.open(run.conversation)
    transcript = window.core.archive.transcript(run.conversation)
    ids = transcript.ids()
    first = bisect_left(ids, run.due_at, key=lambda entry_id: transcript.entries([entry_id])[0].at)
    later = transcript.entries(ids[first : first + _SEARCHED])
    rows = [entry for entry in later if entry.kind in ("fire", "quiet") and entry.title == task_name]
    return next((entry.id for entry in [*rows, *later]), None)


def export(window: Any, target: str) -> Path:
    """Write the shown conversation as Markdown, by default into the data folder. Never overwrites."""
    core = window.core
    name = f"{window.conversation_id}-{core.now():%Y%m%d-%H%M%S}.md"
    path = window.folder / os.path.expanduser(target) if target else core.paths.data / "exports" / name
    path = path / name if path.is_dir() else path
    transcript, saved = core.archive.transcript(window.conversation_id), core.archive.get(window.conversation_id)
    blocks = [_as_markdown(entry, core.zone) for entry in transcript.entries(transcript.ids())]
    text = printable("\n\n".join([f"# {saved.title if saved else 'Conversation'}", *filter(None, blocks)])) + "\n"
    text = scrubbed(text)
    try:
        if not target:
            path.parent.mkdir(mode=0o700, exist_ok=True)
        path.touch(0o600, exist_ok=False)
        path.write_text(text, encoding="utf-8")
    except OSError as error:
        raise Problem(f"Cannot write {path}: {error.strerror}.") from None
    return Path(path)


def _as_markdown(entry: Entry, zone: str) -> str:
    time = show_full(entry.at, zone)
    match entry.kind:
        case "user":
            return f"## You, {time}\n\n{entry.text}"
        case "fire" | "quiet":
            return f"## ◷ {entry.title}, {time} {entry.note}".rstrip() + f"\n\n{fenced(entry.text)}"
        case "tool":
            return f"**{entry.title}** {entry.note}\n\n{fenced(entry.subject + chr(10) + entry.text)}"
        case "reply":
            return entry.text
        case "reasoning":
            return ""
    return "\n".join(f"> {line}" for line in entry.text.splitlines())


class Library:
    def __init__(self, session: Any) -> None:
        archive: Archive = session.core.archive
        self._session = session
        self.get, self.find, self.rename, self.transcript = (
            archive.get,
            archive.find,
            archive.rename,
            archive.transcript,
        )
        self.typed, self.remember_typed, self.last_reply = archive.typed, archive.remember_typed, archive.last_reply

    def conversations(self, matching: str) -> list[ConversationView]:
        return conversations(self._session, matching)
