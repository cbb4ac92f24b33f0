"""Taking runs from the shared queue: which to start here, which to skip, and which to leave waiting."""

import math
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

from mimo_tui.conversations.conversation import Conversation, Job
from mimo_tui.runs import gates
from mimo_tui.runs.actions import command as plain_run
from mimo_tui.runs.finishing import finish_run
from mimo_tui.scheduler import policy
from mimo_tui.scheduler.records import Ending, Lane, Question, Run, Task
from mimo_tui.scheduler.when.zones import show_full
from mimo_tui.store.database import StoreError
from mimo_tui.views.events import Trouble

if TYPE_CHECKING:
    from mimo_tui.runs.host import Host

PARALLEL_POLLS = 8
NO_MODEL = "waits for a model"
# Looking at every waiting run at every step would take quadratic time to drain a long queue. So once a look has left
# a crowd waiting, only the queue's head and the newcomers are looked at, for this many seconds a run.
_CROWD = 200
_HEAD = 4
_REST_PER_RUN = 0.003


class Dispatcher:
    """Decides from a plain read, then acts in a transaction only if the task and run are still as they were read."""

    def __init__(self, host: "Host") -> None:
        self._host = host
        self._core = host.core
        self._conversations = host.conversations
        self._crowded_until: dict[Lane, float] = {}
        self._newest_seen = 0

    def dispatch(self) -> None:
        """Call with the host's lock held."""
        lane: Lane
        seen, self._newest_seen = self._newest_seen, self._core.runs.newest_id()
        for lane in ("show", "work", "poll"):
            if not self.has_room(lane):
                continue
            if time.monotonic() < self._crowded_until.get(lane, 0):
                self._go_through(lane, self._queued(lane), most_left=_HEAD)
                self._go_through(lane, self._core.runs.queued_since(seen, lane, self._conversations.attended))
            elif (left := self._go_through(lane, self._queued(lane))) > _CROWD:
                self._crowded_until[lane] = time.monotonic() + left * _REST_PER_RUN

    def _go_through(self, lane: Lane, runs: Iterable[Run], most_left: float = math.inf) -> int:
        """Gives how many were left waiting."""
        core, left = self._core, 0
        for run in runs:
            if left >= most_left or self._host.is_stopping or not self.has_room(lane):
                break
            try:
                self._consider(core.tasks[run.task_id], run)
            except StoreError:
                raise
            except Exception as error:
                core.emit(Trouble(f"A run of task {run.task_id} could not start: {error!r}"))
                finish_run(core, run, Ending("failed", f"it could not start: {error!r}", lasting=True))
            left += core.runs.is_queued(run)
        return left

    def has_room(self, lane: Lane) -> bool:
        busy = sum(1 for job in self._host.jobs if job.fire and job.fire[1].lane == lane and not job.resume_at)
        return lane == "show" or busy < (PARALLEL_POLLS if lane == "poll" else self._core.settings.parallel_runs)

    def steer_into(self, job: Job) -> list[tuple[Task, Run]]:
        """Claim the queued fires that may join this turn.

        A task's grants are never shared, so a task that has any neither joins nor is joined.
        """
        if not job.conversation or (job.fire and job.fire[0].allow) or not self._core.runs.any_queued():
            return []
        if not self._core.tasks.any_steer_into(job.conversation.id):
            return []
        joined = []
        with self._host.lock:
            for run in self._queued("work"):
                task = self._core.tasks[run.task_id]
                fits = (task.busy, task.action, task.conversation) == ("steer", "prompt", job.conversation.id)
                if fits and not task.allow and Path(task.folder) == job.folder and self._may_start(task, run):
                    with self._unchanged(task, run, sync=True) as same:
                        claimed = same and self._core.timetable.claim(task, run, self._host.name, job.conversation.id)
                    if claimed:
                        joined.append(claimed)
            job.joined += joined
        return joined

    def _queued(self, lane: Lane) -> Iterator[Run]:
        if self._host.fires:
            yield from self._core.runs.queued(lane, self._conversations.attended)
        elif (run := self._core.runs.get(self._host.only_run)) and (run.status, run.lane) == ("queued", lane):
            yield run

    def _consider(self, task: Task, run: Run) -> None:
        if task.state == "broken":
            return self._core.timetable.set_aside(task.id)
        takes_turn = run.lane == "work" and task.action == "prompt"
        conversation = self._conversations.get(task.conversation)
        is_busy = takes_turn and conversation and conversation.turn
        if is_busy and task.busy != "skip" and task.max_late is None:
            return None  # whatever else is wrong with it can wait for its turn too
        if self._conversations.is_elsewhere(task.conversation) or not self._may_start(task, run):
            return None
        if is_busy:
            if task.busy == "skip" and not run.manual:
                self._end(task, run, Ending("skipped", "its conversation was busy"))
        elif not any(other.status == "running" for other in self._core.runs.live(task.id)):
            self._start(task, run, takes_turn=takes_turn)

    def _may_start(self, task: Task, run: Run) -> bool:
        """If not, the run has been ended with its reason, or is left to wait."""
        core, now = self._core, self._core.now()
        if reason := policy.reason_to_skip(task, run, now):
            self._end(task, run, Ending("skipped", reason))
        elif hold := core.holds.on(task):
            core.holds.announce(hold, task)
            if run.manual or (task.slot and not hold.keeps):
                self._end(task, run, Ending("skipped", f"{hold.label}: {hold.reason}"))
        elif policy.is_stale(task, run, now, core.runs.last_started(task.after) if task.after else None):
            subject = f"{task.name}, which was due {show_full(run.due_at, core.zone)}"
            question = Question("late run", subject)
            self._end(task, run, Ending("needs_approval", "over a day late: run it now?", question=question))
        elif run.lane != "poll" and task.on_change and gates.Readings(core.db).is_unchanged(task):
            with self._unchanged(task, run) as same:
                if same:
                    gates.found_nothing(core, task, run, "unchanged")
        elif run.lane == "work" and task.action == "prompt" and core.model_of(task) is None:
            if not run.reason:
                wanted = f"a window or `serve` that has {task.model}" if task.model else "one to be chosen with /model"
                core.runs.explain(run, f"{NO_MODEL}: {wanted}")
        else:
            return run.manual or not policy.must_wait(task, run, now)
        return False

    def _start(self, task: Task, run: Run, *, takes_turn: bool) -> None:
        host, conversation = self._host, None
        if takes_turn or (run.lane != "poll" and task.into != "new"):
            conversation = self._conversations.acquire(task.conversation, Path(task.folder))
            if conversation is None:
                return
        try:
            job = self._claim(task, run, conversation, takes_turn=takes_turn)
            if job:
                host.start_fire(job, takes_turn=takes_turn)
        finally:
            if conversation:
                self._conversations.release(conversation)

    def _claim(self, task: Task, run: Run, conversation: Conversation | None, *, takes_turn: bool) -> Job | None:
        core = self._core
        # Only work that must never be done twice is worth waiting for the disk.
        with self._unchanged(task, run, sync=run.lane == "work") as same:
            claimed = same and core.timetable.claim(
                task, run, self._host.name, conversation.id if conversation else None
            )
            if not claimed:
                return None
            if conversation:
                conversation.save(task.name)
            if run.lane == "show":
                plain_run.show(self._host, *claimed, conversation)
                return None
            if model := core.model_of(task) if takes_turn else None:
                core.holds.start_probe(model)
        return Job(Path(task.folder), conversation, model, claimed, activity=f"running {task.name}")

    def _end(self, task: Task, run: Run, ending: Ending) -> None:
        with self._unchanged(task, run) as same:
            if same:
                finish_run(self._core, run, ending)

    @contextmanager
    def _unchanged(self, task: Task, run: Run, *, sync: bool = False) -> Iterator[bool]:
        with self._core.db.write(sync=sync):
            stored = self._core.runs.get(run.id)
            same = stored is not None and stored._replace(reason=run.reason) == run
            yield same and self._core.tasks.get(task.id) == task
