"""What a line typed at the prompt does: the table of slash commands, `!command`, or a message."""

import json
from collections.abc import Callable
from typing import Literal, NamedTuple

from mimo_tui.base.errors import BadInput, suggest
from mimo_tui.base.text import is_command, one_line
from mimo_tui.base.words import joined, split_words
from mimo_tui.commands.caller import Args, Caller
from mimo_tui.commands.verbs import asks_for_help, help_text, perform
from mimo_tui.session.session import Window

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
    run: Callable[[Window, str], Show | str | None]
    """Gives a request to the screen, or a line to tell the user, or nothing."""
    schedules: bool = False


def caller_of(window: Window) -> Caller:
    in_window = window.has_screen and window.conversation is not None
    return Caller(window.core, window.folder, window.model_if_any, window.conversation_id, in_window)


def _verb(read: str) -> Callable[[Window, str], str]:
    """The command that the function of this name in `scheduling` reads."""

    def run(window: Window, line: str) -> str:
        from mimo_tui.commands import shortcuts

        caller = caller_of(window)
        call: tuple[str, Args] = getattr(shortcuts, read)(caller, line)
        answer = perform(caller, *call)
        return json.dumps(answer.data, ensure_ascii=False, indent=2) if call[1].get("json") else answer.text

    return run


def _with_help(read: str) -> Callable[[Window, str], str]:
    """A command whose line starts with a verb."""

    def run(window: Window, line: str) -> str:
        verb = asks_for_help(split_words(line)) if line or read == "cron" else None
        return help_text(verb) if verb is not None else _verb(read)(window, line)

    return run


def _new(window: Window, line: str) -> None:
    window.open()


def _resume(window: Window, line: str) -> Show | None:
    if not line:
        return Show("resume")
    window.open(window.core.archive.find(line).id)
    return None


def _model(window: Window, line: str) -> Show | str:
    if not line:
        return Show("model")
    model = window.choose_model(line)
    return f"The model is {model.ref}. {model.provider.caution}".strip()


def _export(window: Window, line: str) -> str:
    from mimo_tui.session.library import export

    return f"Exported to {export(window, joined(split_words(line)))}"


def _show(what: Screen) -> Callable[[Window, str], Show]:
    return lambda window, line: Show(what, line)


_COMMANDS = (
    Slash("loop", "[interval] [PROMPT | !command]", "run something now and then again and again", _verb("loop"), True),
    Slash("remind", "WHEN TEXT", "show a reminder; no model is called", _verb("remind"), True),
    Slash("watch", '[interval] "CMD" [PROMPT]', "wake only when a command's output changes", _verb("watch"), True),
    Slash("later", "WHEN PROMPT", "send a prompt at another time", _verb("later"), True),
    Slash("loops", "[cancel|pause|resume] [ID…|all]", "list or stop tasks", _with_help("loops"), True),
    Slash("cron", "VERB …", "every task verb", _with_help("cron"), True),
    Slash("digest", "", "what ran, failed and waits", lambda window, _: window.inbox.digest(), True),
    Slash("agenda", "", "the past and next 24 hours", _show("agenda"), True),
    Slash("new", "", "start a conversation", _new),
    Slash("resume", "[ID]", "go back to a conversation", _resume),
    Slash("model", "[NAME]", "connect a provider, or change the model", _model),
    Slash("theme", "[NAME]", "change the colours", _show("theme")),
    Slash("compact", "", "summarise the context", lambda window, _: window.send("compact", "/compact", "")),
    Slash("find", "[TEXT]", "search this conversation", _show("find")),
    Slash("copy", "", "copy the last reply", _show("copy")),
    Slash("export", "[FILE]", "save this conversation as Markdown", _export),
    Slash("help", "", "keys and commands", _show("help")),
    Slash("quit", "", "leave", _show("quit")),
)
_ALIASES = {"exit": "quit", "clear": "new", "tasks": "loops"}


def commands(window: Window) -> dict[str, Slash]:
    return {slash.name: slash for slash in _COMMANDS if window.core.settings.cron_enabled or not slash.schedules}


def submit(window: Window, line: str, piped: str = "") -> Show | str | None:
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
        return _run_command(window, line, piped)
    if line.startswith("!") and line[1:].strip():
        window.send("command", line, line[1:].strip())
    elif line:
        window.send("message", line + piped, attach_files(line, window.folder) + piped)
    return None


def _run_command(window: Window, line: str, piped: str) -> Show | str | None:
    from mimo_tui.agent.prompts.files import expand_command, find_prompt_files
    from mimo_tui.agent.prompts.mentions import attach_files

    name, rest = [*line[1:].split(maxsplit=1), "", ""][:2]
    name, known, config = name.lower(), commands(window), window.core.paths.config
    if name in known and name != "cron" and rest.lower() in ("--help", "-h"):
        return f"/{name} {known[name].hint}".strip() + f": {known[name].summary}"
    if name in known:
        return known[name].run(window, rest)
    custom = find_prompt_files(window.folder, config)
    if name in custom:
        files = attach_files(rest, window.folder).removeprefix(rest)
        window.send("message", line + piped, expand_command(line, window.folder, config) + files + piped)
        return None
    if slash := known.get(_ALIASES.get(name, "")):
        return slash.run(window, rest)
    if any(slash.name == name for slash in _COMMANDS):
        raise BadInput(window.core.why_not_firing)
    hint = suggest(f"/{name}", [f"/{other}" for other in (*known, *custom)]) or " Type / to see them all."
    raise BadInput(f"Unknown command /{one_line(name, 40)}.{hint}")
