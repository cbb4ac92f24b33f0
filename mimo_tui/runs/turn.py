"""One turn of the agent inside a job: the fires that enter it, its retries, its spending and its permissions."""

from collections.abc import Callable, Sequence
from datetime import timedelta
from functools import partial

from mimo_tui.agent.events import Outcome, Spent, TurnEvent
from mimo_tui.agent.llm.faults import retry_delay
from mimo_tui.agent.llm.messages import Message
from mimo_tui.agent.permissions.need import Need, NeedsApproval, Refused
from mimo_tui.agent.permissions.rules import allows
from mimo_tui.agent.prompts.files import expand_command
from mimo_tui.agent.prompts.sentinels import SENTINELS, expand_sentinel
from mimo_tui.agent.prompts.system import system_prompt
from mimo_tui.agent.tools.base import Tool, ToolContext
from mimo_tui.agent.turn import Turn
from mimo_tui.base.errors import BadInput
from mimo_tui.base.redaction import without_keys
from mimo_tui.base.text import is_command, one_line
from mimo_tui.conversations.recorder import Recorder
from mimo_tui.runs import wording
from mimo_tui.runs.finishing import failure
from mimo_tui.runs.fire import Fire, Means
from mimo_tui.runs.holds import Holds
from mimo_tui.runs.jobs import Job, Jobs
from mimo_tui.runs.steering import Steering
from mimo_tui.scheduler.records import SUCCESSES, Cause, Ending, Question, Reason
from mimo_tui.scheduler.task import Task
from mimo_tui.views.events import Emit, StatusChanged

ToolSource = Callable[[Job], Sequence[Tool]]
"""Gives some of a turn's tools."""
Wait = Callable[[int, timedelta, Outcome], bool]
"""After transient fault number N, waits that long or until the job is cancelled. False gives up instead."""
_LOOP_FILE_CHARS = 26_000


class JobTurn:
    def __init__(
        self,
        job: Job,
        means: Means,
        holds: Holds,
        jobs: Jobs,
        steering: Steering,
        sources: Sequence[ToolSource],
        emit: Emit,
    ) -> None:
        assert job.conversation and job.model
        self.conversation = job.conversation
        self.recorder = Recorder(job.conversation, may_be_quiet=job.fire is not None)
        self.step_aside = partial(jobs.step_aside, job)
        self.hold_account = partial(holds.hold_account, job.model)
        self._job, self._model = job, job.model
        self._means = means
        self._holds = holds
        self._steering = steering
        self._emit = emit
        prompts, folder, settings = self.conversation.system_prompts, job.workspace.folder, means.config.settings
        if folder not in prompts:
            prompts[folder] = system_prompt(folder)
        timeout = job.fire and job.fire[0].timeout
        self.agent = Turn(
            model=job.model,
            system=prompts[folder],
            history=self.conversation.context,
            tools=[tool for source in sources for tool in source(job)],
            tool_context=ToolContext(job.workspace, job.cancel, self._require),
            emit=self._on_event,
            max_steps=settings.max_steps,
            timeout=timeout.total_seconds() if timeout else settings.turn_timeout_s,
            before_step=self._before_step,
        )

    def say(self, text: str) -> None:
        self.conversation.context.append(Message("user", text))

    def deliver(self, fire: Fire) -> bool:
        """Put a fire into the conversation. False if there is nothing left to fire, and the run has been ended."""
        task, timetable, news = fire.task, self._means.timetable, fire.news
        if (prompt := self._expanded(task)) is None:
            self._means.finisher.stop_task(fire.run, Ending("skipped", Reason(Cause.FINISHED, "loop.md is gone")))
            return False
        data = []
        if news:
            command = one_line(task.on_change or task.only_if, 200)
            data.append(
                wording.as_data(f"{'Change in the output' if task.on_change else 'Output'} of `{command}`", news)
            )
        if task.into == "new" and (previous := timetable.runs.last_report(task.id)):
            data.append(wording.as_data("This task's previous report", previous.output))
        facts = [wording.local_time(timetable.now(), self._means.config.zone), fire.timing.text]
        with timetable.db.write():
            shown = "\n".join(filter(None, [task.text, news[:2000]]))
            self.recorder.ids.append(self.conversation.add("fire", shown, title=task.name, note=fire.note).id)
            self.say(wording.fire_message(task, fire.run, prompt, facts, data))
        return True

    def run(self, wait: Wait) -> Outcome:
        """Work to the turn's end, and end the fires that joined it."""
        attempt = 1
        while (outcome := self.agent.run()).ending == "transient":
            if not wait(attempt, timedelta(seconds=retry_delay(attempt, outcome.retry_after)), outcome):
                break
            attempt += 1
        if outcome.ending == "ok":
            self._holds.release_account(self._model)
        ending = self.ending(outcome, Reason(Cause.JOINED, "joined a turn"))
        for joined in self._job.joined:
            share = ending._replace(tokens=0) if self._job.fire else ending
            Fire(*joined, self._job, self._means).finish(share, was_delivered=self.was_heard(ending))
        return outcome

    def ending(self, outcome: Outcome, if_ok: Reason) -> Ending:
        ending = Ending("failed", Reason(Cause.FAILED, outcome.reason), outcome.text, self.agent.tokens)
        match outcome.ending:
            case "ok":
                return ending._replace(status="ok", reason=if_ok)
            case "needs_approval" if need := outcome.need:
                question = Question(need.tool, need.subject, need.rules, without_keys(need.diff))
                reason = Reason(Cause.QUESTION, outcome.reason)
                return ending._replace(status="needs_approval", reason=reason, question=question)
            case "interrupted":
                return ending._replace(status="interrupted", reason=self._job.stopped_by)
            case "stopped":
                return ending._replace(status="interrupted", reason=Reason(Cause.BUDGET, outcome.reason))
        return ending._replace(permanent=outcome.ending == "failed")

    @staticmethod
    def was_heard(ending: Ending) -> bool:
        """Whether a watch's change counts as delivered."""
        return ending.status in SUCCESSES or ending.reason.cause is Cause.ESCAPED

    def check_budget(self) -> str:
        """Why the fire's task may spend no more today, if so. The user is told once."""
        task = self._means.timetable.tasks[self._job.fire[0].id] if self._job.fire else None
        if task and (hold := self._holds.by_budget(task)):
            self._holds.announce(hold, task)
            return hold.text
        return ""

    def _expanded(self, task: Task) -> str | None:
        folder = self._job.workspace.folder
        if not folder.is_dir():
            raise BadInput(f"The task's folder {folder} is gone.")
        if task.text in SENTINELS:
            # Compacting afterwards could remove the copy that "unchanged" points to.
            self.agent.make_room(min(_LOOP_FILE_CHARS, len(expand_sentinel(task.text, folder, []) or "")))
            return expand_sentinel(task.text, folder, self.conversation.context.messages)
        return (
            expand_command(task.text, folder, self._means.config.paths.config) if is_command(task.text) else task.text
        )

    def _before_step(self) -> str:
        for task, run in self._steering.claim_for(self._job):
            try:
                delivered = self.deliver(Fire(task, run, self._job, self._means))
            except BadInput as error:
                delivered = False
                self._means.finisher.finish(run, failure(f"A run of task {task.id}", error))
            if not delivered:
                self._job.joined.remove((task, run))
        return self.check_budget()

    def _on_event(self, event: TurnEvent) -> None:
        if not isinstance(event, Spent):
            return self.recorder.record(event)
        self.conversation.context_tokens = event.context_tokens
        if fires := self._job.fires:
            self._holds.spend((task for task, _ in fires), event.tokens)
        self._emit(StatusChanged())

    def _require(self, need: Need) -> None:
        job = self._job
        if allows(self._rules(), need, job.workspace.folder):
            return None
        if job.ask and not job.fires:
            return job.ask(job, need)
        if any(need.subject in task.progress.denied for task, _ in job.fires):
            raise Refused("The user has refused this for this task. Do not try it again.")
        raise NeedsApproval(need)

    def _rules(self) -> list[str]:
        """A conversation's grants cover only the tasks that it made, in its own folder."""
        job, conversation, rules = self._job, self.conversation, list(self._means.config.settings.allow)
        if job.workspace.folder == conversation.folder and all(task.origin == conversation.id for task, _ in job.fires):
            rules += conversation.rules
        return [*rules, *job.fire[0].allow] if job.fire else rules


StartTurn = Callable[[Job], JobTurn]
