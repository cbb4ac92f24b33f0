"""A task's definition and progress as JSON. A field's type says how it is written, and a default is left out."""

from collections.abc import Callable, Mapping
from dataclasses import fields
from datetime import datetime, timedelta
from typing import Any, get_args

from mimo_tui.base.clock import MILLISECOND, from_ms, to_ms
from mimo_tui.scheduler.records import Cause, Question, Reason
from mimo_tui.scheduler.task import Action, Progress, Task
from mimo_tui.scheduler.when.hours import ActiveHours
from mimo_tui.scheduler.when.schedule import Schedule

Record = dict[str, Any]


def _text(value: object) -> str:
    if not isinstance(value, str):
        raise TypeError(f"{value!r} is not text")
    return value


_CODECS: dict[Any, tuple[Callable[[Any], Any], Callable[[Any], Any]]] = {
    str: (str, _text),
    datetime: (to_ms, from_ms),
    timedelta: (lambda span: span // MILLISECOND, MILLISECOND.__mul__),
    tuple[str, ...]: (list, tuple),
    Cause: (str, Cause),
    Reason: (list, lambda pair: Reason(Cause(pair[0]), pair[1])),
    Question: (Question._asdict, lambda record: Question(**{**record, "rules": tuple(record["rules"])})),
    Schedule: (Schedule.to_json, Schedule.from_json),
    ActiveHours: (str, ActiveHours.parse),
}


def _less_none(kind: Any) -> Any:
    return get_args(kind)[0] if type(None) in get_args(kind) else kind


FIELD_TYPES = {
    each.name: _less_none(each.type) for each in (*fields(Task), *fields(Progress)) if each.name != "progress"
}
_DEFAULTS = {each.name: each.default for each in (*fields(Task), *fields(Progress))}
_WRITERS = {name: _CODECS[kind][0] for name, kind in FIELD_TYPES.items() if kind in _CODECS}
_READERS = {name: _CODECS[kind][1] for name, kind in FIELD_TYPES.items() if kind in _CODECS}


def task_to_json(task: Task) -> tuple[Record, Record]:
    definition = {**vars(task), "action": task.action.name}
    return _written(definition), _written(vars(task.progress))


def task_from_json(definition: Record, progress: Record, actions: Mapping[str, Action]) -> Task:
    """May raise anything if a record is damaged, or holds a field, action or cause that this version does not know."""
    known: Record = {"action": actions[definition["action"]], "progress": Progress(**_read(progress))}
    return Task(**_read(definition) | known)


def _written(values: Record) -> Record:
    kept = ((name, value) for name, value in values.items() if name != "progress" and value != _DEFAULTS[name])
    return {name: _WRITERS[name](value) if name in _WRITERS else value for name, value in kept}


def _read(record: Record) -> Record:
    return {name: _READERS[name](value) if name in _READERS else value for name, value in record.items()}
