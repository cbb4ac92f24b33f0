"""`import` and `export`: MiMo Code's task file, and our own."""

import json
import os
import re
from dataclasses import replace
from datetime import datetime
from pathlib import Path
from typing import Any

from mimo_tui.agent.permissions import check_rule
from mimo_tui.clock import from_ms
from mimo_tui.commands.call import Answer, Args, Caller
from mimo_tui.commands.describe import named, task_page
from mimo_tui.commands.drafting import checked_text, default_name, within_floor
from mimo_tui.errors import BadInput, Problem
from mimo_tui.scheduler import policy
from mimo_tui.scheduler.records import UNREVIEWED, Task
from mimo_tui.scheduler.when.grammar import parse_when
from mimo_tui.scheduler.when.schedule import Schedule
from mimo_tui.text import count, one_line, read_text

MIMO_CODE_FILE = Path(".mimocode/scheduled_tasks.json")
_FORMAT, _VERSION = "mimo-tui", 1
_LARGEST = 50_000_000
_EARLIEST_MS, _LATEST_MS = 10**11, 10**13
_NOT_CARRIED = (
    *("origin", "conversation", "by_model", "durable", "question", "last_started", "unread", "quiet_run"),
    *("quiet_runs", "failures", "faults", "misses", "polls"),
)


def export_tasks(caller: Caller, args: Args) -> Answer:
    tasks = [task for task in caller.core.tasks.listed() if task.is_live]
    data = {"format": _FORMAT, "version": _VERSION, "tasks": [_portable(task.to_json()) for task in tasks]}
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


def import_tasks(caller: Caller, args: Args) -> Answer:
    core, path = caller.core, caller.folder / os.path.expanduser(args.get("file", MIMO_CODE_FILE))
    tasks, rejected = read_tasks(caller, path)
    with core.db.write(sync=True):
        new = {task.id: task for task in tasks if core.tasks.get(task.id) is None}
        core.timetable.add(*new.values())
    known = len(tasks) - len(new)
    lines = [f"Imported {count(len(new), 'task')} from {path}." + (f" {known:,} were here already." if known else "")]
    lines += [task_page(core, task) if task.has_grants else f"  {named(task)}" for task in new.values()]
    lines += [f"Left out {fault}" for fault in rejected]
    return Answer("\n".join(lines), {"imported": list(new), "existing": known, "rejected": rejected})


def offer(caller: Caller) -> str:
    """What to tell a user who opens a project with MiMo Code tasks that are not here yet."""
    from mimo_tui.agent.project import folders_from_root

    for folder in reversed(folders_from_root(caller.folder)):
        if (path := folder / MIMO_CODE_FILE).is_file():
            new = [task for task in read_tasks(caller, path)[0] if caller.core.tasks.get(task.id) is None]
            command = f"/cron import {os.path.relpath(path, caller.folder)}"
            listing = "".join(f"\n  {task.schedule.words}: {one_line(task.text, 80)}" for task in new[:10])
            return f"MiMo Code has {count(len(new), 'task')} here. None runs until you type {command}{listing}" * bool(
                new
            )
    return ""


def read_tasks(caller: Caller, path: Path) -> tuple[list[Task], list[str]]:
    """The usable entries, and what is wrong with each of the others."""
    data = _load(path)
    is_ours = data.get("format") == _FORMAT
    if is_ours and data.get("version") != _VERSION:
        raise BadInput(f"{path} is an export of another version ({one_line(str(data.get('version')), 20)}).")
    project = path.resolve().parent
    project = project.parent if project.name == MIMO_CODE_FILE.parent.name else caller.folder
    tasks: dict[str, Task] = {}
    rejected = []
    for number, entry in enumerate(data["tasks"], 1):
        try:
            if not isinstance(entry, dict):
                raise BadInput("it is not an object")
            task = _checked(_our_task(entry, caller) if is_ours else _mimo_task(entry, project, caller))
            if tasks.setdefault(task.id, task) is not task:
                raise BadInput("an earlier entry has the same id")
        except (BadInput, ValueError, KeyError, TypeError, OverflowError, AttributeError) as error:
            label = f" ({one_line(str(entry['id']), 40)})" if isinstance(entry, dict) and "id" in entry else ""
            rejected.append(f"entry {number}{label}: {f'{error} is missing' if type(error) is KeyError else error}")
    return list(tasks.values()), rejected


def _load(path: Path) -> dict[str, Any]:
    try:
        data = json.loads(read_text(path, _LARGEST))
    except json.JSONDecodeError as error:
        raise BadInput(f"{path}, line {error.lineno}: not valid JSON ({error.msg}).") from None
    except (RecursionError, ValueError):
        raise BadInput(f"{path} is nested too deeply, or holds an absurd number.") from None
    if not isinstance(data, dict) or not isinstance(data.get("tasks"), list):
        raise BadInput(f'{path} is not a task file. One reads {{"tasks": [...]}}.')
    return data


def _is_export(path: Path) -> bool:
    try:
        return _load(path).get("format") == _FORMAT
    except BadInput:
        return False


def _portable(record: dict[str, Any]) -> dict[str, Any]:
    """Conversations do not travel, so a task that fired into one gets one of its own."""
    record = {name: value for name, value in record.items() if name not in _NOT_CARRIED}
    return {**record, "into": "own"} if record.get("into") == "named" else record


def _our_task(entry: dict[str, Any], caller: Caller) -> Task:
    task = Task.from_json(_portable(entry))
    task = replace(task, allow=tuple(map(check_rule, task.allow)), next_run=task.slot, ended_at=None)
    if task.slot is None or not task.is_live:
        raise BadInput("it has no time left")
    if not os.path.isdir(task.folder):
        task = replace(task, folder=str(caller.folder), state="paused", reason=f"its folder {task.folder} is not here")
    return replace(task, state="paused", reason=UNREVIEWED) if task.has_grants else task


def _mimo_task(entry: dict[str, Any], project: Path, caller: Caller) -> Task:
    created = _instant(entry, "createdAt")
    start = _instant(entry, "lastFiredAt") if entry.get("lastFiredAt") else created
    if not isinstance(entry["cron"], str) or not isinstance(entry["prompt"], str):
        raise BadInput("cron and prompt must be text")
    schedule = parse_when(entry["cron"], start, "UTC")
    slot, recurs = schedule.after(start), _flag(entry, "recurring")
    if slot is None or schedule.kind != "cron":
        raise BadInput(f"'{one_line(entry['cron'], 40)}' is not a cron expression with a time left")
    fuse = policy.FUSE if recurs and not _flag(entry, "permanent") else None
    model = caller.model()
    task = Task(
        *(str(entry["id"]).strip(), "", "prompt", entry["prompt"].strip()),
        *(schedule if recurs else Schedule.once(slot), str(project), created),
        model=model.ref if model else None,
        lifetime=fuse,
        expires_at=created + fuse if fuse else None,
    )
    return policy.armed(replace(task, name=default_name(task)), slot, start)


def _instant(entry: dict[str, Any], key: str) -> datetime:
    written = str(entry[key]).strip()
    if not re.fullmatch(r"\d{1,15}(\.\d*)?", written) or not _EARLIEST_MS <= float(written) < _LATEST_MS:
        raise BadInput(f"{key} must be milliseconds since 1970, not {one_line(written, 40)}")
    return from_ms(int(float(written)))


def _flag(entry: dict[str, Any], key: str) -> bool:
    from mimo_tui.agent.tools.arguments import flag

    return flag(entry, key, False)


def _checked(task: Task) -> Task:
    if not re.fullmatch(r"[\w.-]{1,64}", task.id):
        raise BadInput("its id must be 1 to 64 letters, digits, dots or dashes")
    if not checked_text(task.text) and task.action != "difference":
        raise BadInput("its prompt is empty")
    json.dumps(task.to_json(), ensure_ascii=False).encode()
    return within_floor(task)[0]
