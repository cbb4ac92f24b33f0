"""`import` and `export`: MiMo Code's task file, and our own."""

import json
import os
import re
from dataclasses import replace
from datetime import datetime
from pathlib import Path
from typing import Any

from mimo_tui.base.clock import from_ms, to_ms
from mimo_tui.base.errors import BadInput, Problem
from mimo_tui.base.text import count, one_line, read_text
from mimo_tui.commands.caller import Answer, Args, Caller
from mimo_tui.commands.describe import named, task_page, why_it_waits
from mimo_tui.commands.drafting import default_name, within_floor
from mimo_tui.commands.export_format import EARLIEST_MS, LATEST_MS, from_entry, to_entry
from mimo_tui.runs.actions.difference import DIFFERENCE
from mimo_tui.runs.actions.prompt import PROMPT
from mimo_tui.scheduler import policy
from mimo_tui.scheduler.option import check_characters, checked_text, read_rules
from mimo_tui.scheduler.records import UNREVIEWED, Cause, Reason
from mimo_tui.scheduler.task import Task
from mimo_tui.scheduler.timetable import MOST_TASKS
from mimo_tui.scheduler.when.schedule import Schedule
from mimo_tui.scheduler.when.zones import zone

MIMO_CODE_FILE = Path(".mimocode/scheduled_tasks.json")
_FORMAT, _VERSION = "mimo-tui", 1
_LARGEST = 50_000_000
_MOST_VALUES = 2_000_000
_NAMED_IN_ANSWER = 100
_NAMED_IN_OFFER = 10


def dump(caller: Caller, args: Args) -> Answer:
    tasks = [_with_waiting_time(caller, task) for task in caller.tasks.listed() if task.is_live]
    data = {"format": _FORMAT, "version": _VERSION, "tasks": [to_entry(task) for task in tasks]}
    text = json.dumps(data, ensure_ascii=False, indent=2)
    if "file" not in args:
        return Answer(text, data)
    path = caller.folder / os.path.expanduser(args["file"])
    try:
        if path.is_file() and path.stat().st_size and not _is_export(path):
            raise BadInput(f"{path} exists and is not an export, so it was left alone. Choose another name.")
        path.touch(0o600)
        path.write_text(text + "\n", encoding="utf-8")
    except OSError as error:
        raise Problem(f"Cannot write {path}: {error.strerror}.") from None
    return Answer(f"Wrote {count(len(tasks), 'task')} to {path}.", {"file": str(path), "tasks": len(tasks)})


def _with_waiting_time(caller: Caller, task: Task) -> Task:
    """Runs do not travel, so a last run that is still to be done goes back to being a due time."""
    for run in () if task.has_times_left else caller.runs.history(task.id, 1):
        if run.status in ("queued", "needs_approval", "skipped"):
            return policy.armed(task, run.due_at, run.due_at, exact=True)
    return task


def load(caller: Caller, args: Args) -> Answer:
    path = caller.folder / os.path.expanduser(args.get("file", MIMO_CODE_FILE))
    tasks, rejected = _read_tasks(caller, path, _read_file(path))
    if rejected and not tasks:
        raise BadInput(f"Nothing in {path} can be imported: {one_line('; '.join(rejected), 600)}")
    with caller.db.write(sync=True):
        new = _not_here(caller, tasks)
        caller.timetable.add(*new)
    known = len(tasks) - len(new)
    lines = [f"Imported {count(len(new), 'task')} from {path}." + (f" Already here: {known:,}." if known else "")]
    lines += [
        task_page(caller, task) if task.state == "paused" else f"  {named(task)}" for task in new[:_NAMED_IN_ANSWER]
    ]
    lines += [f"Left out {fault}" for fault in rejected] + (why_it_waits(caller) if new else [])
    return Answer("\n".join(lines), {"imported": [task.id for task in new], "existing": known, "rejected": rejected})


def offer(caller: Caller) -> str:
    """What to tell a user who opens a project with MiMo Code tasks that are not here yet. Never raises."""
    from mimo_tui.agent.prompts.project import folders_from_root

    paths = (folder / MIMO_CODE_FILE for folder in reversed(folders_from_root(caller.folder)))
    path = next(filter(os.path.isfile, paths), None)
    if path is None or not caller.config.settings.cron_enabled:
        return ""
    try:
        data = _read_file(path)
        # An export can name a folder, a model and a budget, none of which the offer would show.
        new = [] if data.get("format") == _FORMAT else _not_here(caller, _read_tasks(caller, path, data)[0])
    except Problem as error:
        return f"MiMo Code's tasks cannot be imported. {error}"
    lines = [
        f"MiMo Code has {count(len(new), 'task')} here. None runs until you type "
        f"/cron import {os.path.relpath(path, caller.folder)}",
        *(f"  {task.schedule.words}: {one_line(task.text, 80)}" for task in new[:_NAMED_IN_OFFER]),
    ]
    return "\n".join(lines) if new else ""


def _not_here(caller: Caller, tasks: list[Task]) -> list[Task]:
    here = {task.id for task in caller.tasks.several([task.id for task in tasks])}
    return [task for task in tasks if task.id not in here]


def _read_tasks(caller: Caller, path: Path, data: dict[str, Any]) -> tuple[list[Task], list[str]]:
    """The usable entries, and what is wrong with each of the others."""
    is_ours = data.get("format") == _FORMAT
    if is_ours and data.get("version") not in (_VERSION, str(_VERSION)):
        raise BadInput(f"{path} is an export of another version ({one_line(str(data.get('version')), 20)}).")
    if len(data["tasks"]) > MOST_TASKS:
        raise BadInput(f"{path} holds more than the limit of {MOST_TASKS:,} tasks.")
    project = Path(os.path.realpath(path.parent))
    project = project.parent if project.name == MIMO_CODE_FILE.parent.name else caller.folder
    tasks: dict[str, Task] = {}
    rejected = []
    for number, entry in enumerate(data["tasks"], 1):
        try:
            if not isinstance(entry, dict):
                raise BadInput("it is not an object")
            task = _checked(_our_task(entry, caller) if is_ours else _mimo_task(entry, project, caller), caller)
            if tasks.setdefault(task.id, task) is not task:
                raise BadInput("an earlier entry has the same id")
        except BadInput as error:
            label = f" ({one_line(str(entry['id']), 40)})" if isinstance(entry, dict) and "id" in entry else ""
            rejected.append(f"entry {number}{label}: {error}")
    return list(tasks.values()), rejected


def _read_file(path: Path) -> dict[str, Any]:
    text = read_text(path, _LARGEST)
    # Small values take some twenty times their written size once they are parsed.
    if sum(map(text.count, "{[,")) > _MOST_VALUES:
        raise BadInput(f"{path} holds far more than the limit of {MOST_TASKS:,} tasks.")
    try:
        data = json.loads(text)
    except json.JSONDecodeError as error:
        raise BadInput(f"{path}, line {error.lineno}: not valid JSON ({error.msg}).") from None
    except (RecursionError, ValueError):
        raise BadInput(f"{path} is nested too deeply, or holds an absurd number.") from None
    if not isinstance(data, dict) or not isinstance(data.get("tasks"), list):
        raise BadInput(f'{path} is not a task file. One reads {{"tasks": [...]}}.')
    return data


def _is_export(path: Path) -> bool:
    try:
        return _read_file(path).get("format") == _FORMAT
    except BadInput:
        return False


def _our_task(entry: dict[str, Any], caller: Caller) -> Task:
    task = from_entry(entry)
    if not task.has_times_left or not task.is_live:
        raise BadInput("it has ended, or has no slot (its next due time)")
    if task.action is DIFFERENCE and not task.on_change:
        raise BadInput("it is a watch with no on_change")
    try:
        zone(task.zone)
    except ValueError as error:
        raise BadInput(str(error)) from None
    allow, schedule = read_rules(list(task.allow)), _reworded(task.schedule, task.created_at)
    name = one_line(task.name, 80) or default_name(task)
    task = replace(task, name=name, allow=allow, schedule=schedule)
    task = task.with_progress(next_run=task.progress.next_run or task.progress.slot)
    if not (os.path.isabs(task.folder) and os.path.isdir(task.folder)):
        reason = f"its folder {one_line(task.folder)} is not here, so it has this one"
        task = replace(task, folder=str(caller.folder)).in_state("paused", Reason(Cause.ERROR, reason))
    return task.in_state("paused", UNREVIEWED) if task.powers else task


def _reworded(schedule: Schedule, created: datetime) -> Schedule:
    """With the words of what it does, whatever the file calls it."""
    from mimo_tui.scheduler.when.grammar import parse_when

    if schedule.anchor and schedule.period:
        return Schedule.every(schedule.period, schedule.anchor, schedule.zone)
    if schedule.anchor:
        return Schedule.once(schedule.anchor, schedule.zone)
    found = parse_when(schedule.text, created, schedule.zone or "UTC", schedule.zone)
    if found.kind != "cron":
        raise BadInput("its schedule's text is not of its kind")
    return found


def _mimo_task(entry: dict[str, Any], project: Path, caller: Caller) -> Task:
    from mimo_tui.agent.tools.arguments import flag
    from mimo_tui.scheduler.when.grammar import parse_when

    if missing := [key for key in ("id", "cron", "prompt", "createdAt") if entry.get(key) is None]:
        raise BadInput(f"{missing[0]} is missing")
    created = _instant(entry, "createdAt")
    start = _instant(entry, "lastFiredAt") if entry.get("lastFiredAt") else created
    if not isinstance(entry["cron"], str) or not isinstance(entry["prompt"], str):
        raise BadInput("cron and prompt must be text")
    schedule = parse_when(entry["cron"], start, "UTC")
    slot, recurs = schedule.after(start), flag(entry, "recurring")
    if slot is None or schedule.kind != "cron":
        raise BadInput(f"'{one_line(entry['cron'], 40)}' is not a cron expression with a time left")
    fuse = policy.FUSE if recurs and not flag(entry, "permanent") else None
    model = caller.model()
    task = Task(
        *(str(entry["id"]).strip(), "", PROMPT, entry["prompt"].strip()),
        *(schedule if recurs else Schedule.once(slot), str(project), created),
        model=model.ref if model else None,
        lifetime=fuse,
        expires_at=created + fuse if fuse else None,
    )
    return policy.armed(replace(task, name=default_name(task)), slot, start)


def _instant(entry: dict[str, Any], key: str) -> datetime:
    written = str(entry[key]).strip()
    if not re.fullmatch(r"\d{1,15}(\.\d*)?", written) or not EARLIEST_MS <= float(written) < LATEST_MS:
        raise BadInput(f"{key} must be milliseconds since 1970, not {one_line(written, 40)}")
    return from_ms(int(float(written)))


def _checked(task: Task, caller: Caller) -> Task:
    if not re.fullmatch(r"[\w.-]{1,64}", task.id):
        raise BadInput("its id must be 1 to 64 letters, digits, dots or dashes")
    if not checked_text(task.text) and task.action is not DIFFERENCE:
        raise BadInput("its prompt is empty")
    check_characters(
        "".join([*map(str, (vars(task) | vars(task.progress)).values()), *task.progress.denied, *task.allow])
    )
    if (other := caller.tasks.get(task.id)) and to_ms(other.created_at) != to_ms(task.created_at):
        raise BadInput("another task has this id")
    return within_floor(task)[0]
