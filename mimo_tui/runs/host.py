"""The scheduler's step, which is all that a host does by itself: make due, supervise, dispatch, keep up."""

import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime, timedelta

from mimo_tui.base import log
from mimo_tui.base.errors import Problem
from mimo_tui.conversations.conversation import OpenConversations
from mimo_tui.runs.configuration import Configuration
from mimo_tui.runs.dispatch import Dispatcher
from mimo_tui.runs.jobs import Jobs
from mimo_tui.runs.supervisor import Supervisor
from mimo_tui.runs.triggers.base import Trigger
from mimo_tui.runs.upkeep import GAP, Upkeep
from mimo_tui.scheduler.timetable import Timetable
from mimo_tui.scheduler.worker import GLANCE_SECONDS, Worker
from mimo_tui.views.events import Emit, TasksChanged, Trouble

_STOP_SECONDS = 1.0
_LULL = timedelta(milliseconds=20)


@dataclass(eq=False)
class Host:
    timetable: Timetable
    config: Configuration
    triggers: Sequence[Trigger]
    jobs: Jobs
    conversations: OpenConversations
    supervisor: Supervisor
    dispatcher: Dispatcher
    upkeep: Upkeep
    worker: Worker
    emit: Emit
    fires: bool
    only_run: int = 0
    """The one run that a host which does not fire may take."""
    after_step: Callable[[], bool] = lambda: False
    """The window's share of each step; true if it wants another soon."""
    _last_death: str = ""

    def start(self) -> None:
        self.worker.start(self.step, self._is_outdated, self._report_death)

    def drain(self) -> None:
        """From now on, start only what needs no job. The rest waits in the store."""
        with self.jobs.lock:
            self.dispatcher.lanes = ("show",)

    def stop(self) -> None:
        """End all work within about a second. Queued runs stay in the store for the next host."""
        jobs, deadline = self.jobs.stop_all(), time.monotonic() + _STOP_SECONDS
        self.worker.stop(_STOP_SECONDS / 2)
        for job in jobs:
            job.done.wait(deadline - time.monotonic())

    def step(self) -> datetime:
        """Do all that is due; gives the time of the next step."""
        now, began, triggers = self.timetable.now, time.monotonic(), self.triggers if self.fires else ()
        began_at = now()
        with self.jobs.lock:
            if self.jobs.is_stopping:
                return now() + GAP
            attended = self.conversations.attended
            for trigger in triggers:
                if (due := trigger.next_time(attended)) and due <= now():
                    trigger.queue_due(attended)
            must_look_again = self.supervisor.look(self.dispatcher.has_room)
            if (any_queued := self.timetable.runs.any_queued()) and self.fires:
                self.dispatcher.dispatch()
            elif any_queued:
                self.dispatcher.dispatch_one(self.only_run)
            must_look_again |= self.after_step() or any_queued
        if self.fires:
            self.upkeep.do_if_due(now())
        due = min(filter(None, [trigger.next_time(self.conversations.attended) for trigger in triggers]), default=None)
        if not (self.jobs.running or any_queued or (due and due < now() + _LULL)):
            self.timetable.db.use_lull()
        self._last_death = ""
        # Thousands of held runs make a step slow; looking at them again must not take up the processor.
        soon = timedelta(seconds=min(max(GLANCE_SECONDS, (time.monotonic() - began) * 20), 10))
        return min(filter(None, [due, began_at + (soon if must_look_again else GAP)]))

    def _is_outdated(self) -> bool:
        try:
            reloaded = self.config.reload()
        except Problem as error:
            reloaded = False
            self.emit(Trouble(f"{error} The earlier settings stay in force."))
        if changed := self.timetable.db.changed_elsewhere() or reloaded:
            self.emit(TasksChanged())
        return changed

    def _report_death(self, error: BaseException) -> None:
        """A fault that comes back at each restart is logged and told once."""
        if repr(error) != self._last_death and not self.jobs.is_stopping:
            self._last_death = repr(error)
            state = "has stopped" if self.timetable.db.damage else "stopped and is being restarted"
            with suppress(Exception):
                self.emit(Trouble(f"The scheduler {state}: {log.error('The scheduler', error)}"))
