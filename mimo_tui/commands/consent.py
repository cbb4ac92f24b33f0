"""What the model may do to tasks only with the user's yes. People need nobody's."""

from datetime import timedelta

from mimo_tui.commands.call import Caller
from mimo_tui.errors import BadInput
from mimo_tui.scheduler import policy
from mimo_tui.scheduler.records import CANCELLED, Task
from mimo_tui.scheduler.when.durations import format_duration

MOST_BY_MODEL = 50
_RETIMING = {"schedule", "slot", "next_run", "armed_at", "zone", "active_hours", "jitter", "max_late", "paced"}
_LEEWAY = timedelta(seconds=2)


def check_new(caller: Caller, task: Task) -> None:
    if caller.is_model:
        _check_pace(caller, task)
        if powers := _powers(caller, task, None):
            _ask(caller, f"schedule {_what(task)} ({task.schedule.words}), with {'; '.join(powers)}")


def check_room(caller: Caller) -> None:
    if caller.is_model and caller.core.tasks.count_for(caller.conversation or "", by_model=True) >= MOST_BY_MODEL:
        raise BadInput(
            f"You have {MOST_BY_MODEL} live tasks in this conversation, which is the limit. Delete one first."
        )


def check_change(caller: Caller, before: Task, after: Task) -> None:
    if not caller.is_model:
        return
    if after.next_run != before.next_run:
        _check_pace(caller, after)
    changed = {name for name, value in vars(after).items() if value != getattr(before, name)}
    powers = _powers(caller, after, before)
    if powers or (before.has_grants and changed - _RETIMING) or not _is_in_reach(caller, before):
        given = f", with {'; '.join(powers)}" if powers else ""
        settings = ", ".join(f"{name} = {getattr(after, name)}" for name in sorted(changed & _SHOWN_AS_THEY_ARE))
        _ask(caller, f"change task {before.id} to {_what(after)} ({after.schedule.words}){given} {settings}".strip())


_SHOWN_AS_THEY_ARE = {"on_change", "only_if", "until", "allow", "max_runs", "durable", "after", "busy", "into", "name"}


def check_verb(caller: Caller, verb: str, task: Task) -> None:
    """For the verbs that change no setting."""
    if not caller.is_model:
        return
    revives = verb in ("resume", "restore", "snooze", "run") and task.state != "active"
    if verb == "run" and task.id == caller.running:
        raise BadInput("A task cannot run itself. Use `update` with a new `when`, or `loop`.")
    if revives and task.state == "ended":
        check_room(caller)
    if verb == "renew" or not caller.owns(task) or (revives and (task.has_grants or task.reason == CANCELLED)):
        _ask(caller, f"{verb} task {task.id}: {_what(task)}")


def _is_in_reach(caller: Caller, task: Task) -> bool:
    return caller.owns(task) and (task.is_live or not (task.has_grants or task.reason == CANCELLED))


def _check_pace(caller: Caller, task: Task) -> None:
    """A fire that sets a one-shot for the next moment would be a loop without a shortest period."""
    is_soon = task.next_run and task.next_run - caller.core.now() < policy.MODEL_GAP - _LEEWAY
    if caller.running and is_soon and task.action == "prompt" and task.schedule.kind == "once" and not task.after:
        raise BadInput("From a scheduled turn, the next prompt must be at least 1m away.")


def _powers(caller: Caller, task: Task, before: Task | None) -> list[str]:
    """What `task` has that the model cannot give by itself, and that it did not have before."""

    def is_new(name: str) -> bool:
        return bool(getattr(task, name)) and (before is None or getattr(before, name) != getattr(task, name))

    model, core = caller.model(), caller.core
    usual_budget = core.holds.budget_of(before) if before else core.settings.daily_tokens // 2
    is_foreign = task.into == "named" and task.conversation != caller.conversation
    powers = {
        "the right to run it unattended": task.action == "command" and (is_new("text") or is_new("action")),
        f"the watch command `{task.on_change}`": is_new("on_change"),
        f"the --if command `{task.only_if}`": is_new("only_if"),
        f"the --until command `{task.until}`": is_new("until"),
        f"permission for {', '.join(task.allow)}": bool(set(task.allow) - set(before.allow if before else ())),
        f"the folder {task.folder}": is_new("folder") and (before or task.folder != str(caller.folder)),
        f"the model {task.model}": is_new("model") and task.model != (model and model.ref),
        f"a budget of {core.holds.budget_of(task):,} tokens a day": core.holds.budget_of(task) > usual_budget,
        f"fires into conversation {task.conversation}": is_foreign and is_new("conversation"),
        f"a life of {format_duration(task.lifetime) if task.lifetime else 'no limit'}": _lives_longer(task, before),
    }
    return [words for words, applies in powers.items() if applies]


def _lives_longer(task: Task, before: Task | None) -> bool:
    if before and before.expires_at:
        return task.expires_at is None or task.expires_at > before.expires_at
    if not policy.is_recurring_prompt(task) or (before and policy.is_recurring_prompt(before)):
        return False
    return task.lifetime is None or task.lifetime > policy.FUSE


def _what(task: Task) -> str:
    if task.action == "difference":
        return "a watch"
    return f"the command `{task.text}`" if task.action == "command" else f"the {task.action} “{task.text}”"


def _ask(caller: Caller, subject: str) -> None:
    from mimo_tui.agent.permissions import exact_rule
    from mimo_tui.agent.tools.base import Need

    assert caller.require
    caller.require(Need("cron", subject, (exact_rule("cron", subject),)))
