"""What the screen says and does when it opens."""

from typing import TYPE_CHECKING

from mimo_tui.base.errors import Problem
from mimo_tui.commands.slash import Commands, Show
from mimo_tui.session.session import Session
from mimo_tui.tui import themes

if TYPE_CHECKING:
    from mimo_tui.tui.app import MimoApp


def prepare(app: "MimoApp") -> list[str]:
    """Put on the user's theme and keys. Gives a line for each thing that was skipped."""
    settings = app.session.config.settings
    problems = [*settings.warnings, *themes.install(app)]
    if settings.keys:
        from mimo_tui.tui import keymap

        app.keymap, skipped = keymap.checked(settings.keys, keymap.bindings_of(type(app)))
        problems += skipped
    return problems


def greet(app: "MimoApp", problems: list[str], *, pick: bool) -> None:
    """Say what is amiss and what happened meanwhile, and open the dialog that is called for."""
    session, needs_model = app.session, False
    try:
        model = session.config.catalog.default()
        needs_model = model is None
        if model and model.provider.caution:
            session.tell(model.provider.caution)
    except Problem as problem:
        problems = [*problems, str(problem)]
    for line in problems:
        session.tell(line, "error")
    if pick or needs_model:
        app.typing.show(Show("resume" if pick else "model"))


def catch_up(session: Session, commands: Commands) -> None:
    """What can wait until after the first paint. Runs on a thread of its own."""
    from mimo_tui.widgets import markdown

    session.measure_context()
    markdown.warm_up()
    _offer_import(session, commands)


def _offer_import(session: Session, commands: Commands) -> None:
    if session.config.settings.cron_enabled:
        from mimo_tui.commands.transfer import offer

        try:
            if text := offer(commands.caller()):
                session.tell(text)
        except Problem as problem:
            session.tell(str(problem), "error")
