"""Showing a window the alerts that no window has shown, and the digest after an absence."""

from collections import Counter
from datetime import datetime, timedelta
from typing import TYPE_CHECKING

from mimo_tui.alerts.store import Alert
from mimo_tui.base.clock import from_ms
from mimo_tui.scheduler.policy import NOTICEABLY_LATE
from mimo_tui.scheduler.when.zones import show_time
from mimo_tui.session.digest import what_ran, what_waits
from mimo_tui.views.events import Alerted

if TYPE_CHECKING:
    from mimo_tui.session.session import Session

ABSENCE = timedelta(minutes=30)
_DAY = timedelta(days=1)
_NOTED_EVERY = timedelta(minutes=1)
_GLANCE = timedelta(seconds=3)


class Inbox:
    def __init__(self, window: "Session") -> None:
        self._window = window
        self._core = window.core
        self._opened_at = self._core.now()
        self._noted_at: datetime | None = None
        self._back_at: datetime | None = None
        self._away_since = self._opened_at

    def collect(self) -> bool:
        """Show what is unseen. True if some was left for another process, which may yet close without showing it."""
        core, conversations = self._core, self._window.host.conversations
        unseen = core.alerts.unseen()
        ours = [pair for pair in unseen if not conversations.is_elsewhere(pair[1].conversation)]
        if not ours or self._window.conversation is None:
            return bool(unseen)
        with core.db.write():
            taken = [alert for alert_id, alert in ours if core.alerts.take(alert_id)]
            # What piled up is shown as the newest of its task and kind; the runs hold the rest.
            piled = Counter(map(_pile, taken))
            for pile, alert in {_pile(alert): alert for alert in taken}.items():
                self._show(alert, piled[pile])
        return len(ours) < len(unseen)

    def attend(self, *, leaving: bool = False) -> None:
        """The user is here. At launch, and after an absence, tell them what happened meanwhile."""
        core, before, now = self._core, self._noted_at, self._core.now()
        if leaving:
            # A window may be closed with nobody there, or by the very key that brought up the digest.
            if before and now - before <= ABSENCE and not (self._back_at and now - self._back_at < _GLANCE):
                self._mark(now)
            return
        if before and before <= now < before + _NOTED_EVERY:
            return
        self._noted_at = now
        since = max(filter(None, [before, self._last_attended(now)]))
        if before and now - since > ABSENCE:
            self._back_at = now
        else:
            self._mark(now)
        if before is None or self._back_at == now:
            self._away_since = since
            ran = what_ran(core, since)
            if ran and now - since <= ABSENCE and self._has_other_window():
                ran = []  # the user has just been there, and saw it
            if lines := [*ran, *what_waits(core)]:
                self._window.tell("\n".join(lines))

    def _last_attended(self, now: datetime) -> datetime:
        """In a store that no window has opened yet, that is just before its first run ended."""
        db = self._core.db
        last = db.value("SELECT at FROM marks WHERE name = 'attended'")
        last = last or db.value("SELECT min(finished_at) - 1 FROM runs WHERE finished_at IS NOT NULL")
        return from_ms(last) if last else now

    def _has_other_window(self) -> bool:
        return any(name.startswith("window") and name != self._window.host.name for name in self._core.presence.hosts())

    def _mark(self, now: datetime) -> None:
        self._core.db.change("INSERT OR REPLACE INTO marks VALUES ('attended', ?)", now)

    def digest(self) -> str:
        """Of the last day, or of the last absence if that began earlier."""
        now = self._core.now()
        since = max(min(self._away_since, now - _DAY), now - _DAY * 30)
        ran = what_ran(self._core, since) or [f"Nothing has run since {show_time(since, now, self._core.zone)}."]
        return "\n".join([*ran, *what_waits(self._core)])

    def _show(self, alert: Alert, times: int) -> None:
        core, conversation = self._core, self._window.conversation
        assert conversation
        is_there = alert.conversation == conversation.id and alert.kind != "notice"
        if alert.kind == "notice":
            conversation.add("notice", f"{alert.title}: {alert.body}")
        elif alert.kind == "failure" and is_there and self._is_of_a_poll(alert):
            conversation.add("error", f"{alert.title}: {alert.body}")
        elif alert.kind == "reminder" and not is_there:
            is_late = core.now() - alert.at >= NOTICEABLY_LATE
            notes = [f"due {show_time(alert.at, core.now(), core.zone)}"] * is_late + [f"{times:,} times"] * (times > 1)
            conversation.add("fire", alert.body, title=alert.title, note=", ".join(notes))
        if alert.kind == "reminder" or alert.at >= self._opened_at:  # the digest has the rest
            event = Alerted(alert.kind, alert.title, alert.body, is_there or alert.kind in ("notice", "reminder"))
            core.db.after_commit(lambda: core.emit(event))

    def _is_of_a_poll(self, alert: Alert) -> bool:
        """Polls, unlike other runs, write nothing into their conversation."""
        latest = self._core.runs.history(alert.task_id or "", 3, 0)
        return any(run.lane == "poll" and run.reason == alert.body for run in latest)


def _pile(alert: Alert) -> tuple[str, str | None, str]:
    return alert.kind, alert.task_id, alert.body if alert.kind in ("notice", "reminder") else ""
