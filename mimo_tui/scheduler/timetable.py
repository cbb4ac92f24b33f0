"""Every change to tasks and runs that must happen as one: making runs due, ending them, pausing, cancelling."""

from collections.abc import Callable, Collection
from dataclasses import replace
from datetime import datetime, timedelta

from mimo_tui.base.clock import MILLISECOND, Clock
from mimo_tui.base.errors import BadInput, Problem
from mimo_tui.scheduler import policy
from mimo_tui.scheduler.policy import Due, Keepalive
from mimo_tui.scheduler.records import CANCELLED, CANCELLED_BY_MODEL, PAUSED, SNOOZED, UNREVIEWED, Ending, Run, Task
from mimo_tui.scheduler.run_store import RunStore
from mimo_tui.scheduler.task_store import TaskStore
from mimo_tui.scheduler.when.schedule import Schedule
from mimo_tui.store.database import Database

MOST_TASKS = 10_000
_BATCH = 50


class Timetable:
    """A method that takes a `Task` must be called in the transaction that read it."""

    def __init__(
        self, db: Database, clock: Clock, keepalive: Callable[[], Keepalive], on_stop: Callable[[Task], None]
    ) -> None:
        """`on_stop` is told of each task that ends, pauses or breaks without having been asked to."""
        self.tasks = TaskStore(db)
        self.runs = RunStore(db)
        self._db = db
        self._now = clock
        self._keepalive = keepalive
        self._on_stop = on_stop

    def add(self, *tasks: Task) -> None:
        with self._db.write(sync=True):
            self._check_room(len(tasks))
            for task in tasks:
                self.tasks.save(task)

    def check_usable(self, task: Task) -> None:
        if not task.is_readable or task.state == "broken":
            raise Problem(f"Task {task.id} is broken: {task.reason}. Delete it and make it again.")

    def queue_due(self, open_conversations: Collection[str]) -> None:
        """Turn a batch of due times into queued runs."""
        with self._db.write():
            now = self._now()
            for task in self.tasks.due(now, open_conversations, _BATCH):
                try:
                    assert task.state == "active" and task.slot
                    due = policy.due_times(task, task.slot, now)
                    later = policy.served(task, due, now)
                except Exception:
                    self.set_aside(task.id)
                else:
                    self._queue(self.tasks.save(later), due)

    def _queue(self, task: Task, due: Due) -> None:
        waiting = next((run for run in self.runs.live(task.id) if run.status == "queued" and not run.manual), None)
        if self.runs.has_served(task.id, due.last):  # the clock has gone back
            self.settle(task)
        elif waiting and due.last > waiting.due_at:
            self.runs.merge(waiting, due, task.first_lane)
        else:
            self.runs.add(task, due)

    def run_now(self, task: Task, *, skip: str = "") -> Run:
        """Queue a manual run, unless one waits already. With `skip`, only record why it does not run."""
        waiting = (run for run in self.runs.live(task.id) if run.status == "queued" and run.manual)
        now = self._now()
        run = next(waiting, None) or self.runs.add(task, Due(now, now, 1), manual=True)
        assert run
        if skip:
            self._skip(run, skip)
        return self.runs.get(run.id) or run

    def claim(self, task: Task, run: Run, host: str, conversation: str | None) -> tuple[Task, Run] | None:
        now = self._now()
        claimed = self.runs.claim(run, host, conversation, now)
        if claimed and run.lane != "poll":
            kept = conversation if task.into == "own" else task.conversation
            task = self.tasks.save(replace(task, last_started=now, conversation=kept))
        return (task, claimed) if claimed else None

    def finish(self, run: Run, ending: Ending) -> Task:
        """Record how a live run ended, and what follows for its task."""
        with self._db.write():
            now, before = self._now(), self.tasks[run.task_id]
            if ending.status == "skipped":
                self._skip(run, ending.reason)
            else:
                self.runs.finish(run, ending, now)
            if not before.is_readable:
                return before
            task = self.tasks.save(policy.after_run(before, run, ending, now, self._keepalive()))
            if task.state != before.state:
                self._withdraw(task, PAUSED)
                self._on_stop(task)
            elif task.is_live and task.has_used_its_runs:
                self._withdraw(task, "the task had had its last run", manual=False)
            return self.settle(task)

    def count_poll(self, run: Run) -> None:
        """A poll that found nothing is counted, and leaves no run."""
        with self._db.write():
            task = self.tasks[run.task_id]
            self.runs.forget(run)
            if task.failures and (last := self.runs.last_finished(task.id)) and last.lane == "poll":
                task = replace(task, failures=0, faults=0)
            self.settle(self.tasks.save(replace(task, polls=task.polls + 1)))

    def settle(self, task: Task) -> Task:
        """End a task that has nothing more to do."""
        if task.state != "active" or task.slot or task.question or self.runs.live(task.id):
            return task
        return self.stop(task, policy.natural_end(task, self._now(), self.runs.last_finished(task.id)))

    def stop(self, task: Task, reason: str) -> Task:
        """End a task for a cause of its own."""
        task = self.end(task, reason)
        self._on_stop(task)
        return task

    def end(self, task: Task, reason: str) -> Task:
        self._withdraw(task, reason)
        if task.state == "broken":
            self.tasks.set_aside(task.id, for_good=True)
            return self.tasks[task.id]
        task = replace(task, paused_for=task.reason if task.state == "paused" else None, next_run=None, question=None)
        return self.tasks.save(replace(task, state="ended", reason=reason, ended_at=self._now()))

    def set_aside(self, task_id: str) -> None:
        with self._db.write():
            self.tasks.set_aside(task_id)
            task = self.tasks[task_id]
            self._withdraw(task, "the task is broken")
            self._on_stop(task)

    def pause(self, task: Task, reason: str = "") -> Task:
        self._withdraw(task, PAUSED)
        return self.tasks.save(replace(task, state="paused", reason=reason))

    def revive(self, task: Task) -> Task:
        """Resume a paused task or restore an ended one. What it missed is skipped, unless that was its last time."""
        now, missed = self._now(), PAUSED if task.state == "paused" else task.reason
        task = self._reopened(task)
        if task.slot:
            task = self._skip_until(task, now, missed)
            return self.tasks.save(policy.armed(task, task.slot, now))
        last = self.runs.last_finished(task.id)
        was_withdrawn = last and last.status == "skipped" and last.reason in (PAUSED, CANCELLED, CANCELLED_BY_MODEL)
        if last and was_withdrawn and not task.has_used_its_runs:
            self.runs.requeue(last, task.first_lane)
        elif task.paced and not task.has_used_its_runs:
            task = task if self.runs.live(task.id) else policy.paced_to(task, now, now)
        elif missed == PAUSED:
            return self.settle(self.tasks.save(task))
        elif not self.runs.live(task.id):
            again = "snooze" if task.schedule.kind == "once" and not task.paced else "renew"
            raise BadInput(f"Task {task.id} has no times left. Use `{again}`, or `run` to run it now.")
        return self.tasks.save(task)

    def restore(self, task: Task) -> Task:
        """Undo a cancel: the task is again as it was, paused if it was paused."""
        if task.paused_for is None:
            return self.revive(task)
        return self.tasks.save(replace(self._reopened(task), state="paused", reason=task.paused_for))

    def snooze(self, task: Task, span: timedelta) -> Task:
        now = self._now()
        until = policy.snoozed_until(task, span, now)
        self._withdraw(task, SNOOZED)
        self._unsnooze(task, until - MILLISECOND)
        task = self._reopened(task)
        if task.schedule.kind == "once":
            task = replace(task, schedule=replace(Schedule.once(until), zone=task.schedule.zone))
        elif task.slot and task.slot < until:
            due = policy.due_times(task, task.slot, until - MILLISECOND)
            self._record_skip(task, due, SNOOZED)
        return self.tasks.save(policy.armed(task, until, now, exact=True))

    def renew(self, task: Task) -> Task:
        """Give a task its lifetime, and its number of runs if those are used up, again from now."""
        now = self._now()
        used_up = task.has_used_its_runs
        if task.expires_at is None and not used_up:
            raise BadInput(f"Task {task.id} does not expire, so there is nothing to renew.")
        expires_at = task.expires_at and now + (task.lifetime or policy.FUSE)
        task = replace(task, expires_at=expires_at, runs=0 if used_up else task.runs)
        if task.slot is None and not (task.paced and self.runs.live(task.id)):
            task = (
                policy.paced_to(task, now, now) if task.paced else policy.armed(task, policy.following(task, now), now)
            )
        return self.tasks.save(task) if task.is_live else self.revive(task)

    def retime(self, task: Task) -> Task:
        """Save a task whose schedule was changed. A run that waits belongs to the old one."""
        self._withdraw(task, "the task was given a new time", manual=False)
        self._unsnooze(self.tasks[task.id], self._now())
        return self.tasks.save(task if task.is_live else self._reopened(task))

    def _unsnooze(self, task: Task, since: datetime) -> None:
        """A snooze records ahead what it skips. Take back the times after `since`, which may now fire after all."""
        for run in self.runs.snoozed_past(task.id, since):
            self.runs.forget(run)
            if run.first_due <= since:
                self._record_skip(task, policy.due_times(task, run.first_due, since), SNOOZED)

    def _reopened(self, task: Task) -> Task:
        self.check_usable(task)
        if task.state == "ended":
            self._check_room(1)
        reopened = replace(task, state="active", reason="", ended_at=None, paused_for=None, faults=0, misses=0)
        return replace(reopened, state="paused", reason=UNREVIEWED) if task.paused_for == UNREVIEWED else reopened

    def _check_room(self, more: int) -> None:
        if self.tasks.live_count() + more > MOST_TASKS:
            raise BadInput(f"That would pass the limit of {MOST_TASKS:,} live tasks. Delete some first.")

    def _skip_until(self, task: Task, now: datetime, reason: str) -> Task:
        if task.slot is None or task.slot > now:
            return task
        due = policy.due_times(task, task.slot, now)
        later = policy.served(task, due, now)
        if later.slot is None:
            return task
        self._record_skip(task, due, reason)
        return later

    def _record_skip(self, task: Task, due: Due, reason: str) -> None:
        if run := self.runs.add(task, due):
            self._skip(run, reason)

    def _withdraw(self, task: Task, reason: str, *, manual: bool = True) -> None:
        for run in self.runs.live(task.id):
            if run.status == "queued" and (manual or not run.manual):
                self._skip(run, reason)

    def _skip(self, run: Run, reason: str) -> None:
        """Times skipped in a row for one reason share a record, so a long hold does not flush the history."""
        last = self.runs.last_finished(run.task_id)
        is_alike = last and (last.status, last.reason) == ("skipped", reason) and not (last.manual or run.manual)
        if last and is_alike and last.due_at < run.due_at:
            self.runs.forget(run)
            self.runs.merge(last, Due(run.first_due, run.due_at, run.times), last.lane)
            run = last
        self.runs.finish(run, Ending("skipped", reason), self._now())
