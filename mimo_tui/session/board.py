"""The store's tasks as the sidebar and its screens read them."""

from collections.abc import Sequence
from dataclasses import replace
from datetime import datetime

from mimo_tui.base.clock import MILLISECOND
from mimo_tui.runs.host import Host
from mimo_tui.runs.status import facts, kind_of, schedule_words, standing
from mimo_tui.scheduler import policy
from mimo_tui.scheduler.records import Task
from mimo_tui.views.session import QuestionView
from mimo_tui.views.tasks import Marks, RunView, Summary, TaskDetails, TaskView

_OUTCOMES = 24


class Board:
    """A `TaskSource`."""

    def __init__(self, host: Host) -> None:
        self._host = host
        self._core = host.core

    def now(self) -> datetime:
        return self._core.now()

    def summary(self) -> Summary:
        core = self._core
        next_run = core.tasks.next_time(core.presence.open_conversations())
        tasks, questions = core.tasks.live_count(), len(core.tasks.asking())
        spent = core.holds.spent_today()
        return Summary(tasks, next_run, questions, spent, core.settings.daily_tokens, core.why_not_firing)

    def ids(self, matching: str = "") -> list[str]:
        return self._core.tasks.shown_ids(self.now(), self._core.presence.open_conversations(), matching)

    def rows(self, ids: Sequence[str]) -> list[TaskView]:
        return [self._view(task) for task in self._core.tasks.several(ids)]

    def details(self, task_id: str) -> TaskDetails:
        core, task = self._core, self._core.tasks[task_id]
        return TaskDetails(self._view(task), task.prompt, tuple(facts(core, task)), core.runs.count(task_id))

    def mark_read(self, task_id: str) -> None:
        with self._core.db.write():
            if (task := self._core.tasks[task_id]).unread:
                self._core.tasks.save(replace(task, unread=False))

    def runs(self, task_id: str, offset: int, limit: int) -> list[RunView]:
        return [
            RunView(
                *(run.id, run.due_at, run.started_at, run.finished_at, run.status),
                *(policy.reason_in_full(run), run.output, run.tokens, run.conversation),
            )
            for run in self._core.runs.history(task_id, limit, offset)
        ]

    def marks(self, task_id: str, start: datetime, end: datetime, cells: int) -> Marks:
        task, cell = self._core.tasks[task_id], (end - start) / cells
        future: list[datetime] = []
        slot = task.slot if standing(self._core, task).counts_down and task.state == "active" else None
        most = task.max_runs - task.runs if task.max_runs and not task.is_gated else cells
        while slot and slot < end and len(future) < most:
            future.append(policy.fire_time(task, slot))
            next_cell = start + cell * (max(slot - start, MILLISECOND) // cell + 1)
            slot = None if policy.is_last(task, slot) else policy.following(task, max(slot, next_cell - MILLISECOND))
        return Marks(tuple(self._core.runs.due_between(task_id, start, end)), tuple(future))

    def _view(self, task: Task) -> TaskView:
        core, asked = self._core, task.question
        now = standing(core, task, self._is_busy)
        return TaskView(
            id=task.id,
            name=task.name,
            kind=kind_of(task),
            schedule=schedule_words(task, core.zone),
            state=task.state,
            status=now.status,
            tone=now.tone,
            note=now.note,
            next_run=task.next_run if now.counts_down else None,
            since=task.armed_at,
            outcomes=tuple(core.runs.outcomes(task.id, _OUTCOMES)),
            unread=task.unread,
            question=QuestionView(asked.tool, asked.subject, asked.diff, asked.rules) if asked else None,
            ends_soon=policy.wants_renewal(task, self.now()),
            tokens_today=core.holds.spent_today(task.id),
        )

    def _is_busy(self, conversation_id: str | None) -> bool:
        conversation = self._host.conversations.get(conversation_id)
        return bool(conversation and conversation.turn)
