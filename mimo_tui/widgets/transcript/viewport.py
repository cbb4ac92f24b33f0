"""Which lines are in view. The view is anchored at its top line, or at the end, so no total height is ever needed."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterator
from itertools import accumulate, islice
from typing import NamedTuple

from mimo_tui.widgets.text.styled import BLANK, Line
from mimo_tui.widgets.transcript.block import HEADER, Block
from mimo_tui.widgets.transcript.entries import EntryCache

GAP = HEADER - 1
"""The part that holds the blank line, if any, above an entry."""
NARROWEST = 10

_STEPS = ("tool", "reasoning")


class Place(NamedTuple):
    entry_id: int
    part: int = GAP
    line: int = 0


Row = tuple[Place, Line]


class Viewport:
    def __init__(self, entries: EntryCache, width: int, height: int) -> None:
        self.entries = entries
        self.width = width
        self.height = height
        self._top: Place | None = None
        # Characters of the top part that are above the view. Kept across resizes, so that the view does not drift.
        self._passed: int | None = None

    @property
    def following(self) -> bool:
        return self._top is None

    def rows(self) -> list[Row]:
        """What is in view. Once that takes in the last line, the view follows again."""
        if self._top is not None:
            rows = list(islice(self.down_from(self._top), self.height + 1))
            if len(rows) > self.height:
                return rows[:-1]
            self._top = None
        return list(islice(self._up_from(None), self.height))[::-1]

    def has_more_above(self, place: Place) -> bool:
        return next(self._up_from(place), None) is not None

    def move_to(self, place: Place | None, *, below: int = 0) -> None:
        """Put `place` so many lines `below` the top. None follows the end."""
        if place is not None:
            for above, _ in islice(self._up_from(place), below):
                place = above
        self._top, self._passed = place, None

    def scroll(self, lines: int) -> None:
        if not (rows := self.rows()):
            return
        if lines < 0:
            self.move_to(rows[0][0], below=-lines)
        elif not self.following:
            self.move_to(next((place for place, _ in islice(self.down_from(rows[0][0]), lines, None)), None))

    def resize(self, width: int, height: int) -> None:
        width = max(width, NARROWEST)
        top = self._top
        if top and width != self.width and (index := self.entries.index(top.entry_id)) is not None:
            if self._passed is None:
                self._passed = sum(map(_ink_count, self._lines(index, top.part)[: top.line]))
            self.width = width
            starts = [0, *accumulate(map(_ink_count, self._lines(index, top.part)[:-1]))]
            self._top = top._replace(line=bisect_right(starts, self._passed) - 1 if self._passed else min(top.line, 1))
        self.width, self.height = width, height

    def show_match(self, index: int, pattern: re.Pattern[str]) -> None:
        entry_id = self.entries.ids[index]
        part = self.entries.block(index).part_matching(pattern)
        line = next((n for n, line in enumerate(self._lines(index, part)) if pattern.search(line.content)), 0)
        self.move_to(Place(entry_id, part, line), below=self.height // 3)

    def thumb(self, top: Place) -> range:
        """The rows of the scroll bar's thumb, by guessed heights. Empty when everything is in view."""
        has_above = self.has_more_above(top)
        if self.following and not has_above:
            return range(0)
        heights = self.entries.heights
        total = max(sum(heights), self.height + 2)
        size = max(self.height * self.height // total, 1)
        start = travel = self.height - size
        if not self.following:
            index = bisect_left(self.entries.ids, top.entry_id)
            above = sum(heights[:index]) + heights[index] * max(top.part, 0) / self._parts(index)
            start = min(max(round(travel * above / (total - self.height)), 1), travel - 1) if has_above else 0
        return range(start, start + size)

    def jump(self, fraction: float) -> None:
        """Go about so far through the conversation."""
        ends = list(accumulate(self.entries.heights))
        if fraction >= 1 or not ends:
            return self.move_to(None)
        target = max(fraction, 0) * max(ends[-1] - self.height, 1)
        index = min(bisect_right(ends, target), len(ends) - 1)
        within = 1 - (ends[index] - target) / self.entries.heights[index]
        return self.move_to(Place(self.entries.ids[index], int(within * self._parts(index))))

    def down_from(self, start: Place) -> Iterator[Row]:
        """The rows from `start` on. If that place is gone, from the nearest one."""
        ids = self.entries.ids
        for index in range(bisect_left(ids, start.entry_id), len(ids)):
            entry_id, parts = ids[index], self._parts(index)
            if entry_id == start.entry_id and start.part >= parts:
                start = Place(entry_id, parts - 1)
            for part in range(start.part if entry_id == start.entry_id else GAP, parts):
                lines = self._lines(index, part)
                first = max(min(start.line, len(lines) - 1), 0) if (entry_id, part) == start[:2] else 0
                for number in range(first, len(lines)):
                    yield Place(entry_id, part, number), lines[number]

    def _up_from(self, end: Place | None) -> Iterator[Row]:
        """The rows before `end`, or before the end of all, nearest first."""
        ids = self.entries.ids
        for index in reversed(range(bisect_right(ids, end.entry_id) if end else len(ids))):
            entry_id, parts = ids[index], self._parts(index)
            if end and entry_id == end.entry_id:
                parts = min(parts, end.part + 1)
            for part in reversed(range(GAP, parts)):
                lines = self._lines(index, part)
                stop = min(end.line, len(lines)) if end and (entry_id, part) == end[:2] else len(lines)
                for number in reversed(range(stop)):
                    yield Place(entry_id, part, number), lines[number]

    def _parts(self, index: int) -> int:
        block = self.entries.block(index)
        folded = self.entries.is_folded(block)
        self.entries.heights[index] = block.height_guess(folded)
        return block.parts(folded)

    def _lines(self, index: int, part: int) -> list[Line]:
        block = self.entries.block(index)
        if part == GAP:
            return [BLANK] if index and _stands_apart(block, self.entries.block(index - 1)) else []
        folded = self.entries.is_folded(block)
        return block.lines(part, self.width, folded) if part < block.parts(folded) else []


def _stands_apart(block: Block, previous: Block) -> bool:
    """Whether a blank line goes between them. None does between the steps of a turn, or between quiet rows."""
    kind, before = block.entry.kind, previous.entry.kind
    if kind in _STEPS:
        return not (before in (*_STEPS, "fire") or previous.is_blank)
    return not (block.is_blank or kind == before == "quiet")


def _ink_count(line: Line) -> int:
    """A measure of a line's text that is the same however it is wrapped."""
    return len(line.content.replace(" ", ""))
