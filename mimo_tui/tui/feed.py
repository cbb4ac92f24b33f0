"""Carries the session's events from any thread to the screen, and keeps the transcript up with them."""

from collections import deque
from collections.abc import Callable
from dataclasses import dataclass

from mimo_tui.session.session import Session
from mimo_tui.tui.worker import Worker
from mimo_tui.views import events
from mimo_tui.widgets.bars import StatusLine
from mimo_tui.widgets.transcript.view import Transcript

RESEND = "Your message got no reply. Press Up, then Enter, to send it again."


class EventQueue:
    """Hands events to `show` in order, and in batches."""

    def __init__(self, call_later: Callable[..., object], show: Callable[[list[events.Event]], None]) -> None:
        self._call_later = call_later
        self._show = show
        self._events: deque[events.Event] = deque()
        self._is_due = False

    def post(self, event: events.Event) -> None:
        """Safe on any thread, whatever locks it holds."""
        self._events.append(event)
        if not self._is_due:
            self._is_due = True
            self._call_later(self._drain)

    def _drain(self) -> None:
        self._is_due = False
        self._show([self._events.popleft() for _ in range(len(self._events))])


@dataclass
class TranscriptFeed:
    session: Session
    worker: Worker
    transcript: Transcript
    status_line: StatusLine
    _shown: str = ""
    _is_unanswered: bool = False
    _last_kind: str = ""

    def show(self, event: events.Event) -> None:
        """Events of other conversations are ignored."""
        transcript = self.transcript
        match event:
            case events.TextStreamed(self._shown, entry_id, text):
                transcript.stream(entry_id, text)
            case events.EntryAdded(self._shown, entry):
                transcript.add(entry)
                self._last_kind = entry.kind
                if entry.kind not in ("error", "notice"):
                    self._is_unanswered = entry.kind == "user"
            case events.EntryChanged(self._shown, entry):
                transcript.change(entry)
            case events.EntriesRemoved(self._shown, ids):
                transcript.remove_entries(ids)
            case events.TurnEnded(self._shown):
                if event.failure and self._is_unanswered and self._last_kind == "error":
                    self.status_line.flash(RESEND, "warning")
                self._is_unanswered = False
            case events.ConversationShown(conversation):
                before, self._shown = self._shown, conversation
                transcript.show(self.session.library.transcript(conversation), keep_place=before == conversation)
                if before:  # the first is measured after the warm-up
                    self.worker.submit(self.session.measure_context)
