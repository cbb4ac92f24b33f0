"""Running the task's text as a shell line."""

from typing import TYPE_CHECKING

from mimo_tui.base.errors import Problem
from mimo_tui.runs.actions.base import ActionKind
from mimo_tui.scheduler.records import OUTPUT_KEPT, Cause, Ending, Reason

if TYPE_CHECKING:
    from mimo_tui.runs.fire import Fire


def _run(fire: "Fire", _: object) -> None:
    task, job, conversation = fire.task, fire.job, fire.job.conversation
    entry = conversation and conversation.add("fire", title=task.name, note=fire.note, state="running")
    seconds = task.timeout.total_seconds() if task.timeout else fire.means.config.settings.turn_timeout_s
    try:
        done = job.workspace.run(task.text, timeout=seconds, cancel=job.cancel, limit=OUTPUT_KEPT)
    except Problem as error:
        ending, summary = Ending("failed", Reason(Cause.ERROR, str(error)), permanent=True), str(error)
    else:
        ending, summary = Ending("ok", fire.timing, done.output), done.summary
        if done.cancelled:
            ending = Ending("interrupted", job.stopped_by, done.output)
        elif done.code or done.timed_out:
            ending = Ending("failed", Reason(Cause.FAILED, summary), done.output)
    with fire.means.timetable.db.write():
        if conversation and entry:
            entry = entry._replace(text=ending.output, note=", ".join(filter(None, [summary, fire.note])))
            conversation.change(entry._replace(state="ok" if ending.status == "ok" else "failed"))
        fire.finish(ending)


COMMAND = ActionKind("command", "work", "command", marker="!", power="run `{}` unattended", perform=_run)
