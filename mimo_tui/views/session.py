"""The user's own place: its status, questions, conversations and completions."""

from datetime import datetime
from typing import Literal, NamedTuple

Choice = Literal["once", "here", "always", "no"]
"""`here` is for this conversation or, for a task's question, for that task."""


class QuestionView(NamedTuple):
    tool: str
    subject: str
    diff: str
    rules: tuple[str, ...]
    """What a lasting yes would allow."""


class ConversationView(NamedTuple):
    id: str
    title: str
    folder: str
    updated_at: datetime
    unread: bool
    tasks: int
    open_elsewhere: bool


class Status(NamedTuple):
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
