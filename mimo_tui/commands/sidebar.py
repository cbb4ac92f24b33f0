"""The sidebar's keys and the task form, as verbs."""

from collections.abc import Callable
from datetime import timedelta
from typing import Any

from mimo_tui.base.errors import BadInput
from mimo_tui.base.text import one_line
from mimo_tui.base.words import joined, quote, split_words
from mimo_tui.commands.arguments import take_options
from mimo_tui.commands.caller import Args, Caller
from mimo_tui.commands.create import draft as draft_task
from mimo_tui.commands.describe import preview
from mimo_tui.commands.drafting import changed_task
from mimo_tui.commands.options import OPTIONS, REPEATED, TASK_KEYS
from mimo_tui.commands.verbs import perform
from mimo_tui.runs.status import schedule_words
from mimo_tui.scheduler import policy
from mimo_tui.scheduler.option import Option
from mimo_tui.scheduler.task import Task
from mimo_tui.scheduler.when.zones import zone
from mimo_tui.views.session import QuestionView
from mimo_tui.views.tasks import TaskDraft

SNOOZE = "10m"
_UNDO_WITHIN = timedelta(hours=1)


def press(caller: Caller, action: str, task_id: str | None) -> str:
    """Do what a sidebar key asks: cancel, undo, pause, run or snooze. Gives a line to show."""
    task = caller.tasks.last_cancelled(caller.now() - _UNDO_WITHIN) if action == "undo" else caller.find(task_id)
    if task is None:
        raise BadInput("There is no cancel to undo.")
    verb = {
        "undo": "restore",
        "pause": "resume" if task.state == "paused" else "pause",
        "snooze": "renew" if policy.wants_renewal(task, caller.now()) else "snooze",
    }.get(action, action)
    done = perform(caller, verb, {"id": task.id, "duration": SNOOZE})
    return done.text.removesuffix(done.advice) if verb == "cancel" else done.text


def answer(caller: Caller, task_id: str, question: QuestionView, choice: str) -> str:
    args = {"id": task_id, "question": question, "always": choice == "always"}
    return perform(caller, "deny" if choice == "no" else "approve", args).text


class TaskEditor:
    """Behind the form for a new task or, given its id, an existing one. Only what was edited is changed."""

    def __init__(self, get_caller: Callable[[], Caller], task_id: str | None = None) -> None:
        """The caller is asked for at each use, since a line that is still queued may change the conversation."""
        self._get_caller, caller = get_caller, get_caller()
        self._task = caller.find(task_id) if task_id else None
        if self._task:
            caller.timetable.check_usable(self._task)
        self.draft = _draft_of(self._task, caller.config.zone) if self._task else TaskDraft()

    def preview(self, draft: TaskDraft) -> str:
        caller, args = self._get_caller(), self._arguments(draft)
        if self._task:
            task, notes = changed_task(caller, self._task, args)
        else:
            task, notes = draft_task(caller, {**args, "prompt": args.get("prompt") or "…"})
        return "\n".join([schedule_words(task, caller.config.zone), *preview(caller, task, notes)])

    def save(self, draft: TaskDraft) -> None:
        caller, args = self._get_caller(), self._arguments(draft)
        if self._task is None:
            perform(caller, "schedule", args)
        elif args:
            perform(caller, "update", {**args, "id": self._task.id})

    def _arguments(self, draft: TaskDraft) -> Args:
        before, after = _as_arguments(self.draft), _as_arguments(draft)
        removed = {
            key: _CLEARED.get(key, "none" if OPTIONS[key].value else False) for key in before.keys() - after.keys()
        }
        if "when" in removed:
            raise BadInput("Say when, as in: weekdays at 9.")
        return removed | {key: value for key, value in after.items() if before.get(key) != value}


_CLEARED: Args = {**{key: [] for key in REPEATED}, "name": "", "prompt": "", "timezone": "local"}


def _as_arguments(draft: TaskDraft) -> Args:
    args, rest = take_options(split_words(draft.options), TASK_KEYS)
    if rest:
        raise BadInput(f"'{one_line(joined(rest), 40)}' is not an option. Options read: --remind --max-runs 3")
    fields = {"when": draft.when, "prompt": draft.text, "name": draft.name}
    return {key: value for key, value in fields.items() if value.strip()} | args


def _draft_of(task: Task, local: str) -> TaskDraft:
    schedule, when = task.schedule, task.schedule.text
    if schedule.kind == "once" and schedule.anchor:
        when = f"at {schedule.anchor.astimezone(zone(schedule.zone or local)):%Y-%m-%d %H:%M:%S}".removesuffix(":00")
    shows_zone = schedule.zone and (schedule.zone != local or schedule.fixes_clock)
    given: list[tuple[Option, Any]] = [
        (OPTIONS["timezone"], shows_zone and schedule.zone),
        (OPTIONS["remind"], task.action.only_reminds),
    ]
    given += [(OPTIONS["after"], task.after), (OPTIONS["durable"], task.durable), *task.options_set()]
    each = [(option, one) for option, value in given if value for one in (value if option.repeats else [value])]
    words = [f"{option.flag} {quote(option.show(value))}" if option.value else option.flag for option, value in each]
    return TaskDraft(when, task.prompt, task.name, " ".join(words))
