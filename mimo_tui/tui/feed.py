"""Carries the host's events from any thread to the screen, in order and in batches."""

from collections import deque
from typing import TYPE_CHECKING

from mimo_tui.views import events

if TYPE_CHECKING:
    from mimo_tui.tui.app import MimoApp

RESEND = "Your message got no reply. Press Up, then Enter, to send it again."


class Feed:
    def __init__(self, app: "MimoApp") -> None:
        self._app = app
        self._events: deque[events.Event] = deque()
        self._is_due = False
        self._shown = ""
        self._is_unanswered = False
        self._last_kind = ""

    def post(self, event: events.Event) -> None:
        """Safe on any thread, whatever locks it holds."""
        self._events.append(event)
        if not self._is_due:
            self._is_due = True
            self._app.call_later(self.drain)

    def drain(self) -> None:
        """Show all that has happened. However often the tasks and the status changed, each is read once."""
        app, self._is_due, kinds = self._app, False, set()
        for _ in range(len(self._events)):
            event = self._events.popleft()
            kinds.add(type(event))
            with app.guard():
                self._route(event)
        with app.guard():
            if events.TasksChanged in kinds:
                app.tasks.reload()
            if kinds & {events.TasksChanged, events.StatusChanged, events.ConversationShown, events.QuestionChanged}:
                app.show_status()
        app.alerter.flush()

    def _route(self, event: events.Event) -> None:
        app, transcript = self._app, self._app.transcript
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
                    app.status_line.flash(RESEND, "warning")
                self._is_unanswered = False
            case events.ConversationShown(conversation):
                before, self._shown = self._shown, conversation
                transcript.show(app.session.library.transcript(conversation), keep_place=before == conversation)
                if before:  # the first is measured with the warm-up
                    app.aside(app.session.measure_context)
            case events.QuestionChanged(question):
                app.ask(question)
            case events.Alerted():
                app.alerter.add(event)
            case events.Trouble(text):
                app.complain(text)
