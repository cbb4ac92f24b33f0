"""Going through the shared queue, and starting the runs for which this host has room."""

import math
import time
from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from mimo_tui.conversations.conversation import Conversation, OpenConversations
from mimo_tui.runs.actions import ACTIONS
from mimo_tui.runs.admission import Admission
from mimo_tui.runs.finishing import failure
from mimo_tui.runs.fire import Fire, Means
from mimo_tui.runs.gates import Gates
from mimo_tui.runs.jobs import Job, Jobs
from mimo_tui.scheduler import policy
from mimo_tui.scheduler.records import Cause, Ending, Lane, Reason, Run
from mimo_tui.scheduler.task import Task
from mimo_tui.store.files import StoreError
from mimo_tui.views.events import Emit, Trouble
from mimo_tui.workspace.in_place import InPlace

if TYPE_CHECKING:
    from mimo_tui.runs.turn import StartTurn

PARALLEL_POLLS = 8
# Looking at every waiting run at every step would take quadratic time to drain a long queue. So once a look has left
# a crowd waiting, only the queue's head and the newcomers are looked at, for this many seconds a run.
_CROWD = 200
_HEAD = 4
_REST_PER_RUN = 0.003


@dataclass(eq=False)
class Dispatcher:
    """Call with the jobs' lock held."""

    means: Means
    start_turn: "StartTurn"
    admission: Admission
    gates: Gates
    jobs: Jobs
    conversations: OpenConversations
    emit: Emit
    lanes: tuple[Lane, ...] = ("show", "work", "poll")
    _crowded_until: dict[Lane, float] = field(default_factory=dict)
    _newest_seen: int = 0

    def __post_init__(self) -> None:
        self._tasks, self._runs = self.means.timetable.tasks, self.means.timetable.runs

    def dispatch(self) -> None:
        attended = self.conversations.attended
        seen, self._newest_seen = self._newest_seen, self._runs.newest_id()
        for lane in filter(self.has_room, self.lanes):
            if time.monotonic() < self._crowded_until.get(lane, 0):
                self._go_through(self._runs.queued(lane, attended), most_left=_HEAD)
                self._go_through(self._runs.queued_since(seen, lane, attended))
            elif (left := self._go_through(self._runs.queued(lane, attended))) > _CROWD:
                self._crowded_until[lane] = time.monotonic() + left * _REST_PER_RUN

    def dispatch_one(self, run_id: int) -> None:
        if (run := self._runs.get(run_id)) and run.status == "queued":
            self._go_through([run])

    def has_room(self, lane: Lane) -> bool:
        busy = sum(1 for job in self.jobs.running if job.fire and job.fire[1].lane == lane and not job.resume_at)
        return lane == "show" or busy < (PARALLEL_POLLS if lane == "poll" else self.means.config.settings.parallel_runs)

    def _go_through(self, runs: Iterable[Run], most_left: float = math.inf) -> int:
        """Gives how many were left waiting."""
        left = 0
        for run in runs:
            if left >= most_left or self.jobs.is_stopping or not self.has_room(run.lane):
                break
            try:
                self._consider(self._tasks[run.task_id], run)
            except StoreError:
                raise
            except Exception as error:
                ending = failure(f"Starting a run of task {run.task_id}", error)
                self.emit(Trouble(f"A run of task {run.task_id} could not start. {ending.reason.text}"))
                self.means.finisher.finish(run, ending)
            left += self._runs.is_queued(run)
        return left

    def _consider(self, task: Task, run: Run) -> None:
        if not task.is_readable:
            return self.means.timetable.pass_over(task)
        is_busy = policy.takes_turn(task, run) and self.jobs.turn_in(task.conversation)
        if is_busy and task.busy != "skip" and task.max_late is None:
            return None  # whatever else is wrong with it can wait for its turn too
        if self.conversations.is_elsewhere(task.conversation) or not self.admission.may_start(task, run):
            return None
        if is_busy:
            if task.busy == "skip" and not run.manual:
                self.admission.end(task, run, Ending("skipped", Reason(Cause.BUSY, "its conversation was busy")))
        elif not any(other.status == "running" for other in self._runs.live(task.id)):
            self._start_in_its_conversation(task, run)

    def _start_in_its_conversation(self, task: Task, run: Run) -> None:
        if run.lane == "poll" or (task.into == "new" and not task.action.calls_model):
            self._start(task, run, None)
        elif conversation := self.conversations.acquire(task.conversation, Path(task.folder)):
            try:
                self._start(task, run, conversation)
            finally:
                self.conversations.release(conversation)

    def _start(self, task: Task, run: Run, conversation: Conversation | None) -> None:
        takes_turn, perform = policy.takes_turn(task, run), ACTIONS[task.action.name].perform
        with self.admission.claiming(task, run, conversation) as claimed:
            if not claimed:
                return
            model = self.means.config.model_of(task) if takes_turn else None
            job = Job(InPlace(Path(task.folder)), conversation, model, claimed, activity=f"running {task.name}")
            fire = Fire(*claimed, job, self.means)
            if run.lane == "show":  # in the transaction that claims it, so that a crash cannot lose it
                return perform(fire, self.start_turn)
        work = (
            partial(self.gates.poll, *claimed, job) if run.lane == "poll" else partial(perform, fire, self.start_turn)
        )
        self.jobs.start(job, work, takes_turn=takes_turn)
