"""What a host sees to each minute besides firing: warnings, pruning and backups."""

import threading
from datetime import datetime, timedelta

from mimo_tui.alerts.store import Alerts
from mimo_tui.base.errors import Problem
from mimo_tui.scheduler import policy
from mimo_tui.scheduler.timetable import Timetable
from mimo_tui.scheduler.when.zones import show_full
from mimo_tui.store import backup
from mimo_tui.store.files import DamagedStore
from mimo_tui.store.presence import Presence
from mimo_tui.views.events import Emit, Trouble

GAP = timedelta(minutes=1)


class Upkeep:
    def __init__(self, timetable: Timetable, alerts: Alerts, presence: Presence, zone: str, emit: Emit) -> None:
        self.done_at: datetime | None = None
        self._db, self._tasks = timetable.db, timetable.tasks
        self._alerts = alerts
        self._presence = presence
        self._zone = zone
        self._emit = emit
        self._backup_fault = ""

    def do_if_due(self, now: datetime) -> None:
        if self.done_at and self.done_at <= now < self.done_at + GAP:
            return
        self.done_at = now
        self._tasks.passed_over.clear()
        self._warn_of_expiry(now)
        self._alerts.prune(now)
        self._presence.sweep()
        if backup.is_due(self._db.path):
            threading.Thread(target=self._back_up, name="backup", daemon=True).start()

    def _warn_of_expiry(self, now: datetime) -> None:
        for task in self._tasks.expiring(now, now + policy.WARNING):
            if task.expires_at and policy.ends_soon(task, now):
                ending = show_full(task.expires_at.replace(second=0, microsecond=0), self._zone)
                body = f"It expires on {ending}. To keep it: `s` in the sidebar, or `/cron renew {task.id}`."
                self._alerts.notice(task, body, f"expiry {task.id} {task.expires_at}")

    def _back_up(self) -> None:
        try:
            backup.back_up(self._db.path)
        except DamagedStore as damage:
            self._db.damage = damage  # the scheduler reports it at its next glance
        except Problem as error:
            if str(error) != self._backup_fault:
                self._emit(Trouble(str(error)))
            self._backup_fault = str(error)
        else:
            self._backup_fault = ""
