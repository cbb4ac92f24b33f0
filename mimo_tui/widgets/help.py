"""The page of keys and commands."""

from collections.abc import Mapping, Sequence

from rich.cells import cell_len
from textual.app import ComposeResult

from mimo_tui.widgets.dialog import Dialog
from mimo_tui.widgets.pane import Pane
from mimo_tui.widgets.text.styled import Spans, column
from mimo_tui.widgets.text.wrap import paragraph, wrapped

Sections = Mapping[str, Sequence[tuple[str, str]]]
"""Under each heading, what to press or type, and what that does."""


class HelpScreen(Dialog[None]):
    DEFAULT_CSS = "HelpScreen > #frame { max-width: 96; height: 100%; padding: 0; & > Pane { height: 1fr; } }"
    AUTO_FOCUS = "Pane"

    def __init__(self, sections: Sections) -> None:
        super().__init__("Keys and commands")
        self._sections = sections

    def compose_body(self) -> ComposeResult:
        yield Pane(self._write, id="help", shows_focus=False)

    def _write(self, width: int) -> list[Spans]:
        names = min(34, width // 3)
        lines: list[Spans] = []
        for heading, rows in self._sections.items():
            lines += [[], [(f"{heading} ", "primary bold"), ("─" * (width - cell_len(heading) - 1), "rule")]]
            for name, meaning in rows:
                words = wrapped(meaning, width - names)
                if cell_len(name) > names - 2:
                    lines += paragraph(name, width, "secondary bold")
                else:
                    lines.append([(column(name, names), "secondary bold"), (words.pop(0), "")])
                lines += [[(" " * names + line, "")] for line in words]
        return lines[1:]
