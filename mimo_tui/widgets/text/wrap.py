"""Word wrap."""

import re
from bisect import bisect_right
from collections.abc import Iterator, Sequence

from rich.cells import get_character_cell_size

from mimo_tui.base.text import printable
from mimo_tui.widgets.text.styled import EMOJI_FORM, Line, Span, Spans, cell_edges

LONGEST_LINE = 4000
"""Longer source lines are broken, which bounds the cost of laying out any one of them."""

_NEVER_FIRST = frozenset("，。、；：？！）》〉」』】〕”’…,.;:?!)]}%")
_NEVER_LAST = frozenset("（《〈「『【〔“‘([{")
JOINER = "\u200d"
_SPACES = re.compile(" *")


def source_lines(text: str) -> list[str]:
    """The lines of `text`. All but the last are final, whatever is appended to the text."""
    lines = text.split("\n")
    if max(map(len, lines)) <= LONGEST_LINE:
        return lines
    return [part for line in lines for part in _shortened(line)]


def _shortened(line: str) -> Iterator[str]:
    start = 0
    while len(line) - start > LONGEST_LINE:
        end = line.rfind(" ", start + LONGEST_LINE // 2, start + LONGEST_LINE) + 1 or start + LONGEST_LINE
        yield line[start:end]
        start = end
    yield line[start:]


def wrap(spans: Sequence[Span], width: int) -> list[Line]:
    """Break at newlines, and where needed at spaces or beside wide characters. Other spacing is kept."""
    text = "".join([part for part, _ in spans])
    lines = []
    index = offset = previous_end = 0
    for start, end in _ranges(text, max(width, 2)):
        taken = []
        while index < len(spans) and offset < end:
            part, ink = spans[index]
            if piece := part[max(start - offset, 0) : end - offset]:
                taken.append((piece, ink))
            if offset + len(part) > end:
                break
            offset += len(part)
            index += 1
        between = text[previous_end:start]
        lines.append(Line(tuple(taken), 0, "\n" if not start or "\n" in between else between))
        previous_end = end
    return lines


def wrapped(text: str, width: int) -> list[str]:
    """Any text as printable lines of at most `width` cells."""
    text = printable(text).expandtabs(4).rstrip()
    return [text[start:end].rstrip() for start, end in _ranges(text, max(width, 2))]


def paragraph(text: str, width: int, ink: str = "") -> list[Spans]:
    """Any text, wrapped, in one ink. Empty text takes no row."""
    return [[(line, ink)] for line in wrapped(text, width)] if text else []


def _ranges(text: str, width: int) -> Iterator[tuple[int, int]]:
    base = 0
    for line in text.split("\n"):
        edges = cell_edges(line)
        start = 0
        while edges[-1] - edges[start] > width:
            end = break_before(line, start, bisect_right(edges, edges[start] + width, start) - 1)
            yield base + start, base + end
            start = spaces.end() if (spaces := _SPACES.match(line, end)) else end
        if start < len(line) or not line:
            yield base + start, base + len(line)
        base += len(line) + 1


def break_before(line: str, start: int, limit: int) -> int:
    """The last good place to break, at or before `limit`."""
    for at in range(limit, start, -1):
        before, after = line[at - 1], line[at]
        if before != " " and (after == " " or _parts_freely(before, after)):
            return at
    return limit - 1 if line[limit] == EMOJI_FORM and limit - 1 > start else limit


def _parts_freely(before: str, after: str) -> bool:
    """Chinese and Japanese break between any two characters, except to strand a punctuation mark."""
    if max(before, after) < "\u2e80" or after in _NEVER_FIRST or before in _NEVER_LAST or before == JOINER:
        return False
    sizes = get_character_cell_size(before), get_character_cell_size(after)
    return 2 in sizes and sizes[1] > 0
