"""Where a draft's rows break on screen."""

from bisect import bisect_right

from mimo_tui.widgets.prompt.draft import Draft, joins
from mimo_tui.widgets.text.wrap import break_before


class Wrapping:
    """The rows of one draft at one width. `update` measures only the lines that changed."""

    def __init__(self, draft: Draft, width: int) -> None:
        self.draft = draft
        self.width = width
        self.rows: list[tuple[int, int]] = []
        """Each row's start and end in the draft, without its newline."""
        self._breaks: dict[str, list[int]] = {}

    def update(self) -> None:
        known, self._breaks, self.rows = self._breaks, {}, []
        offset = 0
        for line in self.draft.raw.split("\n"):
            starts = self._breaks[line] = known.get(line) or self._starts(line)
            ends = [*starts[1:], len(line)]
            self.rows += [(offset + start, offset + end) for start, end in zip(starts, ends, strict=True)]
            offset += len(line) + 1

    def _starts(self, line: str) -> list[int]:
        starts = [0]
        while (reach := self._reach(line, starts[-1], len(line), self.width)) < len(line):
            end = break_before(line, starts[-1], reach)
            # Spaces stay at the end of their row. It may be one over, since a cell is kept free for the caret.
            next_word = reach + 1 - len(line[end : reach + 1].lstrip(" "))
            starts.append(max(next_word, starts[-1] + 1))
        return starts

    def _reach(self, text: str, start: int, end: int, cells: int) -> int:
        """The furthest position up to `end` that is within `cells` of `start`."""
        plain = text[start : min(end, start + cells + 1)]
        if plain.isascii() and plain.isprintable():
            return min(end, start + cells)
        ends = range(start + 1, min(end, start + cells * 4) + 1)
        reach = start + bisect_right(ends, cells, key=lambda stop: self.draft.cells(text[start:stop]))
        while reach > start and joins(text, reach):
            reach -= 1
        return reach

    def caret(self) -> tuple[int, int]:
        """The cursor's cell and row."""
        row = bisect_right(self.rows, self.draft.cursor, key=lambda row: row[0]) - 1
        return self.draft.cells(self.draft.raw[self.rows[row][0] : self.draft.cursor]), row

    def position(self, cell: int, row: int) -> int:
        """The place in the draft that is nearest to a cell of a row."""
        start, end = self.rows[row]
        # The end of a wrapped row is the start of the next.
        if row + 1 < len(self.rows) and self.rows[row + 1][0] == end:
            end -= 1
        return self._reach(self.draft.raw, start, end, max(0, cell))
