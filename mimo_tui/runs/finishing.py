"""Ending a run, or putting it back, and telling whoever should know."""

from datetime import datetime

from mimo_tui.alerts.store import Alert, Alerts
from mimo_tui.base import log
from mimo_tui.base.text import clip
from mimo_tui.conversations.archive import Archive
from mimo_tui.conversations.conversation import Conversation
from mimo_tui.scheduler.records import OUTPUT_KEPT, PAUSED, Cause, Ending, Lane, Reason, Run
from mimo_tui.scheduler.task import Task
from mimo_tui.scheduler.timetable import Timetable
from mimo_tui.store.files import StoreError
from mimo_tui.views.events import Emit, RunFinished

CRASHED = Reason(Cause.CRASHED, "its process ended while it ran")
UNSAVED = Reason(Cause.UNSAVED, "its outcome could not be saved; it may have done its work")


class Finisher:
    def __init__(self, timetable: Timetable, alerts: Alerts, archive: Archive, emit: Emit) -> None:
        self._timetable = timetable
        self._db, self._tasks, self._runs = timetable.db, timetable.tasks, timetable.runs
        self._alerts = alerts
        self._archive = archive
        self._emit = emit

    def finish(self, run: Run, ending: Ending, conversation: Conversation | None = None, *, alert: bool = True) -> None:
        """Does nothing if another host has ended or taken it. `conversation` is where its outcome was written."""
        ending = ending._replace(output=clip(ending.output, OUTPUT_KEPT))
        with self._db.write():
            stored = self._runs.get(run.id)
            if stored is None or stored.finished_at or stored.host != run.host:
                return
            task = self._tasks[run.task_id]
            if alert and (news := _alert_for(task, run, ending, self._timetable.now())):
                self._alerts.post(news)
                if not (conversation and conversation.is_shown):
                    self._tasks.save(task.with_progress(unread=True))
                    self._archive.mark_unread(run.conversation or "")
            self._timetable.finish(run, ending)
            event = RunFinished(task.id, task.name, ending.status, ending.reason.text, ending.tokens)
            self._db.after_commit(lambda: self._emit(event))

    def stop_task(self, run: Run, ending: Ending) -> None:
        """End the run, and its task for the same reason."""
        with self._db.write():
            if (task := self._tasks[run.task_id]).is_live:
                self._timetable.stop(task, ending.reason)
            self.finish(run, ending)

    def put_back(self, run: Run, lane: Lane | None = None) -> None:
        """Queue again a started run that has had no effect. If its task has stopped meanwhile, withdraw it."""
        with self._db.write():
            task = self._tasks[run.task_id]
            if task.state == "active" or run.manual:
                self._runs.requeue(run, lane or run.lane)
            else:
                self.finish(run, Ending("skipped", PAUSED if task.is_live else task.reason))

    def recover(self, run: Run, *, was_ours: bool) -> None:
        """Close a started run that nobody is running. It may have had effects, so it is not run again."""
        if (task := self._tasks[run.task_id]).state == "broken":
            return
        with self._db.write():
            if self._runs.get(run.id) != run:
                return
            if run.lane == "poll" and (task.is_live or not run.manual):  # a gate only looks
                self.put_back(run)
            else:
                self.finish(run, Ending("failed", UNSAVED) if was_ours else Ending("interrupted", CRASHED))


def failure(doing: str, error: Exception) -> Ending:
    """The ending of a run that raised. A full disk pauses no task."""
    return Ending("failed", Reason(Cause.ERROR, log.error(doing, error)), permanent=not isinstance(error, StoreError))


def _alert_for(task: Task, run: Run, ending: Ending, now: datetime) -> Alert | None:
    alert = Alert("failure", task.name, ending.reason.text, now, task.id, run.conversation or task.conversation, run.id)
    if ending.status == "needs_approval":
        return alert._replace(kind="question")
    if ending.status == "failed" or ending.reason.cause is Cause.CRASHED:
        return None if task.progress.failures else alert
    if ending.status != "ok" or run.lane == "poll" or task.action.alert is None:
        return None
    if task.action.alert == "report":
        return alert._replace(kind="report", body=clip(ending.output, 2000))
    return alert._replace(kind="reminder", body=ending.output, at=run.due_at)
