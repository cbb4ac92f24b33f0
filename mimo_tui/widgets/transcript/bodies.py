"""An entry's text as numbered parts, each small and laid out only when asked for."""

from functools import lru_cache

from mimo_tui.base.text import printable, without_colours
from mimo_tui.views.transcript import diff_line, opens_difference
from mimo_tui.widgets.markdown.layout import layout
from mimo_tui.widgets.markdown.split import Document, Piece
from mimo_tui.widgets.text.styled import Line, indent, tint
from mimo_tui.widgets.text.wrap import source_lines, wrap

GUTTER = 2
INSET = ("  │ ", "rule")
_DIFF_INKS = (("⋯", "muted"), ("+", "added"), ("-", "removed"))


class MarkdownBody:
    def __init__(self, *, is_reasoning: bool) -> None:
        self._document = Document()
        self._is_reasoning = is_reasoning

    def feed(self, text: str) -> None:
        self._document.feed(text)

    def __len__(self) -> int:
        return len(self._document)

    def source(self, part: int) -> str:
        return self._document[part].text

    def lines(self, part: int, width: int) -> list[Line]:
        return _piece_lines(self._document[part], width, self._is_reasoning)


class PlainBody:
    """Verbatim text, a source line to a part. `look` is an entry's kind, or `diff`.

    A fire's prompt may be followed by a watch's difference. Its first line is left out if that is just its `title`.
    """

    def __init__(self, look: str, title: str) -> None:
        self._lines = [""]
        self._look = look
        self._title = title if look == "fire" else None
        self._diff_from = 0 if look == "diff" else None

    def feed(self, text: str) -> None:
        self._lines[-1:] = source_lines(self._lines[-1] + text)
        if self._look == "fire":
            self._diff_from = next((part for part, line in enumerate(self._lines) if opens_difference(line)), None)

    def __len__(self) -> int:
        return len(self._lines) - (not self._lines[-1])

    def source(self, part: int) -> str:
        return self._lines[part]

    def lines(self, part: int, width: int) -> list[Line]:
        source = self._lines[part]
        if self._diff_from is not None and part >= self._diff_from:
            shown = diff_line(source, part)
            return [] if shown is None else _plain_lines(shown, width, "diff", False)
        return [] if not part and source == self._title else _plain_lines(source, width, self._look, not part)


@lru_cache(256)
def _piece_lines(piece: Piece, width: int, is_reasoning: bool) -> list[Line]:
    if not is_reasoning:
        return indent(layout(piece, width - GUTTER), (" " * GUTTER, ""))
    lines = [
        line._replace(spans=tuple((text, f"{ink} muted") for text, ink in line.spans))
        for line in layout(piece, width - len(INSET[0]))
    ]
    return indent(lines, INSET, INSET)


@lru_cache(256)
def _plain_lines(source: str, width: int, look: str, first: bool) -> list[Line]:
    text = printable(without_colours(source)).expandtabs(8 if look == "tool" else 4)
    room = width - GUTTER
    match look:
        case "user":
            return tint(indent(wrap([(text, "")], room), ("❯ " if first else "  ", "primary bold")), "user")
        case "error":
            return indent(wrap([(text, "error")], room), ("✗ " if first else "  ", "error bold"))
        case "notice":
            return indent(wrap([(text, "")], room), ("▏ ", "secondary"), ("▏ ", "secondary"))
        case "fire":
            return indent(wrap([(text, "")], room), ("  ", ""))
    ink = next((ink for sign, ink in _DIFF_INKS if text.startswith(sign)), "") if look == "diff" else "muted"
    lines = wrap([(text, ink)], width - len(INSET[0]))
    return indent(tint(lines, ink) if ink in ("added", "removed") else lines, INSET, INSET)
