"""Stretches of the rows in view that are selected or match a search."""

import re
from bisect import bisect_right
from collections.abc import Sequence

from textual.selection import Selection

from mimo_tui.widgets.text.styled import Line, Span
from mimo_tui.widgets.transcript.viewport import GAP, Place, Row, Viewport

_RANGE = 1 << 32


def row_number(place: Place) -> int:
    """A place as the `y` of a Textual selection: ordered, and unmoved by scrolling or new entries."""
    return (place.entry_id * _RANGE + place.part - GAP) * _RANGE + place.line


def _place(number: int) -> Place:
    rest, line = divmod(number, _RANGE)
    entry_id, part = divmod(rest, _RANGE)
    return Place(entry_id, part + GAP, line)


def selected_text(viewport: Viewport, selection: Selection) -> str:
    """Without decoration, and with wrapped lines whole again. An open end stops at the edge of the view."""
    if not (rows := viewport.rows()):
        return ""
    first = _place(selection.start.y) if selection.start else rows[0][0]
    last = _place(selection.end.y) if selection.end else rows[-1][0]
    parts: list[str] = []
    for place, line in viewport.down_from(first):
        if place > last:
            break
        if (span := _selected(selection, place, line)) and (line.joint or line.content):
            parts += [line.joint, line.text[span[0] : span[1]]]
    return "".join(parts[1:])


def with_selection(rows: Sequence[Row], selection: Selection) -> list[Row]:
    return [
        (place, _inked(line, *span, "selected") if (span := _selected(selection, place, line)) else line)
        for place, line in rows
    ]


def with_matches(rows: Sequence[Row], pattern: re.Pattern[str], current: int | None) -> list[Row]:
    """Matches are found across wrapped lines. Those in the `current` entry stand out from the rest."""
    text, starts = "", []
    for _, line in rows:
        starts.append(len(text) + len(line.joint))
        text += line.joint + line.content
    marked = list(rows)
    for match in pattern.finditer(text):
        for y in range(max(bisect_right(starts, match.start()) - 1, 0), bisect_right(starts, match.end() - 1)):
            place, line = marked[y]
            shift = line.margin - starts[y]
            ink = "current" if place.entry_id == current else "match"
            marked[y] = place, _inked(line, max(match.start() + shift, line.margin), match.end() + shift, ink)
    return marked


def _selected(selection: Selection, place: Place, line: Line) -> tuple[int, int] | None:
    if (span := selection.get_span(row_number(place))) is None:
        return None
    return max(span[0], line.margin), len(line.text) if span[1] < 0 else span[1]


def _inked(line: Line, start: int, end: int, added: str) -> Line:
    spans: list[Span] = []
    end = max(start, end)
    for text, ink in line.spans:
        left, right = max(start, 0), max(end, 0)
        spans += [(text[:left], ink), (text[left:right], f"{ink} {added}"), (text[right:], ink)]
        start, end = start - len(text), end - len(text)
    return line._replace(spans=tuple(span for span in spans if span[0]))
