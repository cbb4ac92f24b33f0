"""Unified diffs in time that grows with the file, not with its square."""

from collections.abc import Iterator, Sequence

_CONTEXT = 3
_MOST_COMPARED = 1_500
"""difflib takes quadratic time or worse, so a longer changed stretch is not searched for moved lines."""

_Block = tuple[int, int, int, int]
"""A range of old lines, and the range of new ones that replaces it."""


def unified_diff(name: str, before: bytes | None, after: bytes) -> tuple[str, str]:
    """The diff, and its size as `+2 -1`. `before` is None for a new file."""
    old, new = (before or b"").splitlines(keepends=True), after.splitlines(keepends=True)
    blocks = _changed_blocks(old, new)
    lines = ["--- /dev/null" if before is None else f"--- a/{name}", f"+++ b/{name}"]
    for hunk in _hunks(blocks):
        lines.extend(_hunk_lines(hunk, old, new))
    added, removed = sum(block[3] - block[2] for block in blocks), sum(block[1] - block[0] for block in blocks)
    return "\n".join(lines) + "\n", f"+{added} -{removed}"


def _shared_start(old: Sequence[bytes], new: Sequence[bytes]) -> int:
    differing = (index for index, (left, right) in enumerate(zip(old, new, strict=False)) if left != right)
    return next(differing, min(len(old), len(new)))


def _changed_blocks(old: Sequence[bytes], new: Sequence[bytes]) -> list[_Block]:
    from difflib import SequenceMatcher

    start = _shared_start(old, new)
    end = _shared_start(old[start:][::-1], new[start:][::-1])
    old, new = old[start : len(old) - end], new[start : len(new) - end]
    if max(len(old), len(new)) <= _MOST_COMPARED:
        blocks = [step[1:] for step in SequenceMatcher(None, old, new).get_opcodes() if step[0] != "equal"]
    elif len(old) == len(new):
        blocks = [(at, at + 1, at, at + 1) for at in range(len(old)) if old[at] != new[at]]
    else:
        blocks = [(0, len(old), 0, len(new))]
    return [(a + start, b + start, c + start, d + start) for a, b, c, d in blocks]


def _hunks(blocks: list[_Block]) -> list[list[_Block]]:
    hunks: list[list[_Block]] = []
    for block in blocks:
        if not hunks or block[0] - hunks[-1][-1][1] > 2 * _CONTEXT:
            hunks.append([])
        hunks[-1].append(block)
    return hunks


def _hunk_lines(hunk: list[_Block], old: Sequence[bytes], new: Sequence[bytes]) -> Iterator[str]:
    first, last = hunk[0], hunk[-1]
    lead, trail = min(_CONTEXT, first[0]), min(_CONTEXT, len(old) - last[1])
    yield f"@@ -{_span(first[0] - lead, last[1] + trail)} +{_span(first[2] - lead, last[3] + trail)} @@"
    position = first[0] - lead
    for old_start, old_end, new_start, new_end in hunk:
        yield from _marked(" ", old[position:old_start])
        yield from _marked("-", old[old_start:old_end])
        yield from _marked("+", new[new_start:new_end])
        position = old_end
    yield from _marked(" ", old[position : position + trail])


def _span(start: int, end: int) -> str:
    return f"{start + (end > start)},{end - start}"


def _marked(mark: str, lines: Sequence[bytes]) -> Iterator[str]:
    for line in lines:
        yield mark + line.decode("utf-8-sig", errors="replace").rstrip("\r\n")
        if not line.endswith((b"\n", b"\r")):
            yield "\\ No newline at end of file"
