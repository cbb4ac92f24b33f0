"""The commands that decide whether a due task fires: --until, --if and --on-change."""

from pathlib import Path
from typing import NamedTuple

from mimo_tui.base.cancel import Cancel
from mimo_tui.base.errors import Problem
from mimo_tui.base.process import run_command
from mimo_tui.base.text import clip, one_line
from mimo_tui.runs.core import Core
from mimo_tui.runs.finishing import finish_run, put_back
from mimo_tui.scheduler.records import Ending, Run, Task
from mimo_tui.store.database import Database

SECONDS = 60
OUTPUT_LIMIT = 1_000_000
_EXACT_DIFF_LINES = 2000
_NOT_FOUND = (126, 127)


class Reading(NamedTuple):
    command: str
    code: int
    digest: str
    output: str


class Readings:
    """For each task, what its gate last said, and what it said when that was last delivered."""

    def __init__(self, db: Database) -> None:
        self._db = db

    def get(self, task: Task, *, delivered: bool) -> Reading | None:
        sql = f"SELECT {', '.join(Reading._fields)} FROM readings WHERE task_id = ? AND delivered = ? AND command = ?"
        row = self._db.row(sql, task.id, delivered, task.on_change or task.only_if)
        return Reading._make(row) if row else None

    def save(self, task: Task, reading: Reading, *, delivered: bool) -> None:
        if self.get(task, delivered=delivered) != reading:
            self._db.change("INSERT OR REPLACE INTO readings VALUES (?, ?, ?, ?, ?, ?)", task.id, delivered, *reading)

    def mark_delivered(self, task: Task) -> None:
        if task.on_change and (latest := self.get(task, delivered=False)):
            self.save(task, latest, delivered=True)

    def is_unchanged(self, task: Task) -> bool:
        before, latest = self.get(task, delivered=True), self.get(task, delivered=False)
        return before is None or latest is None or (before.code, before.digest) == (latest.code, latest.digest)

    def news(self, task: Task) -> str:
        """What a fire has to show: the difference for a watch, else what its condition printed."""
        latest = self.get(task, delivered=False)
        if latest and task.on_change and (before := self.get(task, delivered=True)):
            return difference(before, latest)
        return latest.output if latest else ""


def difference(before: Reading, after: Reading) -> str:
    from difflib import unified_diff

    old, new = before.output.splitlines(), after.output.splitlines()
    if len(old) + len(new) <= _EXACT_DIFF_LINES:
        lines = list(unified_diff(old, new, lineterm="", n=2))[2:]
    else:  # an exact diff can take quadratic time
        was, now = set(old), set(new)
        lines = [*(f"-{line}" for line in old if line not in now), *(f"+{line}" for line in new if line not in was)]
    if before.code != after.code:
        lines.insert(0, f"exit status {before.code} → {after.code}")
    return "\n".join(lines) or "The output changed only in its order, repeats, line endings or colours."


class _GateFailed(Exception):
    def __init__(self, ending: Ending) -> None:
        self.ending = ending


def poll(core: Core, task: Task, run: Run, cancel: Cancel) -> None:
    """Run a task's gates. The run then ends, or goes back into the queue to be delivered."""
    readings = Readings(core.db)
    try:
        if task.until and (ended := _read(task, task.until, cancel)).code == 0:
            return _end(core, run, ended)
        reading = _read(task, task.only_if, cancel) if task.only_if else None
        if reading and reading.code != 0:
            return found_nothing(core, task, run, "its --if command did not succeed")
        reading = _read(task, task.on_change, cancel) if task.on_change else reading
    except _GateFailed as failure:
        if cancel.is_set and not run.manual:  # a gate only looks
            return put_back(core, run)
        return finish_run(core, run, failure.ending)
    with core.db.write():
        if reading:
            readings.save(task, reading, delivered=False)
        if reading and task.on_change and readings.get(task, delivered=True) is None:
            readings.mark_delivered(task)
            return found_nothing(core, task, run, "the first poll is the baseline")
        if task.on_change and readings.is_unchanged(task):
            return found_nothing(core, task, run, "unchanged")
        if any(other.lane != "poll" for other in core.runs.live(task.id)):
            return found_nothing(core, task, run, "an earlier poll's fire is still to come")
        put_back(core, run, core.tasks[task.id].delivery_lane)


def found_nothing(core: Core, task: Task, run: Run, reason: str) -> None:
    """Someone waits for the outcome of a manual run or a one-shot, so those leave a record."""
    if run.manual or task.schedule.kind == "once":
        finish_run(core, run, Ending("skipped", reason))
    else:
        core.timetable.count_poll(run)


def _end(core: Core, run: Run, reading: Reading) -> None:
    reason = f"`{one_line(reading.command, 80)}` succeeded"
    with core.db.write():
        if (task := core.tasks[run.task_id]).is_live:
            core.timetable.stop(task, reason)
        finish_run(core, run, Ending("ok", reason, clip(reading.output, 4000)))


def _read(task: Task, command: str, cancel: Cancel) -> Reading:
    seconds = task.timeout.total_seconds() if task.timeout else SECONDS
    name = f"`{one_line(command, 80)}`"
    try:
        done = run_command(command, Path(task.folder), timeout=seconds, cancel=cancel, limit=OUTPUT_LIMIT, strict=True)
    except Problem as error:
        raise _GateFailed(Ending("failed", f"{name} could not start: {error}", lasting=True)) from None
    output = clip(done.output, 2000)
    if done.cancelled:
        raise _GateFailed(Ending("interrupted", cancel.reason))
    if done.truncated:
        raise _GateFailed(Ending("failed", f"{name} printed over {OUTPUT_LIMIT:,} bytes", output, lasting=True))
    if done.timed_out:
        raise _GateFailed(Ending("failed", f"{name} {done.summary}", output))
    if done.code in _NOT_FOUND:
        raise _GateFailed(Ending("failed", f"{name} could not start: {one_line(output, 120)}", output, lasting=True))
    return Reading(command, done.code, done.digest, done.output)
