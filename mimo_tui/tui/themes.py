"""Installing themes, and finding one by the name that was typed."""

from textual.app import App

from mimo_tui.base.errors import BadInput, suggest
from mimo_tui.base.text import one_line
from mimo_tui.config.settings import Paths
from mimo_tui.themes.builtin import DARK, LIGHT
from mimo_tui.themes.loader import load_themes

_COLOURLESS = "ansi-dark"


def install(app: App[None], paths: Paths, saved: str | None) -> list[str]:
    """Register our themes and the user's, and put on the saved one. Gives a line for each that was skipped."""
    own, problems = load_themes(paths.config / "themes")
    for theme in (DARK, LIGHT, *own):
        app.register_theme(theme)
    try:
        name = named(app, saved or DARK.name)
    except BadInput as problem:
        name = DARK.name
        problems.append(f"{paths.config_file}: {problem}")
    app.theme = _COLOURLESS if app.no_color else name
    return problems


def named(app: App[None], text: str) -> str:
    names = {name.casefold(): name for name in app.available_themes}
    wanted = text.strip().casefold()
    if name := names.get(wanted) or names.get(wanted.replace(" ", "-")) or names.get(f"mimo-{wanted}"):
        return name
    raise BadInput(f"There is no theme called {one_line(text, 40)}.{suggest(wanted, names) or ' /theme lists them.'}")
