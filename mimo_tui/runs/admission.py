"""Whether a queued run may start in this host, and claiming it. Else it is ended with a reason, or left to wait."""

from collections.abc import Iterator
from contextlib import contextmanager

from mimo_tui.conversations.conversation import Conversation
from mimo_tui.runs.configuration import Configuration
from mimo_tui.runs.finishing import Finisher
from mimo_tui.runs.gates import Gates
from mimo_tui.runs.holds import Holds
from mimo_tui.runs.status import wanted_model
from mimo_tui.scheduler import policy
from mimo_tui.scheduler.records import Cause, Ending, Question, Reason, Run
from mimo_tui.scheduler.task import Task
from mimo_tui.scheduler.timetable import Timetable
from mimo_tui.scheduler.when.zones import show_full


class Admission:
    """Decides from a plain read, then acts in a transaction only if the task and run are still as they were read."""

    def __init__(
        self, host: str, timetable: Timetable, config: Configuration, holds: Holds, gates: Gates, finisher: Finisher
    ) -> None:
        self._host = host
        self._timetable = timetable
        self._runs = timetable.runs
        self._config = config
        self._holds = holds
        self._gates = gates
        self._finisher = finisher

    def may_start(self, task: Task, run: Run) -> bool:
        now = self._timetable.now()
        if reason := policy.reason_to_skip(task, run, now):
            self.end(task, run, Ending("skipped", reason))
        elif hold := self._holds.on(task):
            self._holds.announce(hold, task)
            if run.manual or (task.has_times_left and not hold.keeps):
                self.end(task, run, Ending("skipped", hold.reason))
        elif policy.is_stale(task, run, now, self._runs.last_started(task.after) if task.after else None):
            question = Question("late run", f"{task.name}, which was due {show_full(run.due_at, self._config.zone)}")
            reason = Reason(Cause.TOO_LATE, "over a day late: run it now?")
            self.end(task, run, Ending("needs_approval", reason, question=question))
        elif run.lane != "poll" and self._gates.is_unchanged(task):
            with self._unchanged(task, run) as same:
                if same:
                    self._gates.found_nothing(task, run, "unchanged")
        elif policy.takes_turn(task, run) and self._config.model_of(task) is None:
            if run.cause is not Cause.NO_MODEL:
                self._runs.explain(run, Reason(Cause.NO_MODEL, f"waits for a model: {wanted_model(task)}"))
        else:
            return run.manual or not policy.must_wait(task, run, now)
        return False

    @contextmanager
    def claiming(self, task: Task, run: Run, conversation: Conversation | None) -> Iterator[tuple[Task, Run] | None]:
        """The transaction that starts a run. Gives the task and run as they then are, unless another host was first."""
        # Only work that must never be done twice is worth waiting for the disk.
        with self._unchanged(task, run, sync=run.lane == "work") as same:
            place = conversation.id if conversation else None
            claimed = self._timetable.claim(task, run, self._host, place) if same else None
            if claimed and conversation:
                conversation.save(task.name)
            if claimed and policy.takes_turn(task, run) and (model := self._config.model_of(task)):
                self._holds.start_probe(model)
            yield claimed

    def end(self, task: Task, run: Run, ending: Ending) -> None:
        with self._unchanged(task, run) as same:
            if same:
                self._finisher.finish(run, ending)

    @contextmanager
    def _unchanged(self, task: Task, run: Run, *, sync: bool = False) -> Iterator[bool]:
        with self._timetable.db.write(sync=sync):
            stored = self._runs.get(run.id)
            same = stored is not None and stored._replace(cause=run.cause, reason=run.reason) == run
            yield same and self._timetable.tasks.get(task.id) == task
