"""The model's `cron` tool: a flat schema over the verbs."""

import json
import re
from collections.abc import Mapping
from contextlib import suppress
from typing import Any

from mimo_tui.agent.tools import arguments
from mimo_tui.agent.tools.base import Result, Tool, ToolContext
from mimo_tui.base.errors import BadInput, suggest
from mimo_tui.base.text import clip, one_line
from mimo_tui.base.words import split_words
from mimo_tui.commands.caller import Args, Caller
from mimo_tui.commands.options import OPTIONS, REPEATED
from mimo_tui.commands.verbs import VERBS, asks_for_help, find_verb, help_text, perform, read_line
from mimo_tui.conversations.conversation import Job
from mimo_tui.runs.host import Host

_DESCRIPTION = (
    "Schedule and manage future turns, reminders and watches. Use it only for a future turn; ask if the time or the "
    "job is unclear. To wait for something, prefer a watch (on_change, until) to a polling prompt: polls are free. "
    "`loop` makes or re-arms a self-paced loop: 60-300 s while things change, else 300-1800 s. `runs` reads reports."
)
_SCHEMA = arguments.schema(
    (),
    action="string",
    when="string: in 10m, tomorrow 9am, every 5m, weekdays at 9, or a cron expression",
    timezone="string: IANA name; needed if an expression fixes an hour or a day",
    prompt="string: what to do then; !cmd runs a command with no model",
    id="string",
    delay_seconds="integer: for loop and snooze",
    reason="string",
    name="string",
    remind="boolean: show prompt verbatim, with no model",
    one_shot="boolean",
    durable="boolean: also fire while this chat is closed",
    permanent="boolean: else a recurring prompt ends after 7 days",
    on_change="string: shell command; fire only when its output changes",
    **{"if": "string: shell command; fire only if it succeeds"},
    until="string: shell command; end once it succeeds",
    after="string: task id that must succeed first",
    allow="array: rules such as shell(gh pr *), edit(src/**)",
    max_runs="integer",
    expires="string: such as 30d",
    into="string: new or own conversation",
    busy="string: wait, steer or skip",
    max_late="string",
    active_hours="string: 09:00-18:00",
    budget="integer: tokens a day",
    timeout="string",
    dir="string",
    model="string",
    script="string: instead of all else, a line such as: list --all",
)
_SCHEMA["properties"]["action"]["enum"] = [name for name, verb in VERBS.items() if verb.for_model]
_SCHEMA["properties"]["allow"]["items"] = {"type": "string"}
del _SCHEMA["required"]
_OTHER_NAMES = {
    "cron": "when",
    "schedule": "when",
    "tz": "timezone",
    "task_id": "id",
    "text": "prompt",
    "message": "prompt",
}
_PLAIN = ("action", "script", "id", "delay_seconds", "duration")
_SPANS = ("timeout", "max_late", "delay_seconds", "duration")
_LONGEST_ANSWER = 30_000


def cron_tools(host: Host, job: Job) -> list[Tool]:
    if not host.core.settings.cron_enabled:
        return []

    def run(given: Mapping[str, Any], context: ToolContext) -> Result:
        assert job.conversation
        conversation, running = job.conversation.id, job.fires[-1][0].id if job.fires else None
        in_window = conversation in host.conversations.attended
        caller = Caller(host.core, job.folder, lambda: job.model, conversation, in_window, context.require, running)
        text = _call(caller, _fields(given))
        return Result(clip(text, _LONGEST_ANSWER), one_line(text.partition("\n")[0], 80), unfolded=_is_news(text))

    return [Tool("cron", _DESCRIPTION, _SCHEMA, arguments.shown("action", "when", "cron", "id", "script"), run)]


def _is_news(text: str) -> bool:
    """A confirmation is the user's to read, whatever the model goes on to say."""
    return text.startswith(("Scheduled", "Updated"))


def _call(caller: Caller, fields: Args) -> str:
    if script := fields.get("script"):
        words = split_words(re.sub(r"^(mimo-tui\s+)?/?cron(\s+|$)", "", script))
        if (verb := asks_for_help(words)) is not None:
            return help_text(verb)
        _check_script(words[0].text, fields)
        name, args = read_line(caller, words)
    else:
        name, args = _named_call(fields)
    answer = perform(caller, name, args)
    return json.dumps(answer.data, ensure_ascii=False) if args.get("json") else answer.text


def _check_script(first_word: str, fields: Args) -> None:
    """Models take `script` for a shell script, or expect the other fields to add to it."""
    others = [key for key, value in fields.items() if value and key not in ("script", "action", "reason")]
    if others or fields.get("action", first_word).lower() not in (first_word.lower(), "script"):
        raise BadInput(
            "Give either `script`, a line such as: list --all, or the other fields. A command is prompt: !cmd."
        )


def _named_call(fields: Args) -> tuple[str, Args]:
    if "action" not in fields:
        raise BadInput('Give `action`, as in {"action": "schedule", "when": "in 10m", "prompt": "check the build"}.')
    verb = find_verb(fields["action"], for_model=True)
    keys = {*verb.positions, *verb.options, *(["id"] if "ids" in verb.positions else [])}
    delay, when = fields.get("delay_seconds"), fields.get("when", "").removeprefix("in ")
    stand_ins = {
        "when": delay and f"in {delay}",
        "duration": delay or when,
        "delay_seconds": when,
        # Without this, a running task that deletes another by name would delete itself.
        "id": "name" not in keys and fields.get("name"),
    }
    fields = {key: value for key, value in stand_ins.items() if value} | fields
    if verb.name == "update" and fields.get("remind") is False:
        del fields["remind"]  # Models that fill in every field would turn reminders into prompts.
    return verb.name, {key: value for key, value in fields.items() if key in keys}


def _fields(given: Mapping[str, Any]) -> Args:
    """The arguments in the form that a typed line gives, less the empty ones."""
    fields: Args = {}
    for name, raw in given.items():
        key = name.lower().replace("-", "_")
        key = _OTHER_NAMES.get(key, key)
        if raw in (None, "", [], {}, "null") or (key != name and given.get(key)):
            continue
        if key == "recurring":
            fields.setdefault("one_shot", arguments.flag(given, name) is False)
        elif key not in OPTIONS and key not in _PLAIN:
            raise BadInput(f"Unknown field `{one_line(name, 40)}`.{suggest(key, _SCHEMA['properties'])}")
        elif (value := _value(given, name, key)) not in (None, []):
            fields[key] = value
    return fields


def _value(given: Mapping[str, Any], name: str, key: str) -> object:
    if key in REPEATED:
        return _rules(given[name])
    if key in OPTIONS and not OPTIONS[key].value:
        return arguments.flag(given, name)
    if key == "delay_seconds" and str(given.get("action")).strip().lower() == "loop":
        return arguments.text(given, name)  # There even 0 is a delay, which is clamped.
    text = arguments.text(given, name) if given[name] != 0 else None
    if text is None or (text == "0" and key in (*_SPANS, "max_runs", "budget")):
        return None
    return f"{text}s" if key in _SPANS and re.fullmatch(r"\d+(\.\d+)?", text) else text


def _rules(raw: object) -> list[str]:
    if isinstance(raw, str) and raw.lstrip().startswith("["):
        with suppress(ValueError, RecursionError):
            raw = json.loads(raw)
    return [str(rule) for rule in (raw if isinstance(raw, list) else [raw]) if rule and str(rule).strip()]
