"""The slash commands that schedule. Each turns its line into a verb and its arguments."""

from mimo_tui.agent.sentinels import default_sentinel
from mimo_tui.commands.call import Args, Caller
from mimo_tui.commands.lines import joined, split_words, take_options
from mimo_tui.commands.making import when_and_text
from mimo_tui.commands.options import TASK_KEYS
from mimo_tui.commands.verbs import read_line
from mimo_tui.errors import BadInput
from mimo_tui.scheduler.when.durations import format_duration
from mimo_tui.scheduler.when.grammar import split_interval

Call = tuple[str, Args]


def loop(caller: Caller, line: str) -> Call:
    args, words = take_options(split_words(line), TASK_KEYS, prose=True)
    period, text = split_interval("".join(word.typed for word in words))
    if not period and not text:
        return "loop", {
            "now": True,
            **args,
            "delay_seconds": "60",
            "prompt": default_sentinel(caller.folder, paced=True),
        }
    prompt = joined(split_words(text)) or default_sentinel(caller.folder, paced=False)
    return "schedule", {
        "now": True,
        **args,
        "when": f"every {format_duration(period) if period else '10m'}",
        "prompt": prompt,
    }


def watch(caller: Caller, line: str) -> Call:
    period, text = split_interval(line)
    words = split_words(text)
    if not words:
        raise BadInput('Say what to watch, as in: /watch 1m "gh pr checks 412" fix CI if it fails')
    is_bare = not words[0].quoted and not words[0].text.startswith("--")
    args, rest = ({}, words) if is_bare else take_options(words, TASK_KEYS, prose=True)
    # With no quotes to end the command, all of the line is the command.
    command, prompt = (rest[0].text, joined(rest[1:])) if rest and rest[0].quoted else (joined(rest), "")
    when = f"every {format_duration(period) if period else '30s'}"
    return "schedule", {"on_change": command, **args, "when": when, "prompt": prompt}


def later(caller: Caller, line: str) -> Call:
    if not line:
        raise BadInput("Say when and what, as in: /later tonight 11pm run the slow tests")
    args, words = take_options(split_words(line), TASK_KEYS, prose=True)
    return "schedule", when_and_text(caller, words, args)


def remind(caller: Caller, line: str) -> Call:
    if not line:
        raise BadInput("Say when and what, as in: /remind in 20m stretch")
    return "schedule", {**later(caller, line)[1], "remind": True}


def loops(caller: Caller, line: str) -> Call:
    words = split_words(line)
    if not words or words[0].text.startswith("--"):
        words = split_words(f"list {line}")
    elif len(words) == 1 and words[0].text.lower() in ("pause", "resume"):
        words = split_words(f"{line} --all")
    return read_line(caller, words)


def cron(caller: Caller, line: str) -> Call:
    return read_line(caller, split_words(line))
