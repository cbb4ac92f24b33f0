"""What an empty conversation shows."""

from collections.abc import Sequence
from typing import NamedTuple

from mimo_tui.base.text import one_line, printable
from mimo_tui.widgets.text.styled import BLANK, Line, indent, width_of
from mimo_tui.widgets.text.wrap import wrap

_WIDEST = 76


class Welcome(NamedTuple):
    examples: Sequence[tuple[str, str]] = ()
    """Each with its explanation."""
    heading: str = ""
    footer: str = ""

    def lines(self, width: int, height: int) -> list[Line]:
        """A block in the middle of the view, without its blank lines if it is too tall."""
        room = min(width, _WIDEST)
        groups = [_example(example, explanation, room) for example, explanation in self.examples]
        if self.heading:
            groups.insert(0, indent(wrap([(one_line(self.heading), "heading")], room - 2), ("◷ ", "accent")))
        if self.footer:
            groups.append(indent(wrap([(printable(self.footer).expandtabs(), "muted")], room - 2), ("  ", "")))
        lines = [line for group in groups for line in (BLANK, *group)][1:]
        if len(lines) > height:
            lines = [line for group in groups for line in group][:height]
        left = (width - max((width_of(line.spans) for line in lines), default=0)) // 2
        return [BLANK] * ((height - len(lines)) * 2 // 5) + indent(lines, (" " * left, ""))


def _example(example: str, explanation: str, width: int) -> list[Line]:
    return [
        *indent(wrap([(one_line(example), "bold")], width - 2), ("❯ ", "primary")),
        *indent(wrap([(one_line(explanation), "muted")], width - 2), ("  ", "")),
    ]
