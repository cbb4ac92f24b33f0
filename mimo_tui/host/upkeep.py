"""What a host sees to besides firing: the runs of dead hosts, warnings, pruning and backups."""

import threading
from contextlib import suppress

from mimo_tui import backup
from mimo_tui.errors import Problem
from mimo_tui.host.alerts import Alert
from mimo_tui.host.core import Core
from mimo_tui.host.events import Trouble
from mimo_tui.host.reporting import CRASHED, finish_run
from mimo_tui.scheduler import policy
from mimo_tui.scheduler.records import Ending, Run
from mimo_tui.scheduler.when.zones import show_full


def recover(core: Core, run: Run) -> None:
    """Close a started run that nobody is running. It may have had effects, so it is not run again."""
    with core.db.write():
        if core.runs.get(run.id) != run:
            return
        if run.lane == "poll" and core.tasks[run.task_id].is_live:  # a gate only looks
            core.runs.requeue(run, "poll")
        else:
            finish_run(core, run, Ending("interrupted", CRASHED))


def tidy(core: Core) -> None:
    now = core.now()
    for task in core.tasks.expiring(now, now + policy.WARNING):
        if task.expires_at and policy.ends_soon(task, now):
            ending = show_full(task.expires_at.replace(second=0, microsecond=0), core.zone)
            body = f"It expires on {ending}. To keep it: `s` in the sidebar, or `/cron renew {task.id}`."
            alert = Alert("notice", task.name, body, now, task.id, task.conversation or task.origin)
            core.alerts.post(alert, once=f"expiry {task.id} {task.expires_at}")
    core.alerts.prune(now)
    core.presence.sweep()
    with suppress(FileNotFoundError):  # another process is rotating the copies
        if backup.is_due(core.db.path):
            threading.Thread(target=_back_up, args=(core,), name="backup", daemon=True).start()


def _back_up(core: Core) -> None:
    try:
        backup.back_up(core.db.path)
    except Problem as error:
        core.emit(Trouble(str(error)))
