"""What the prompt's menu offers: commands, verbs, options, task ids and files."""

import re

from mimo_tui.agent.prompts.files import find_prompt_files
from mimo_tui.agent.prompts.mentions import complete_path
from mimo_tui.base.errors import Problem
from mimo_tui.commands.options import OPTIONS, TASK_KEYS
from mimo_tui.commands.slash import Commands, commands
from mimo_tui.commands.verbs import VERBS, Verb, find_verb
from mimo_tui.session.session import Session
from mimo_tui.views.session import Completion

_MOST = 30


def complete(given: Commands, draft: str) -> list[Completion]:
    """`draft` is what stands before the cursor."""
    session = given.session
    word = re.split(r"\s", draft[-1000:])[-1]
    head = draft[: len(draft) - len(word)]
    try:
        if word.startswith("@"):
            return _files(session, head, word[1:])
        if not draft.startswith("/"):
            return []
        return _arguments(session, head, word) if head else _commands(session, word[1:].lower())
    except Problem:
        return []


def _files(session: Session, head: str, start: str) -> list[Completion]:
    def mention(path: str) -> str:
        return f'@"{path}" ' if " " in path else f"@{path}" + " " * (not path.endswith("/"))

    return [Completion(head + mention(path), path) for path in complete_path(start.lstrip('"'), session.folder)]


def _commands(session: Session, start: str) -> list[Completion]:
    custom = find_prompt_files(session.folder, session.config.paths.config)
    known = {name: (slash.hint, slash.summary) for name, slash in commands(session).items()}
    known |= {name: (file.hint, file.description) for name, file in custom.items() if name not in known}
    return [Completion(f"/{name} ", f"/{name}", *words) for name, words in known.items() if name.startswith(start)]


def _arguments(session: Session, head: str, word: str) -> list[Completion]:
    name, *before = head[1:].lower().split() or [""]
    slash = commands(session).get(name)
    if slash is None:
        return []
    takes_verb, found = name in ("cron", "loops"), []
    verb = find_verb(before[0]) if takes_verb and before else None
    if word.startswith("--") and slash.schedules:
        options = [OPTIONS[key] for key in (verb.options if verb else TASK_KEYS)]
        found = [(option.flag, option.value, option.help) for option in options]
    elif takes_verb and not before:
        found = [(each.name, each.usage, each.summary) for each in VERBS.values()]
    elif before[-1:] == ["--after"] or (verb and _wants_id(verb, len(before))):
        ids = session.config.tasks.shown_ids(session.now(), [session.conversation_id], word)[:_MOST]
        return [Completion(f"{head}{task.id} ", task.id, "", task.name) for task in session.config.tasks.several(ids)]
    elif name == "model" and not before:
        found = [(model.ref, "", "") for model in session.config.catalog.known()]
    offers = [Completion(f"{head}{row[0]} ", *row) for row in found if row[0].startswith(word.lower())]
    usage = (f"/{name} {verb.name}", verb.usage, verb.summary) if verb else (f"/{name}", slash.hint, slash.summary)
    return offers or [Completion("", *usage)]


def _wants_id(verb: Verb, position: int) -> bool:
    return verb.positions[:1] == ("ids",) or (verb.positions[:1] == ("id",) and position == 1)
