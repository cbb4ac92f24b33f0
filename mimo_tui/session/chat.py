"""Running what the user typed: a message, a `!command`, or /compact."""

from datetime import timedelta
from typing import TYPE_CHECKING

from mimo_tui.agent.events import Outcome
from mimo_tui.agent.llm.faults import retry_delay
from mimo_tui.agent.llm.messages import Message
from mimo_tui.base.process import run_command
from mimo_tui.base.redaction import without_keys
from mimo_tui.base.text import fenced
from mimo_tui.conversations.conversation import Conversation, Job, Typed
from mimo_tui.runs.actions.prompt import admit_steered, finish_steered
from mimo_tui.runs.turn import Talk
from mimo_tui.runs.wording import time_line
from mimo_tui.scheduler.when.durations import rough_duration
from mimo_tui.views.events import StatusChanged, TurnEnded

if TYPE_CHECKING:
    from mimo_tui.runs.host import Host

_RETRIES = 2
_LONGEST_WAIT = 60


def run_typed(host: "Host", job: Job, typed: Typed) -> None:
    conversation = job.conversation
    assert conversation
    if typed.kind == "command":
        return _run_command(host, job, conversation, typed.text)
    if typed.kind == "compact":
        talk = Talk(host, job, admit_steered)
        outcome = talk.turn.compact()
    else:
        with host.core.db.write():
            conversation.add("user", typed.line)
            conversation.context.append(Message("user", f"{typed.text}\n\n{time_line(host.core)}"))
            host.core.archive.mark_attended(conversation.id)
        talk = Talk(host, job, admit_steered)
        outcome = _run_with_retries(talk)
        finish_steered(talk, outcome)
    if outcome.ending == "interrupted":
        conversation.add("notice", "Interrupted.")
    elif outcome.ending != "ok":
        conversation.add("error", outcome.reason)
    elif outcome.reason:
        conversation.add("notice", outcome.reason)
    failure = "" if outcome.ending == "ok" else outcome.reason
    host.core.emit(TurnEnded(conversation.id, outcome.text, failure, talk.turn.tokens))


def _run_with_retries(talk: Talk) -> Outcome:
    """Someone is waiting, so a fault that does not pass in seconds is theirs to see."""
    job, attempt = talk.job, 0
    while (outcome := talk.run()).ending == "transient" and attempt < _RETRIES:
        delay = retry_delay(attempt + 1, outcome.retry_after)
        if delay > _LONGEST_WAIT:
            break
        attempt += 1
        job.activity = f"retrying in {rough_duration(timedelta(seconds=max(delay, 1)))}: {outcome.reason}"
        talk.host.core.emit(StatusChanged())
        if job.cancel.wait(delay):
            return Outcome("interrupted", job.cancel.reason)
        job.activity = "working"
        talk.host.core.emit(StatusChanged())
    return outcome


def _run_command(host: "Host", job: Job, conversation: Conversation, line: str) -> None:
    conversation.save(f"!{line}")
    entry = conversation.add("tool", title="shell", subject=without_keys(line), state="running", unfolded=True)
    try:
        done = run_command(line, job.folder, timeout=host.core.settings.turn_timeout_s, cancel=job.cancel)
        entry = entry._replace(text=done.output, note=done.summary, state="ok" if done.code == 0 else "failed")
    finally:
        conversation.change(entry._replace(state="failed") if entry.state == "running" else entry)
    conversation.context.append(Message("user", f"I ran `{line}` ({done.summary}):\n{fenced(done.output)}"))
    host.core.emit(TurnEnded(conversation.id, done.output, done.summary if done.code else "", 0))
