"""Showing a window the alerts that no window has shown, and the digest after an absence."""

from collections import Counter
from collections.abc import Callable
from datetime import datetime, timedelta

from mimo_tui.alerts.store import Alert, Alerts
from mimo_tui.base.clock import from_ms
from mimo_tui.scheduler.policy import NOTICEABLY_LATE
from mimo_tui.scheduler.timetable import Timetable
from mimo_tui.session.digest import Digest
from mimo_tui.session.place import Place
from mimo_tui.views.events import Alerted

ABSENCE = timedelta(minutes=30)
_DAY = timedelta(days=1)
_NOTED_EVERY = timedelta(minutes=1)
_GLANCE = timedelta(seconds=3)


class Inbox:
    def __init__(
        self, place: Place, alerts: Alerts, timetable: Timetable, digest: Digest, has_other_window: Callable[[], bool]
    ) -> None:
        self._place = place
        self._alerts = alerts
        self._db, self._runs, self._now = timetable.db, timetable.runs, timetable.now
        self._digest = digest
        self._has_other_window = has_other_window
        self._opened_at = self._away_since = self._now()
        self._noted_at: datetime | None = None
        self._back_at: datetime | None = None

    def collect(self) -> bool:
        """Show what is unseen. True if some was left for another process, which may yet close without showing it."""
        unseen = self._alerts.unseen()
        ours = [pair for pair in unseen if not self._place.conversations.is_elsewhere(pair[1].conversation)]
        if not ours or self._place.conversation is None:
            return bool(unseen)
        with self._db.write():
            taken = [alert for alert_id, alert in ours if self._alerts.take(alert_id)]
            # What piled up is shown as the newest of its task and kind; the runs hold the rest.
            piled = Counter(map(_pile, taken))
            for pile, alert in {_pile(alert): alert for alert in taken}.items():
                self._show(alert, piled[pile])
        return len(ours) < len(unseen)

    def has_just_attended(self) -> bool:
        """If so, `attend` has nothing to do."""
        return self._noted_at is not None and self._noted_at <= self._now() < self._noted_at + _NOTED_EVERY

    def attend(self, *, leaving: bool = False) -> None:
        """The user is here. At launch, and after an absence, tell them what happened meanwhile."""
        before, now = self._noted_at, self._now()
        if leaving:
            # A window may be closed with nobody there, or by the very key that brought up the digest.
            if before and now - before <= ABSENCE and not (self._back_at and now - self._back_at < _GLANCE):
                self._mark(now)
            return
        if self.has_just_attended():
            return
        if before is None:
            self._place.mark_read()
        self._noted_at = now
        since = max(filter(None, [before, self._last_attended(now)]))
        if before and now - since > ABSENCE:
            self._back_at = now
        else:
            self._mark(now)
        if before is None or self._back_at == now:
            self._away_since = since
            ran = self._digest.what_ran(since)
            if ran and now - since <= ABSENCE and self._has_other_window():
                ran = []  # the user has just been there, and saw it
            if lines := [*ran, *self._digest.what_waits()]:
                self._place.tell("\n".join(lines))

    def _last_attended(self, now: datetime) -> datetime:
        """In a store that no window has opened yet, that is just before its first run ended."""
        last = self._db.value("SELECT at FROM marks WHERE name = 'attended'")
        last = last or self._db.value("SELECT min(finished_at) - 1 FROM runs WHERE finished_at IS NOT NULL")
        return from_ms(last) if last else now

    def _mark(self, now: datetime) -> None:
        self._db.change("INSERT OR REPLACE INTO marks VALUES ('attended', ?)", now)

    def digest(self) -> str:
        """Of the last day, or of the last absence if that began earlier."""
        now = self._now()
        since = max(min(self._away_since, now - _DAY), now - _DAY * 30)
        ran = self._digest.what_ran(since) or [f"Nothing has run since {self._digest.time(since)}."]
        return "\n".join([*ran, *self._digest.what_waits()])

    def _show(self, alert: Alert, times: int) -> None:
        conversation = self._place.conversation
        assert conversation
        is_there = alert.conversation == conversation.id and alert.kind != "notice"
        if alert.kind == "notice":
            conversation.add("notice", f"{alert.title}: {alert.body}")
        elif alert.kind == "failure" and is_there and (run := self._runs.get(alert.run or 0)) and run.lane == "poll":
            conversation.add("error", f"{alert.title}: {alert.body}")  # other runs have written their own
        elif alert.kind == "reminder" and not is_there:
            late = f"due {self._digest.time(alert.at)}" if self._now() - alert.at >= NOTICEABLY_LATE else ""
            notes = filter(None, [late, f"{times:,} times" if times > 1 else ""])
            conversation.add("fire", alert.body, title=alert.title, note=", ".join(notes))
        if alert.kind == "reminder" or alert.at >= self._opened_at:  # the digest has the rest
            event = Alerted(alert.kind, alert.title, alert.body, is_there or alert.kind in ("notice", "reminder"))
            self._db.after_commit(lambda: self._place.emit(event))


def _pile(alert: Alert) -> tuple[str, str | None, str]:
    return alert.kind, alert.task_id, alert.body if alert.kind in ("notice", "reminder") else ""
