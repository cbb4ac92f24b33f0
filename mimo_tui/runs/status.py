"""A task's state and facts in words, the same for the sidebar, `list` and `get`."""

from collections.abc import Callable
from datetime import timedelta
from typing import Literal, NamedTuple

from mimo_tui.base.text import brief_number, count
from mimo_tui.runs.core import Core
from mimo_tui.scheduler import policy
from mimo_tui.scheduler.records import Task
from mimo_tui.scheduler.when.durations import format_duration, rough_duration
from mimo_tui.scheduler.when.zones import show_full

_MOMENT = timedelta(seconds=1)


class Standing(NamedTuple):
    status: str = ""
    """Empty while it is simply counting down."""
    tone: Literal["plain", "busy", "attention", "muted"] = "plain"
    note: str = ""
    counts_down: bool = True


def kind_of(task: Task) -> Literal["prompt", "command", "reminder", "watch", "loop"]:
    if task.on_change or task.action == "difference":
        return "watch"
    return "loop" if task.paced else task.action


def schedule_words(task: Task, local_zone: str) -> str:
    """With the zone, where that is not the reader's and makes a difference."""
    schedule, zone = task.schedule, task.schedule.zone or "UTC"
    is_zoned = schedule.kind == "cron" and zone != local_zone and (schedule.expression or schedule.fixes_clock)
    return "self-paced" if task.paced else f"{schedule.words} {zone}" if is_zoned else schedule.words


def standing(core: Core, task: Task, is_busy: Callable[[str | None], bool] = lambda _: False) -> Standing:
    """`is_busy` tells whether a conversation is mid-turn in this process."""
    live = core.runs.live(task.id)
    if running := next((run for run in live if run.status == "running" and run.lane != "poll"), None):
        return Standing("retrying" if running.reason else "running", "busy", running.reason or _progress(task, core))
    if task.question:
        return Standing("needs approval", "attention", task.question.subject, counts_down=False)
    if task.state != "active":
        is_fault = task.state == "broken" or (task.state == "paused" and task.faults)
        return Standing(task.state, "attention" if is_fault else "muted", task.reason, counts_down=False)
    if task.tied_to and not core.presence.is_open(task.tied_to):
        return Standing("asleep", "muted", f"until /resume {task.tied_to[:6]}", counts_down=False)
    if hold := core.holds.on(task):
        if hold.label != "waiting":
            return Standing(hold.label, "attention", hold.reason)
        return Standing("waiting" if live else "", "plain", hold.reason)
    if queued := next((run for run in live if run.status == "queued" and run.lane != "poll"), None):
        if queued.reason:
            status, _, cause = queued.reason.partition(": ")
            return Standing(status, "attention", cause)
        return Standing("waiting for this turn" if is_busy(task.conversation) else "queued", "busy")
    return Standing(note=_progress(task, core))


def _progress(task: Task, core: Core) -> str:
    if task.expires_at and policy.ends_soon(task, now := core.now()):
        return f"ends in {rough_duration(max(task.expires_at - now, _MOMENT))}"
    if task.is_gated:
        return f"{count(task.polls + task.runs, 'poll')}, {count(task.runs, 'run')}"
    if task.max_runs:
        return f"{task.runs} of {count(task.max_runs, 'run')}"
    return task.pace_reason


def ending_words(task: Task, zone: str) -> str:
    causes = []
    if task.schedule.kind == "once" and not task.paced:
        return "after this one run"
    if task.until:
        causes.append(f"once `{task.until}` succeeds")
    if task.max_runs:
        causes.append(f"after {count(task.max_runs, 'run')}")
    if task.paced:
        causes.append("when it stops re-arming")
    if task.expires_at:
        causes.append(f"after {show_full(task.expires_at.replace(second=0, microsecond=0), zone)}, with one last run")
    return ", or ".join(causes) or "when it is cancelled"


def facts(core: Core, task: Task) -> list[tuple[str, str]]:
    """Label and value, for what is set."""
    into = {"new": "a new conversation each time", "own": "a conversation of its own"}.get(task.into, "conversation")
    is_prompt = task.action == "prompt"
    spent = f"{brief_number(core.holds.spent_today(task.id))} of {brief_number(core.holds.budget_of(task))} tokens"
    found = {
        "Schedule": schedule_words(task, core.zone),
        "Next": task.state == "active" and task.next_run and show_full(task.next_run, core.zone),
        "Ends": task.is_live and ending_words(task, core.zone),
        "Fires": "in any window or `serve`" if task.durable else "while its conversation is open",
        "Into": (is_prompt or task.conversation) and f"{into} {task.conversation or ''}".strip(),
        "Folder": task.folder,
        "Model": is_prompt and (task.model or "the host's"),
        "Today": is_prompt and spent,
        "On change": task.on_change,
        "If": task.only_if,
        "Until": task.until,
        "After": task.after,
        "Allowed": ", ".join(task.allow),
        "Refused": ", ".join(task.denied),
        "If busy": task.busy != "wait" and task.busy,
        "Max late": task.max_late and format_duration(task.max_late),
        "Hours": task.active_hours and f"{task.active_hours} {task.zone}",
        "Timeout": task.timeout and format_duration(task.timeout),
        "Jitter": task.jitter and "on",
    }
    return [(label, str(value)) for label, value in found.items() if value]
