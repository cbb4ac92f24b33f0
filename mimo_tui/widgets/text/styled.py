"""Styled text, measured in cells. It names roles and no colours, so a change of theme lays nothing out again."""

from bisect import bisect_right
from collections.abc import Iterable, Sequence
from itertools import accumulate
from typing import NamedTuple

from rich.cells import cell_len, get_character_cell_size, set_cell_size

from mimo_tui.base.text import one_line

Span = tuple[str, str]
"""Printable text and its ink: roles of the `Palette`, separated by spaces, of which later ones win."""
Spans = list[Span]

EMOJI_FORM = "\ufe0f"


class Line(NamedTuple):
    """A row of wrapped text, which knows how to be copied."""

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


def cell_edges(text: str) -> Sequence[int]:
    """The column at which each character starts, and the last ends. Emoji sequences are overestimated."""
    if text.isascii():
        return range(len(text) + 1)
    return [0, *accumulate([1 if char == EMOJI_FORM else get_character_cell_size(char) for char in text])]


def shorten(spans: Sequence[Span], width: int) -> tuple[Span, ...]:
    """One line's spans, cut with an ellipsis if they are wider than `width`."""
    if width_of(spans) <= width:
        return tuple(spans)
    kept: Spans = []
    room = width - 1
    for text, ink in spans:
        edges = cell_edges(text)
        fitting = bisect_right(edges, room) - 1
        if fitting < len(text):
            return (*kept, (text[:fitting] + "…", ink)) if room >= 0 else ()
        kept.append((text, ink))
        room -= edges[-1]
    return tuple(kept)


def fit(text: str, width: int) -> str:
    """Any text as one printable line of at most `width` cells."""
    return Line(shorten([(one_line(text, max(width, 1) * 2), "")], width)).text


def column(text: str, width: int) -> str:
    """Any text as exactly `width` cells."""
    return set_cell_size(fit(text, width), width)


def spread(left: Sequence[Span], right: Sequence[Span], width: int, ground: str = "") -> Spans:
    """A row of `width` cells with `right` at its end; `left` is cut short if they would touch."""
    room = width - width_of(right)
    left = shorten(left, room - 1 if room < width else room)
    return [*left, (" " * (room - width_of(left)), ground), *right]


def highlighted(spans: Spans) -> Spans:
    return [(text, f"{ink} highlighted") for text, ink in spans]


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
