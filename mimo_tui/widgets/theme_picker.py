"""A list of themes that puts on whichever is selected."""

from typing import Any

from textual.app import App
from textual.theme import BUILTIN_THEMES

from mimo_tui.widgets.picker import Option, Picker


class ThemePicker(Picker):
    """Dismisses with the chosen theme's name. Closing it puts the earlier theme back."""

    DEFAULT_CSS = "ThemePicker { background: transparent; & > #frame { max-width: 44; } }"

    def __init__(self, app: App[Any]) -> None:
        themes = sorted(app.available_themes.values(), key=lambda theme: theme.name in BUILTIN_THEMES)
        tags = {app.theme: "in use"}
        options = [Option(t.name, t.name, "dark" if t.dark else "light", tags.get(t.name, "")) for t in themes]
        super().__init__("Theme", options, start=app.theme)
        self._earlier = app.theme

    def moved(self) -> None:
        if option := self.selected:
            self.app.theme = option.value

    def action_close(self) -> None:
        self.app.theme = self._earlier
        super().action_close()
