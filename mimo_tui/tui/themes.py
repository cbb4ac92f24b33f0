"""Choosing a theme, and keeping the choice."""

from typing import TYPE_CHECKING

from textual.app import App

from mimo_tui.base.errors import BadInput, suggest
from mimo_tui.base.text import one_line
from mimo_tui.config.settings import save_setting
from mimo_tui.themes.builtin import DARK, LIGHT
from mimo_tui.themes.loader import load_themes

if TYPE_CHECKING:
    from mimo_tui.tui.app import MimoApp

_COLOURLESS = "ansi-dark"


def install(app: "MimoApp") -> list[str]:
    """Register our themes and the user's, and put on the saved one. Gives a line for each that was skipped."""
    config = app.session.config
    own, problems = load_themes(config.paths.config / "themes")
    for theme in (DARK, LIGHT, *own):
        app.register_theme(theme)
    try:
        name = _named(app, config.settings.theme or DARK.name)
    except BadInput as problem:
        name = DARK.name
        problems.append(f"{config.paths.config_file}: {problem}")
    app.theme = _COLOURLESS if app.no_color else name
    return problems


def choose(app: "MimoApp", text: str) -> None:
    """Put on the theme of that name or, with none, let the user try them."""
    from mimo_tui.widgets.theme_picker import ThemePicker

    if app.no_color:
        raise BadInput("NO_COLOR is set, so themes are off.")
    if not text.strip():
        return app.open_dialog(ThemePicker(app), lambda name: choose(app, name))
    app.theme = _named(app, text)
    save_setting(app.session.config.paths, "theme", app.theme)
    app.status_line.flash(f"The theme is {app.theme}.")


def _named(app: App[None], text: str) -> str:
    names = {name.casefold(): name for name in app.available_themes}
    wanted = text.strip().casefold()
    if name := names.get(wanted) or names.get(wanted.replace(" ", "-")) or names.get(f"mimo-{wanted}"):
        return name
    raise BadInput(f"There is no theme called {one_line(text, 40)}.{suggest(wanted, names) or ' /theme lists them.'}")
