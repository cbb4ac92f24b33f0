"""Looking after the runs that have started: recovering those that nobody runs, and stopping or resuming ours."""

from collections.abc import Callable

from mimo_tui.runs.finishing import Finisher
from mimo_tui.runs.jobs import Jobs
from mimo_tui.scheduler.records import CANCELLED, CANCELS, PAUSED, Lane
from mimo_tui.scheduler.timetable import Timetable
from mimo_tui.store.presence import Presence


class Supervisor:
    def __init__(self, host: str, timetable: Timetable, presence: Presence, finisher: Finisher, jobs: Jobs) -> None:
        self._host = host
        self._timetable = timetable
        self._presence = presence
        self._finisher = finisher
        self._jobs = jobs

    def look(self, has_room: Callable[[Lane], bool]) -> bool:
        """True if some run is to be looked at again soon. Call with the jobs' lock held."""
        jobs, others_run = self._jobs.running, False
        ours = {run.id for job in jobs for _, run in job.fires}
        for run in self._timetable.runs.running():
            if run.host != self._host and self._presence.is_alive(run.host or ""):
                others_run = True
            elif run.id not in ours:
                self._finisher.recover(run, was_ours=run.host == self._host)
        for job in jobs:
            if job.fire is None:
                continue
            task = self._timetable.tasks[job.fire[0].id]
            has_stopped = task.state not in ("active", "broken", job.fire[0].state)
            if has_stopped and (task.reason.cause in CANCELS or job.resume_at):
                reason = PAUSED if task.is_live else CANCELLED
                job.stop(reason._replace(text=f"the task was {reason.text}"))
            elif job.resume_at and job.resume_at <= self._timetable.now() and has_room("work"):
                self._jobs.resume(job)
        return others_run or any(job.resume_at for job in jobs)
