"""What the screen says and does when it opens."""

from typing import TYPE_CHECKING

from mimo_tui.commands.slash import Show, caller_of
from mimo_tui.errors import Problem
from mimo_tui.host.window import Window
from mimo_tui.screen import themes

if TYPE_CHECKING:
    from mimo_tui.app import MimoApp

_REMIND = ("/remind in 10m stretch", "A reminder. It calls no model.")
_WITH_A_MODEL = (
    ("check the deploy every five minutes", "Say what to do and when; the sidebar counts down."),
    ('/watch "git fetch -q; git log -1 @{u}" sum it up', "Costs nothing until the command's output changes."),
    _REMIND,
)
_WITH_NO_MODEL = (
    ("/model", "Connect a model. Or set MIMO_API_KEY and start again."),
    _REMIND,
    ("/loop 1m !date", "Run a command now, and then every minute."),
)
_WITH_NO_SCHEDULER = (
    ("explain @README.md", "@ attaches a file."),
    ("!git status", "! runs a command, and the model sees its output."),
    ("/model", "Connect a provider, or change the model."),
)


def prepare(app: "MimoApp") -> list[str]:
    """Put on the user's theme and keys. Gives a line for each thing that was skipped."""
    settings = app.window.core.settings
    problems = [*settings.warnings, *themes.install(app)]
    if settings.keys:
        from mimo_tui.screen import keymap

        app.keymap, skipped = keymap.checked(settings.keys, keymap.bindings_of(type(app)))
        problems += skipped
    return problems


def teach(app: "MimoApp", has_model: bool, keys: dict[str, str]) -> None:
    """Fill the empty conversation with three things to try."""
    examples = _WITH_A_MODEL if has_model else _WITH_NO_MODEL
    app.transcript.set_empty(
        examples if app.window.core.settings.cron_enabled else _WITH_NO_SCHEDULER,
        "Three things to try" if has_model else "No model is connected yet. Three things to try:",
        f"/ lists the commands, and {keys['app.help']} the keys.",
    )


def greet(app: "MimoApp", problems: list[str], *, pick: bool) -> None:
    """Say what is amiss and what happened meanwhile, and open the dialog that is called for."""
    window, needs_model = app.window, False
    try:
        model = window.core.catalog.default()
        needs_model = model is None
        if model and model.provider.caution:
            window.tell(model.provider.caution)
    except Problem as problem:
        problems = [*problems, str(problem)]
    for line in problems:
        window.tell(line, "error")
    if pick or needs_model:
        app.typing.show(Show("resume" if pick else "model"))


def catch_up(window: Window) -> None:
    """What can wait until after the first paint. Runs on a thread of its own."""
    from mimo_tui.widgets import markdown

    window.measure_context()
    markdown.warm_up()
    _offer_import(window)


def _offer_import(window: Window) -> None:
    if window.core.settings.cron_enabled:
        from mimo_tui.commands.transfer import offer

        try:
            if text := offer(caller_of(window)):
                window.tell(text)
        except Problem as problem:
            window.tell(str(problem), "error")
