"""Runs that need no model: reminders, differences and commands."""

from typing import TYPE_CHECKING

from mimo_tui.base.errors import Problem
from mimo_tui.base.process import run_command
from mimo_tui.base.text import clip
from mimo_tui.conversations.conversation import Conversation, Job
from mimo_tui.runs.finishing import OUTPUT_KEPT, finish_run
from mimo_tui.runs.gates import Readings
from mimo_tui.scheduler import policy
from mimo_tui.scheduler.records import Ending, Run, Task
from mimo_tui.scheduler.when.zones import show_time

if TYPE_CHECKING:
    from mimo_tui.runs.host import Host


def timing(host: "Host", task: Task, run: Run) -> tuple[str, str]:
    """How late or merged a run is, for its record; and the same for its row, with when it was due."""
    now = run.started_at or host.core.now()
    words = policy.timing_words(task, run, now)
    due = f"due {show_time(run.due_at, now, host.core.zone)}" if words else ""
    last = "last run" if policy.is_last(task, run.due_at) and not run.manual else ""
    return words, ", ".join(filter(None, [due, words, last]))


def show(host: "Host", task: Task, run: Run, conversation: Conversation | None) -> None:
    """Deliver a reminder or a difference. Call in the transaction that claimed it, so a crash cannot lose it."""
    readings, (words, note) = Readings(host.core.db), timing(host, task, run)
    text = task.text if task.action == "reminder" else clip(readings.news(task), OUTPUT_KEPT)
    if conversation:
        conversation.add("fire", text, title=task.name, note=note, is_diff=task.action == "difference")
    readings.mark_delivered(task)
    finish_run(host.core, run, Ending("ok", words, text), on_screen=host.is_shown(conversation))


def run_task_command(host: "Host", job: Job) -> None:
    assert job.fire
    core, (task, run), conversation = host.core, job.fire, job.conversation
    words, note = timing(host, task, run)
    entry = conversation and conversation.add("fire", title=task.name, note=note, state="running")
    seconds = task.timeout.total_seconds() if task.timeout else core.settings.turn_timeout_s
    try:
        done = run_command(task.text, job.folder, timeout=seconds, cancel=job.cancel, limit=OUTPUT_KEPT)
    except Problem as error:
        ending, summary = Ending("failed", str(error), lasting=True), str(error)
    else:
        summary = done.summary
        if done.cancelled:
            ending = Ending("interrupted", job.cancel.reason, done.output)
        elif done.code or done.timed_out:
            ending = Ending("failed", summary, done.output)
        else:
            ending = Ending("ok", words, done.output)
    with core.db.write():
        if conversation and entry:
            note = ", ".join(filter(None, [summary, note]))
            state = entry._replace(state="ok" if ending.status == "ok" else "failed")
            conversation.change(state._replace(text=ending.output, note=note))
        Readings(core.db).mark_delivered(task)
        finish_run(core, run, ending, on_screen=host.is_shown(conversation))
