"""A fire that the model answers: its message, its retries, and what its outcome means for the task."""

from dataclasses import replace
from datetime import datetime, timedelta
from pathlib import Path
from typing import TYPE_CHECKING

from mimo_tui.agent.events import Outcome
from mimo_tui.agent.llm.faults import retry_delay
from mimo_tui.agent.prompts.files import expand_command
from mimo_tui.agent.prompts.sentinels import SENTINELS, expand_sentinel
from mimo_tui.base.errors import BadInput
from mimo_tui.base.redaction import without_keys
from mimo_tui.base.text import count, is_command, one_line
from mimo_tui.conversations.conversation import Job
from mimo_tui.runs import wording
from mimo_tui.runs.actions.command import timing
from mimo_tui.runs.finishing import ESCAPED, finish_run, put_back
from mimo_tui.runs.gates import Readings
from mimo_tui.runs.turn import Talk
from mimo_tui.scheduler.records import Ending, Question, Run, Task
from mimo_tui.scheduler.when.zones import show_time

if TYPE_CHECKING:
    from mimo_tui.runs.host import Host

_PATIENCE = timedelta(hours=1)
_MANUAL_RETRIES = 3
_LOOP_FILE_CHARS = 26_000


def run_prompt(host: "Host", job: Job) -> None:
    assert job.fire
    task, run = job.fire
    talk = Talk(host, job, admit_steered)
    if not _deliver(talk, task, run):
        return
    outcome = _run_with_retries(talk, task, run)
    finish_steered(talk, outcome)
    with host.core.db.write():
        _finish(talk, host.core.tasks[task.id], run, outcome)


def admit_steered(talk: Talk) -> None:
    for task, run in talk.host.dispatcher.steer_into(talk.job):
        try:
            delivered = _deliver(talk, task, run)
        except BadInput as error:
            delivered = False
            finish_run(talk.host.core, run, Ending("failed", str(error), lasting=True))
        if not delivered:
            talk.job.joined.remove((task, run))


def finish_steered(talk: Talk, outcome: Outcome) -> None:
    for task, run in talk.job.joined:
        with talk.host.core.db.write():
            if _was_heard(outcome):
                Readings(talk.host.core.db).mark_delivered(task)
            ending = replace(_ending(outcome, "joined a turn"), tokens=0 if talk.job.fire else talk.turn.tokens)
            finish_run(talk.host.core, run, ending, on_screen=talk.host.is_shown(talk.conversation))


def _deliver(talk: Talk, task: Task, run: Run) -> bool:
    """Put the fire into the conversation. False if there is nothing left to fire, and the run has been ended."""
    core = talk.host.core
    prompt = _expanded(talk, task)
    if prompt is None:
        with core.db.write():
            core.timetable.stop(core.tasks[task.id], "loop.md is gone")
            finish_run(core, run, Ending("skipped", "loop.md is gone"))
        return False
    words, note = timing(talk.host, task, run)
    data = []
    if news := Readings(core.db).news(task) if task.is_gated else "":
        command = one_line(task.on_change or task.only_if, 200)
        data.append(wording.as_data(f"{'Change in the output' if task.on_change else 'Output'} of `{command}`", news))
    if task.into == "new" and (previous := core.runs.last_report(task.id)):
        data.append(wording.as_data("This task's previous report", previous.output))
    with core.db.write():
        shown = "\n".join(filter(None, [task.text, news[:2000]]))
        talk.recorder.ids.append(talk.conversation.add("fire", shown, title=task.name, note=note).id)
        talk.say(wording.fire_message(core, task, run, prompt, words, data))
    return True


def _expanded(talk: Talk, task: Task) -> str | None:
    folder = Path(task.folder)
    if not folder.is_dir():
        raise BadInput(f"The task's folder {folder} is gone.")
    if task.text in SENTINELS:
        # Compacting afterwards could remove the copy that "unchanged" points to.
        talk.turn.make_room(min(_LOOP_FILE_CHARS, len(expand_sentinel(task.text, folder, []) or "")))
        return expand_sentinel(task.text, folder, talk.conversation.context.messages)
    return expand_command(task.text, folder, talk.host.core.paths.config) if is_command(task.text) else task.text


def _run_with_retries(talk: Talk, task: Task, run: Run) -> Outcome:
    core, context, attempt = talk.host.core, talk.conversation.context, 0
    give_up_at = core.now() + _PATIENCE
    while (outcome := talk.run()).ending == "transient":
        attempt += 1
        retry_at = core.now() + timedelta(seconds=retry_delay(attempt, outcome.retry_after))
        if retry_at > give_up_at or (run.manual and attempt > _MANUAL_RETRIES):
            break
        # A provider's own Retry-After is waited out even past the next time, which could not succeed sooner.
        if outcome.retry_after is None and not run.manual and _is_superseded(talk, task, run, retry_at):
            break
        core.runs.explain(run, f"retrying at {show_time(retry_at, core.now(), core.zone)}: {outcome.reason}")
        if not talk.host.step_aside(talk.job, retry_at):
            return Outcome("interrupted", talk.job.cancel.reason)
        core.runs.explain(run, "")
        if context.messages and context.messages[-1].run != run.id:
            talk.say(wording.resume_message(task))
    return outcome


def _is_superseded(talk: Talk, task: Task, run: Run, retry_at: datetime) -> bool:
    core = talk.host.core
    next_run = core.tasks[task.id].next_run
    waits = any(other.id != run.id for other in core.runs.live(task.id))
    return not task.is_gated and (waits or (next_run is not None and next_run <= retry_at))


def _was_heard(outcome: Outcome) -> bool:
    """Whether a watch's change counts as delivered."""
    return outcome.ending == "ok" or outcome.reason == ESCAPED


def _ending(outcome: Outcome, words: str) -> Ending:
    match outcome.ending:
        case "ok":
            return Ending("ok", words, outcome.text)
        case "needs_approval" if need := outcome.need:
            question = Question(need.tool, need.subject, need.rules, without_keys(need.diff))
            return Ending("needs_approval", outcome.reason, outcome.text, question=question)
        case "interrupted" | "stopped":
            return Ending("interrupted", outcome.reason, outcome.text)
        case _:
            return Ending("failed", outcome.reason, outcome.text, lasting=outcome.ending == "failed")


def _finish(talk: Talk, task: Task, run: Run, outcome: Outcome) -> None:
    host, core, conversation = talk.host, talk.host.core, talk.conversation
    ending = replace(_ending(outcome, timing(host, task, run)[0]), tokens=talk.turn.tokens)
    is_put_off = outcome.ending in ("account", "stopped") or talk.job.resume_at is not None
    did_nothing = (is_put_off or ending.status == "failed") and not (talk.turn.tool_calls or talk.job.joined)
    if did_nothing:
        conversation.context.drop_run(run.id)
    if _was_heard(outcome):
        Readings(core.db).mark_delivered(task)
    if ending.status != "ok":
        conversation.add("error" if ending.status == "failed" else "notice", f"{task.name}: {ending.reason}")
    elif wording.is_quiet(outcome.text) and not (talk.turn.changed_files or talk.job.joined):
        ending = replace(ending, status="quiet")
        run = _fold(talk, task, run, outcome.text)
    if outcome.ending == "account":
        core.holds.hold_account(talk.model, outcome.reason)
    # A last run that the provider never took has no next time to make up for it, so it waits again.
    if is_put_off and did_nothing and task.slot is None and not run.manual:
        return put_back(core, run)
    if task.paced and task.state == "active" and ending.reason == ESCAPED:
        core.timetable.pause(task, ESCAPED)
    finish_run(core, run, ending, on_screen=host.is_shown(conversation), alert=outcome.ending != "account")
    if task.slot and (hold := core.holds.by_budget(task)):
        core.holds.announce(hold, task)


def _fold(talk: Talk, task: Task, run: Run, reply: str) -> Run:
    """Put a counting row in place of a quiet run's entries, and take the last quiet run out of the context."""
    core, conversation = talk.host.core, talk.conversation
    is_needed = conversation.id in talk.host.conversations.attended or core.tasks.count_for(conversation.id)
    if task.into == "new" and not is_needed:
        core.archive.delete(conversation.id)
        return run._replace(conversation=None)
    earlier = core.archive.quiet_row(conversation.id, task.id) if task.quiet_runs else None
    conversation.remove([*talk.recorder.ids, earlier.id] if earlier else talk.recorder.ids)
    now = core.now()
    note = f"{count(task.quiet_runs + 1 if earlier else 1, 'quiet run')}, last {show_time(now, now, core.zone)}"
    conversation.add("quiet", reply, task_id=task.id, title=task.name, note=note, at=earlier.at if earlier else now)
    if task.quiet_run:
        conversation.context.drop_run(task.quiet_run)
    core.tasks.save(replace(task, quiet_run=run.id))
    return run
