"""What a host sees to besides firing: the runs of dead hosts, warnings, pruning and backups."""

import threading
from datetime import datetime, timedelta

from mimo_tui.alerts.store import Alert
from mimo_tui.base.errors import Problem
from mimo_tui.runs.core import Core
from mimo_tui.runs.finishing import CRASHED, finish_run, put_back
from mimo_tui.scheduler import policy
from mimo_tui.scheduler.records import Ending, Run
from mimo_tui.scheduler.when.zones import show_full
from mimo_tui.store import backup
from mimo_tui.store.database import DamagedStore
from mimo_tui.views.events import Trouble

GAP = timedelta(minutes=1)
UNSAVED = "its outcome could not be saved; it may have done its work"


def recover(core: Core, run: Run, *, was_ours: bool) -> None:
    """Close a started run that nobody is running. It may have had effects, so it is not run again."""
    with core.db.write():
        if core.runs.get(run.id) != run:
            return
        if run.lane == "poll" and (core.tasks[run.task_id].is_live or not run.manual):  # a gate only looks
            put_back(core, run)
        else:
            finish_run(core, run, Ending("failed", UNSAVED) if was_ours else Ending("interrupted", CRASHED))


class Upkeep:
    def __init__(self, core: Core) -> None:
        self._core = core
        self._backup_fault = ""

    def tidy(self, now: datetime) -> None:
        core = self._core
        self._warn_of_expiry(now)
        core.alerts.prune(now)
        core.presence.sweep()
        if backup.is_due(core.db.path):
            threading.Thread(target=self._back_up, name="backup", daemon=True).start()

    def _warn_of_expiry(self, now: datetime) -> None:
        core = self._core
        for task in core.tasks.expiring(now, now + policy.WARNING):
            if task.expires_at and policy.ends_soon(task, now):
                ending = show_full(task.expires_at.replace(second=0, microsecond=0), core.zone)
                body = f"It expires on {ending}. To keep it: `s` in the sidebar, or `/cron renew {task.id}`."
                alert = Alert("notice", task.name, body, now, task.id, task.conversation or task.origin)
                core.alerts.post(alert, once=f"expiry {task.id} {task.expires_at}")

    def _back_up(self) -> None:
        try:
            backup.back_up(self._core.db.path)
        except DamagedStore as damage:
            self._core.db.damage = damage  # the scheduler reports it at its next glance
        except Problem as error:
            if str(error) != self._backup_fault:
                self._core.emit(Trouble(str(error)))
            self._backup_fault = str(error)
        else:
            self._backup_fault = ""
