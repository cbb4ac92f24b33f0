"""Giving the task's text to the model: waiting for a provider, and what the turn's outcome means for the task."""

from datetime import datetime, timedelta
from functools import partial
from typing import TYPE_CHECKING

from mimo_tui.agent.prompts.quiet import is_quiet
from mimo_tui.base.text import count
from mimo_tui.runs import wording
from mimo_tui.runs.actions.base import ActionKind
from mimo_tui.scheduler.records import ESCAPED, NO_REASON, Cause, Reason
from mimo_tui.scheduler.when.zones import show_time

if TYPE_CHECKING:
    from mimo_tui.agent.events import Outcome
    from mimo_tui.runs.fire import Fire
    from mimo_tui.runs.turn import JobTurn, StartTurn

_PATIENCE = timedelta(hours=1)
_MANUAL_RETRIES = 3


def _run(fire: "Fire", start_turn: "StartTurn") -> None:
    timetable, turn = fire.means.timetable, start_turn(fire.job)
    if turn.deliver(fire):
        outcome = turn.run(partial(_wait_for_provider, fire, turn, timetable.now() + _PATIENCE))
        with timetable.db.write():
            _finish(fire._replace(task=timetable.tasks[fire.task.id]), turn, outcome)


def _wait_for_provider(
    fire: "Fire", turn: "JobTurn", give_up_at: datetime, attempt: int, delay: timedelta, outcome: "Outcome"
) -> bool:
    run, runs, now = fire.run, fire.means.timetable.runs, fire.means.timetable.now()
    retry_at = now + delay
    if retry_at > give_up_at or (run.manual and attempt > _MANUAL_RETRIES):
        return False
    # A provider's own Retry-After is waited out even past the next time, which could not succeed sooner.
    if outcome.retry_after is None and not run.manual and _is_superseded(fire, retry_at):
        return False
    when = show_time(retry_at, now, fire.means.config.zone)
    runs.explain(run, Reason(Cause.RETRYING, f"retrying at {when}: {outcome.reason}"))
    turn.step_aside(retry_at)
    if not fire.job.cancel.is_set:
        runs.explain(run, NO_REASON)
        if (messages := turn.conversation.context.messages) and messages[-1].run != run.id:
            turn.say(wording.resume_message(fire.task))
    return True


def _is_superseded(fire: "Fire", retry_at: datetime) -> bool:
    task, timetable = fire.task, fire.means.timetable
    next_run = timetable.tasks[task.id].progress.next_run
    waits = any(other.id != fire.run.id for other in timetable.runs.live(task.id))
    return not task.is_gated and (waits or (next_run is not None and next_run <= retry_at))


def _finish(fire: "Fire", turn: "JobTurn", outcome: "Outcome") -> None:
    task, job, ending = fire.task, fire.job, turn.ending(outcome, fire.timing)
    is_put_off = outcome.ending in ("account", "stopped") or job.resume_at is not None
    did_nothing = (is_put_off or ending.status == "failed") and not (turn.agent.tool_calls or job.joined)
    if did_nothing:
        turn.conversation.context.drop_run(fire.run.id)
    if ending.status != "ok":
        turn.conversation.add("error" if ending.status == "failed" else "notice", f"{task.name}: {ending.reason.text}")
    elif is_quiet(outcome.text) and not (turn.agent.changed_files or job.joined):
        fire, ending = _fold(fire, turn, outcome.text), ending._replace(status="quiet")
    if outcome.ending == "account":
        turn.hold_account(outcome.reason)
    # A last run that the provider never took has no next time to make up for it, so it waits again.
    if is_put_off and did_nothing and not (task.has_times_left or fire.run.manual):
        return fire.means.finisher.put_back(fire.run)
    if task.paced and task.state == "active" and ending.reason.cause is Cause.ESCAPED:
        fire.means.timetable.pause(task, ESCAPED)
    fire.finish(ending, was_delivered=turn.was_heard(ending), alert=outcome.ending != "account")
    if task.has_times_left:
        turn.check_budget()


def _fold(fire: "Fire", turn: "JobTurn", reply: str) -> "Fire":
    """Put a counting row in place of a quiet run's entries, and take the last quiet run out of the context."""
    task, conversation, timetable = fire.task, turn.conversation, fire.means.timetable
    if task.into == "new" and not (conversation.is_attended or timetable.tasks.count_for(conversation.id)):
        conversation.delete()
        return fire._replace(run=fire.run._replace(conversation=None))
    now, earlier = timetable.now(), conversation.quiet_row(task.id) if task.progress.quiet_runs else None
    conversation.remove([*turn.recorder.ids, earlier.id] if earlier else turn.recorder.ids)
    runs = count(task.progress.quiet_runs + 1 if earlier else 1, "quiet run")
    note = f"{runs}, last {show_time(now, now, fire.means.config.zone)}"
    conversation.add("quiet", reply, task_id=task.id, title=task.name, note=note, at=earlier.at if earlier else now)
    if task.progress.quiet_run:
        conversation.context.drop_run(task.progress.quiet_run)
    timetable.tasks.save(task.with_progress(quiet_run=fire.run.id))
    return fire


PROMPT = ActionKind("prompt", "work", "prompt", calls_model=True, alert="report", perform=_run)
