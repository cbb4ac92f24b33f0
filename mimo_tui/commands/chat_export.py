"""/export: a conversation as a Markdown file."""

import os
import re
from pathlib import Path

from mimo_tui.base.errors import Problem
from mimo_tui.base.redaction import scrubbed
from mimo_tui.base.text import fenced, printable
from mimo_tui.scheduler.when.zones import show_full
from mimo_tui.session.session import Session
from mimo_tui.views.transcript import Entry


def export(session: Session, target: str) -> Path:
    """Write the shown conversation, by default into the data folder. Never overwrites."""
    name = f"{session.conversation_id}-{session.now():%Y%m%d-%H%M%S}.md"
    path = session.folder / os.path.expanduser(target) if target else session.config.paths.data / "exports" / name
    path = path / name if path.is_dir() else path
    transcript, saved = (
        session.library.transcript(session.conversation_id),
        session.library.get(session.conversation_id),
    )
    blocks = [_as_markdown(entry, session.zone) for entry in transcript.entries(transcript.ids())]
    title = _heading(saved.title) if saved else "Conversation"
    text = printable("\n\n".join([f"# {title}", *filter(None, blocks)])) + "\n"
    try:
        if not target:
            path.parent.mkdir(mode=0o700, exist_ok=True)
        path.touch(0o600, exist_ok=False)
        path.write_text(scrubbed(text), encoding="utf-8")
    except OSError as error:
        raise Problem(f"Cannot write {path}: {error.strerror}.") from None
    return path


def _heading(title: str) -> str:
    """Without a last word that was cut, since the start of a secret cannot be recognised."""
    return re.sub(r"[!-~]+…$", "…", title)


def _as_markdown(entry: Entry, zone: str) -> str:
    time = show_full(entry.at, zone)
    match entry.kind:
        case "user":
            return f"## You, {time}\n\n{entry.text}"
        case "fire" | "quiet":
            return f"## ◷ {_heading(entry.title)}, {time} {entry.note}".rstrip() + f"\n\n{fenced(entry.text)}"
        case "tool":
            return f"**{entry.title}** {entry.note}\n\n{fenced(entry.subject + chr(10) + entry.text)}"
        case "reply":
            return entry.text
        case "reasoning":
            return ""
    return "\n".join(f"> {line}" for line in entry.text.splitlines())
