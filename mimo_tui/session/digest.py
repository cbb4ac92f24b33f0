"""What happened while the user was away."""

from collections import Counter, defaultdict
from datetime import datetime

from mimo_tui.base.clock import MILLISECOND
from mimo_tui.base.text import brief_number, count, one_line
from mimo_tui.runs.core import Core
from mimo_tui.runs.status import standing
from mimo_tui.scheduler.records import Run, Task
from mimo_tui.scheduler.when.zones import show_time
from mimo_tui.views.transcript import gist

_MOST_TASKS = 30
_WORTH_QUOTING = ("failed", "interrupted", "ok", "skipped")


def what_ran(core: Core, since: datetime) -> list[str]:
    counts: dict[str, Counter[str]] = defaultdict(Counter)
    newest: dict[tuple[str, str], int] = {}
    tokens = 0
    for task_id, status, number, spent, run_id in core.runs.tally(since):
        counts[task_id][status], newest[task_id, status] = number, run_id
        tokens += spent
    if not counts:
        return []
    total = sum(counter.total() for counter in counts.values())
    cost = f", {brief_number(tokens)} tokens" if tokens else ""
    lines = [f"Since {show_time(since + MILLISECOND, core.now(), core.zone)}: {count(total, 'run')}{cost}"]
    ids = sorted(counts, key=lambda task_id: not (counts[task_id]["failed"] or counts[task_id]["interrupted"]))
    for task in core.tasks.several(ids[:_MOST_TASKS]):
        outcomes = ", ".join(f"{number:,} {status.replace('_', ' ')}" for status, number in counts[task.id].items())
        lines.append(f"  {one_line(task.name, 40)} ({task.id}): {outcomes}")
        for status in _WORTH_QUOTING if task.action != "reminder" else ():
            run = core.runs.get(newest.get((task.id, status), 0))
            if run and (words := _quoted(task, run)):
                lines.append(f"    {show_time(run.due_at, core.now(), core.zone)} {status}: {one_line(words, 160)}")
    return lines + _more(len(ids))


def _quoted(task: Task, run: Run) -> str:
    if run.status != "ok" or not run.output:
        return run.reason
    return run.output if task.action == "command" else gist(run.output)


def what_waits(core: Core) -> list[str]:
    ids = dict.fromkeys([*(task.id for task in core.tasks.asking()), *core.runs.tasks_with_queued(1000)])
    states = [(task, standing(core, task)) for task in core.tasks.several(list(ids))]
    waiting = [
        f"  {one_line(task.name, 40)} ({task.id}): {state.status}: {one_line(state.note, 200)}"
        for task, state in states
        if state.tone == "attention"
    ]
    return ["Waiting for you:", *waiting[:_MOST_TASKS], *_more(len(waiting))] if waiting else []


def _more(tasks: int) -> list[str]:
    return [f"  and {count(tasks - _MOST_TASKS, 'more task')}"] if tasks > _MOST_TASKS else []
