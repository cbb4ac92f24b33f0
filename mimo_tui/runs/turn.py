"""One turn of the agent inside a job: its permissions, its spending, and the fires that join it."""

from collections.abc import Callable
from typing import TYPE_CHECKING

from mimo_tui.agent import events as turn_events
from mimo_tui.agent.events import Outcome
from mimo_tui.agent.llm.messages import Message
from mimo_tui.agent.permissions.need import Need, NeedsApproval, Refused
from mimo_tui.agent.permissions.rules import allows
from mimo_tui.agent.prompts.system import system_prompt
from mimo_tui.agent.tools.base import ToolContext
from mimo_tui.agent.tools.builtin import builtin_tools
from mimo_tui.agent.turn import Turn
from mimo_tui.conversations.conversation import Job
from mimo_tui.conversations.recorder import Recorder
from mimo_tui.views.events import StatusChanged
from mimo_tui.workspace.in_place import InPlace

if TYPE_CHECKING:
    from mimo_tui.runs.host import Host


class Talk:
    def __init__(self, host: "Host", job: Job, admit: Callable[["Talk"], None]) -> None:
        """`admit` is called between steps, to let in the fires that steer."""
        assert job.conversation and job.model
        self.host = host
        self.job = job
        self.conversation = job.conversation
        self.model = job.model
        self.recorder = Recorder(host.core, job.conversation)
        self._core = core = host.core
        self._admit = admit
        prompts, timeout = self.conversation.system_prompts, job.fire and job.fire[0].timeout
        if job.folder not in prompts:
            prompts[job.folder] = system_prompt(job.folder)
        self.turn = Turn(
            model=job.model,
            system=prompts[job.folder],
            history=self.conversation.context,
            tools=[*host.make_tools(host, job), *builtin_tools([core.paths.config, core.paths.data])],
            tool_context=ToolContext(InPlace(job.folder), job.cancel, self._require),
            emit=self._on_event,
            max_steps=core.settings.max_steps,
            timeout=timeout.total_seconds() if timeout else core.settings.turn_timeout_s,
            before_step=self._before_step,
        )

    def say(self, text: str) -> None:
        """Add a user message."""
        self.conversation.context.append(Message("user", text))

    def run(self) -> Outcome:
        outcome = self.turn.run()
        if outcome.ending == "ok":
            self._core.holds.release_account(self.model)
        return outcome

    def _before_step(self) -> str:
        self._admit(self)
        task = self._core.tasks[self.job.fire[0].id] if self.job.fire else None
        if task and (hold := self._core.holds.by_budget(task)):
            self._core.holds.announce(hold, task)
            return hold.reason
        return ""

    def _on_event(self, event: turn_events.TurnEvent) -> None:
        if isinstance(event, turn_events.Spent):
            self.conversation.context_tokens = event.context_tokens
            if fires := self.job.fires:
                self._core.holds.spend((task for task, _ in fires), event.tokens)
            self._core.emit(StatusChanged())
        else:
            self.recorder.record(event)

    def _require(self, need: Need) -> None:
        if allows(self._rules(), need, self.job.folder):
            return None
        if not self.job.fires:
            return self.host.ask(self.job, need)
        if any(need.subject in task.denied for task, _ in self.job.fires):
            raise Refused("The user has refused this for this task. Do not try it again.")
        raise NeedsApproval(need)

    def _rules(self) -> list[str]:
        """A conversation's grants cover only the tasks that it made, in its own folder."""
        conversation, rules = self.conversation, list(self._core.settings.allow)
        tasks = [task for task, _ in self.job.fires]
        if self.job.folder == conversation.folder and all(task.origin == conversation.id for task in tasks):
            rules += [*conversation.window_rules, *self._core.archive.grants(conversation.id)]
        return [*rules, *self.job.fire[0].allow] if self.job.fire else rules
