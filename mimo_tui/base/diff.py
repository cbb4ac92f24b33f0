"""Unified diffs in bounded time."""

from collections.abc import Sequence
from difflib import Match, SequenceMatcher
from itertools import takewhile

_MOST_STEPS = 6_000_000
"""Comparisons of lines in one diff, about a second's worth. What is left after them is shown as replaced whole."""
_NEARBY = 40


def diff_lines(old: Sequence[str], new: Sequence[str], context: int) -> list[str]:
    """The hunks, with no file headers: each is an `@@` line, then the lines as given, after a space, `-` or `+`."""
    lines = []
    for hunk in _BoundedMatcher(old, new).get_grouped_opcodes(context):
        lines.append(f"@@ -{_span(hunk[0][1], hunk[-1][2])} +{_span(hunk[0][3], hunk[-1][4])} @@")
        for change, old_start, old_end, new_start, new_end in hunk:
            if change == "equal":
                lines += [f" {line}" for line in old[old_start:old_end]]
            else:
                lines += [f"-{line}" for line in old[old_start:old_end]]
                lines += [f"+{line}" for line in new[new_start:new_end]]
    return lines


def _span(start: int, end: int) -> str:
    return f"{start + 1},{end - start}" if end > start else f"{start},0"


class _BoundedMatcher(SequenceMatcher[str]):
    """difflib splits each changed range at its longest match, which takes quadratic time or worse.

    Any match gives a correct diff, so this settles for a cheaper one where the longest would cost too much.
    """

    a: Sequence[str]
    b: Sequence[str]
    b2j: dict[str, list[int]]

    def __init__(self, old: Sequence[str], new: Sequence[str]) -> None:
        super().__init__(None, old, new, autojunk=False)
        self._steps = 0
        # Like `autojunk`, but by cost: a match does not start at a line so common that one search would be slow.
        most = max(_MOST_STEPS // 10 // max(len(old), 1), 1)
        self.b2j = {line: places for line, places in self.b2j.items() if len(places) <= most}

    def find_longest_match(self, alo: int = 0, ahi: int | None = None, blo: int = 0, bhi: int | None = None) -> Match:
        assert ahi is not None and bhi is not None
        if size := self._equal_run(range(alo, ahi), range(blo, bhi)):
            return Match(alo, blo, size)
        if size := self._equal_run(range(alo, ahi)[::-1], range(blo, bhi)[::-1]):
            return Match(ahi - size, bhi - size, size)
        if self._steps < _MOST_STEPS // 2:
            self._steps += sum(len(self.b2j.get(line, ())) + 3 for line in self.a[alo:ahi])
            if (longest := super().find_longest_match(alo, ahi, blo, bhi)).size:
                return longest
        if self._steps > _MOST_STEPS:
            return Match(alo, blo, 0)
        old, new = self.a[alo : min(ahi, alo + _NEARBY)], self.b[blo : min(bhi, blo + _NEARBY)]
        self._steps += 100 + sum(map(new.count, old))
        nearby = SequenceMatcher(None, old, new).find_longest_match()
        return Match(alo + nearby.a, blo + nearby.b, nearby.size)

    def _equal_run(self, old_places: range, new_places: range) -> int:
        pairs = zip(old_places, new_places, strict=False)
        return sum(1 for _ in takewhile(lambda pair: self.a[pair[0]] == self.b[pair[1]], pairs))
