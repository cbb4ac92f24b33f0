"""The help page and the palette, both made from the bindings and the table of commands."""

from typing import TYPE_CHECKING

from mimo_tui.widgets.keys import first_keys, key_name

if TYPE_CHECKING:
    from mimo_tui.tui.app import MimoApp

HEADINGS = {
    "app": "Anywhere",
    "tasks": "Tasks",
    "question": "Questions",
    "prompt": "Prompt",
    "find": "Search",
    "list": "Lists",
    "picker": "Pickers",
    "conversations": "Conversation picker",
    "form": "Task form",
    "details": "Task details",
    "agenda": "Agenda",
    "dialog": "Dialogs",
}
_ALSO_TYPED = [("!COMMAND", "run a shell command"), ("@FILE", "attach a file to the message")]
_NOT_IN_PALETTE = ("palette", "cancel", "page", "scroll", "help", "find", "quit")
_TASK_ACTIONS = {"new": "Make a task", "undo": "Undo the last cancel of a task"}


def show_help(app: "MimoApp") -> None:
    from mimo_tui.tui.keymap import bindings_of
    from mimo_tui.widgets.help import HelpScreen

    sections: dict[str, list[tuple[str, str]]] = {"Anywhere": [], "Commands": []}
    sections |= {heading: [] for heading in HEADINGS.values()}
    for name, binding in bindings_of(type(app)).items():
        keys = app.keymap.get(name, binding.key).split(",")
        names = ", ".join(key_name(binding.with_key(key)) for key in keys)
        sections[HEADINGS[name.partition(".")[0]]].append((names, binding.description))
    table = app.commands.table().values()
    sections["Commands"] = [(f"/{slash.name} {slash.hint}".strip(), slash.summary) for slash in table] + _ALSO_TYPED
    app.open_dialog(HelpScreen(sections))


def show_palette(app: "MimoApp") -> None:
    from mimo_tui.commands.completion import complete
    from mimo_tui.widgets.picker import Option, Picker

    options = [Option(each.label, each.label, each.description) for each in complete(app.commands, "/")]
    if app.session.config.settings.cron_enabled:
        options += [Option(f"tasks:{action}", words) for action, words in _TASK_ACTIONS.items()]
    options += [
        Option(binding.action, binding.description, tag=key_name(binding))
        for binding in first_keys(app).values()
        if not binding.action.startswith(_NOT_IN_PALETTE)
    ]
    app.open_dialog(Picker("Commands and actions", options), lambda value: _perform(app, value))


def _perform(app: "MimoApp", value: str) -> None:
    """A command that can do without arguments is run; another is put before the draft, to be finished."""
    slash = app.commands.table().get(value.removeprefix("/"))
    if value.startswith("tasks:"):
        app.tasks.request(value.removeprefix("tasks:"))
    elif not value.startswith("/"):
        app.call_next(app.run_guarded, value)
    elif slash and not (slash.schedules and slash.hint):
        app.typing.submit(value)
    else:
        app.go_to_prompt()
        app.prompt.text = f"{value} {app.prompt.text}"
        app.prompt.insert("")  # opens the menu, with the command's usage
