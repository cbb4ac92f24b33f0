"""What a line typed at the prompt does: the table of slash commands, `!command`, or a message."""

import json
from collections.abc import Callable
from typing import Literal, NamedTuple

from mimo_tui.base.errors import BadInput, suggest
from mimo_tui.base.text import is_command, one_line
from mimo_tui.base.words import joined, split_words
from mimo_tui.commands.caller import Args, Caller
from mimo_tui.commands.verbs import asks_for_help, help_text, perform
from mimo_tui.session.session import Session

LONGEST_MESSAGE = 2_000_000
HISTORY = 500

Screen = Literal["resume", "model", "theme", "copy", "find", "agenda", "help", "quit"]


class Show(NamedTuple):
    """What only a screen can do."""

    what: Screen
    argument: str = ""


class Slash(NamedTuple):
    name: str
    hint: str
    summary: str
    run: Callable[[Session, str], Show | str | None]
    """Gives a request to the screen, or a line to tell the user, or nothing."""
    schedules: bool = False


def caller_of(session: Session) -> Caller:
    in_session = session.has_screen and session.conversation is not None
    return Caller(session.core, session.folder, session.model_if_any, session.conversation_id, in_session)


def _verb(read: str) -> Callable[[Session, str], str]:
    """The command that the function of this name in `scheduling` reads."""

    def run(session: Session, line: str) -> str:
        from mimo_tui.commands import shortcuts

        caller = caller_of(session)
        call: tuple[str, Args] = getattr(shortcuts, read)(caller, line)
        answer = perform(caller, *call)
        return json.dumps(answer.data, ensure_ascii=False, indent=2) if call[1].get("json") else answer.text

    return run


def _with_help(read: str) -> Callable[[Session, str], str]:
    """A command whose line starts with a verb."""

    def run(session: Session, line: str) -> str:
        verb = asks_for_help(split_words(line)) if line or read == "cron" else None
        return help_text(verb) if verb is not None else _verb(read)(session, line)

    return run


def _new(session: Session, line: str) -> None:
    session.open()


def _resume(session: Session, line: str) -> Show | None:
    if not line:
        return Show("resume")
    session.open(session.library.find(line).id)
    return None


def _model(session: Session, line: str) -> Show | str:
    if not line:
        return Show("model")
    model = session.choose_model(line)
    return f"The model is {model.ref}. {model.provider.caution}".strip()


def _export(session: Session, line: str) -> str:
    from mimo_tui.session.library import export

    return f"Exported to {export(session, joined(split_words(line)))}"


def _show(what: Screen) -> Callable[[Session, str], Show]:
    return lambda session, line: Show(what, line)


_COMMANDS = (
    Slash("loop", "[interval] [PROMPT | !command]", "run something now and then again and again", _verb("loop"), True),
    Slash("remind", "WHEN TEXT", "show a reminder; no model is called", _verb("remind"), True),
    Slash("watch", '[interval] "CMD" [PROMPT]', "wake only when a command's output changes", _verb("watch"), True),
    Slash("later", "WHEN PROMPT", "send a prompt at another time", _verb("later"), True),
    Slash("loops", "[cancel|pause|resume] [ID…|all]", "list or stop tasks", _with_help("loops"), True),
    Slash("cron", "VERB …", "every task verb", _with_help("cron"), True),
    Slash("digest", "", "what ran, failed and waits", lambda session, _: session.inbox.digest(), True),
    Slash("agenda", "", "the past and next 24 hours", _show("agenda"), True),
    Slash("new", "", "start a conversation", _new),
    Slash("resume", "[ID]", "go back to a conversation", _resume),
    Slash("model", "[NAME]", "connect a provider, or change the model", _model),
    Slash("theme", "[NAME]", "change the colours", _show("theme")),
    Slash("compact", "", "summarise the context", lambda session, _: session.send("compact", "/compact", "")),
    Slash("find", "[TEXT]", "search this conversation", _show("find")),
    Slash("copy", "", "copy the last reply", _show("copy")),
    Slash("export", "[FILE]", "save this conversation as Markdown", _export),
    Slash("help", "", "keys and commands", _show("help")),
    Slash("quit", "", "leave", _show("quit")),
)
_ALIASES = {"exit": "quit", "clear": "new", "tasks": "loops"}


def commands(session: Session) -> dict[str, Slash]:
    return {slash.name: slash for slash in _COMMANDS if session.config.settings.cron_enabled or not slash.schedules}


def submit(session: Session, line: str, piped: str = "") -> Show | str | None:
    """Act on a typed line; `piped` is added to a message. After a `Problem`, nothing has changed."""
    from mimo_tui.agent.prompts.mentions import attach_files
    from mimo_tui.base.text import fenced

    if len(line) > LONGEST_MESSAGE:
        raise BadInput(f"A message is at most {LONGEST_MESSAGE:,} characters. Put it in a file, and name the file.")
    line = line.strip()
    if line.startswith("／"):
        line = "/" + line[1:]
    piped = f"\n\n{fenced(piped)}" if piped.strip() else ""
    if is_command(line):
        return _run_command(session, line, piped)
    if line.startswith("!") and line[1:].strip():
        session.send("command", line, line[1:].strip())
    elif line:
        session.send("message", line + piped, attach_files(line, session.folder) + piped)
    return None


def _run_command(session: Session, line: str, piped: str) -> Show | str | None:
    from mimo_tui.agent.prompts.files import expand_command, find_prompt_files
    from mimo_tui.agent.prompts.mentions import attach_files

    name, rest = [*line[1:].split(maxsplit=1), "", ""][:2]
    name, known, config = name.lower(), commands(session), session.config.paths.config
    if name in known and name != "cron" and rest.lower() in ("--help", "-h"):
        return f"/{name} {known[name].hint}".strip() + f": {known[name].summary}"
    if name in known:
        return known[name].run(session, rest)
    custom = find_prompt_files(session.folder, config)
    if name in custom:
        files = attach_files(rest, session.folder).removeprefix(rest)
        session.send("message", line + piped, expand_command(line, session.folder, config) + files + piped)
        return None
    if slash := known.get(_ALIASES.get(name, "")):
        return slash.run(session, rest)
    if any(slash.name == name for slash in _COMMANDS):
        raise BadInput(session.config.why_not_firing)
    hint = suggest(f"/{name}", [f"/{other}" for other in (*known, *custom)]) or " Type / to see them all."
    raise BadInput(f"Unknown command /{one_line(name, 40)}.{hint}")


class Commands:
    def __init__(self, session: Session) -> None:
        self.session = session

    def caller(self) -> Caller:
        return caller_of(self.session)

    def table(self) -> dict[str, Slash]:
        return commands(self.session)

    def submit(self, line: str, piped: str = "") -> Show | str | None:
        return submit(self.session, line, piped)
