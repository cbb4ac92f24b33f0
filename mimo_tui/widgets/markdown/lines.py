"""Laid-out text. It names roles and no colours, so a change of theme lays nothing out again."""

from collections.abc import Iterable
from typing import NamedTuple

from rich.cells import cell_len

Span = tuple[str, str]
"""Text and its ink: roles separated by spaces, of which later ones win."""


class Line(NamedTuple):
    spans: tuple[Span, ...] = ()
    margin: int = 0
    """How many leading characters are decoration, which is neither copied nor searched."""
    joint: str = "\n"
    """What stood between the previous line and this one before wrapping."""
    ground: str = ""
    """The ink of the rest of the row."""

    @property
    def text(self) -> str:
        return "".join([text for text, _ in self.spans])

    @property
    def content(self) -> str:
        return self.text[self.margin :]


BLANK = Line()


def width_of(spans: Iterable[Span]) -> int:
    return sum([cell_len(text) for text, _ in spans])


def decoration(*spans: Span, ground: str = "") -> Line:
    """A line that leaves no trace in a copy."""
    return Line(spans, sum(len(text) for text, _ in spans), "", ground)


def indent(lines: Iterable[Line], first: Span, rest: Span | None = None, *, copied: bool = False) -> list[Line]:
    """Put `first` before the first line and `rest` (by default as many spaces) before the others.

    A `copied` prefix, such as a bullet, counts as text wherever it starts a line of prose.
    """
    rest = rest or (" " * cell_len(first[0]), first[1])
    result: list[Line] = []
    for spans, margin, joint, ground in lines:
        prefix = rest if result else first
        is_text = copied and joint == "\n" and not margin
        result.append(Line((prefix, *spans), 0 if is_text else margin + len(prefix[0]), joint, ground))
    return result


def tint(lines: Iterable[Line], ink: str) -> list[Line]:
    """The lines on a ground of `ink` that runs to the end of the row."""
    return [
        Line(tuple([(text, f"{ink} {own}") for text, own in spans]), margin, joint, ink)
        for spans, margin, joint, _ in lines
    ]
