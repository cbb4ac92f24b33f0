"""Ending a run, and telling whoever should know."""

from dataclasses import replace

from mimo_tui.alerts.store import Alert
from mimo_tui.base.text import clip
from mimo_tui.runs.core import Core
from mimo_tui.scheduler.records import PAUSED, Ending, Lane, Run, Task
from mimo_tui.views.events import RunFinished

OUTPUT_KEPT = 20_000
STOPPING = "mimo-tui was closed"
ESCAPED = "interrupted by the user"
CRASHED = "its process ended while it ran"


def finish_run(core: Core, run: Run, ending: Ending, *, on_screen: bool = False, alert: bool = True) -> None:
    """Does nothing if the run has been ended or taken by another host meanwhile."""
    ending = replace(ending, output=clip(ending.output, OUTPUT_KEPT))
    with core.db.write():
        stored = core.runs.get(run.id)
        if stored is None or stored.finished_at or stored.host != run.host:
            return
        task = core.tasks[run.task_id]
        if alert and (news := _news(core, task, run, ending)):
            core.alerts.post(news)
            if not on_screen:
                core.tasks.save(replace(task, unread=True))
            if not on_screen and run.conversation:
                core.archive.mark_unread(run.conversation)
        core.timetable.finish(run, ending)
        event = RunFinished(task.id, task.name, ending.status, ending.reason, ending.tokens)
        core.db.after_commit(lambda: core.emit(event))


def put_back(core: Core, run: Run, lane: Lane | None = None) -> None:
    """Queue again a started run that has had no effect. If its task has stopped meanwhile, withdraw it."""
    with core.db.write():
        task = core.tasks[run.task_id]
        if task.state == "active" or run.manual:
            core.runs.requeue(run, lane or run.lane)
        else:
            finish_run(core, run, Ending("skipped", PAUSED if task.is_live else task.reason))


def _news(core: Core, task: Task, run: Run, ending: Ending) -> Alert | None:
    alert = Alert("report", task.name, ending.output, core.now(), task.id, run.conversation or task.conversation)
    if ending.status == "needs_approval":
        return alert._replace(kind="question", body=ending.reason)
    if ending.status == "failed" or ending.reason == CRASHED:
        return None if task.failures else alert._replace(kind="failure", body=ending.reason)
    if ending.status != "ok" or run.lane == "poll" or task.action == "command":
        return None
    if task.action == "prompt":
        return alert._replace(body=clip(ending.output, 2000))
    return alert._replace(kind="reminder", at=run.due_at)
