"""Text being typed, with its cursor and undo history. Knows no screen."""

import re
from collections import deque

from rich.cells import cell_len

from mimo_tui.base.text import count, printable
from mimo_tui.widgets.text.wrap import JOINER

# A folded paste is one lone surrogate: real text never holds one, and it moves and is deleted as one character.
_FIRST_TOKEN, _TOKENS = 0xD800, 2048
_TOKEN = re.compile("([\ud800-\udfff])")
_UNDO_STEPS = 200
_LONGEST_UNFOLDED = 20_000
_PASTE_CHARACTERS, _PASTE_LINES = 2_000, 20


def joins(text: str, index: int) -> bool:
    """Whether the character at `index` is drawn as part of the one before it, as an accent is."""
    if not 0 < index < len(text) or text[index] < "\u0300" or text[index - 1] == "\n" or _TOKEN.match(text[index]):
        return False
    return text[index - 1] == JOINER or cell_len(text[index]) == 0


class Draft:
    def __init__(self, text: str = "") -> None:
        self.raw = ""
        """The text with each folded paste as one character. All positions count in this."""
        self.cursor = 0
        self._pastes: dict[str, str] = {}
        self._labels: dict[str, str] = {}
        self._undo: deque[tuple[str, int]] = deque(maxlen=_UNDO_STEPS)
        self._redo: deque[tuple[str, int]] = deque()
        self._word_ends_at: int | None = None
        self.insert(text)
        self._undo.clear()

    @property
    def text(self) -> str:
        return self.expand(self.raw)

    def expand(self, raw: str) -> str:
        return _TOKEN.sub(lambda token: self._pastes[token[0]], raw)

    def pieces(self, raw: str) -> list[tuple[str, bool]]:
        """How `raw` looks: printable pieces, each with whether it is the label of a folded paste."""
        return [
            (self._labels[part], True) if part in self._labels else (printable(part).replace("\t", "    "), False)
            for part in _TOKEN.split(raw)
        ]

    def cells(self, raw: str) -> int:
        if raw.isascii() and raw.isprintable():
            return len(raw)
        return sum(cell_len(text) for text, _ in self.pieces(raw))

    def replace(self, start: int, end: int, text: str, *, fold: bool = False) -> None:
        text = _TOKEN.sub("\ufffd", text.replace("\r\n", "\n").replace("\r", "\n"))
        if start == end and not text:
            return
        if (fold or len(text) > _LONGEST_UNFOLDED) and len(self._pastes) < _TOKENS:
            text = self._fold(text)
        typing = start == end and text.isalnum() and len(text) == 1
        if not (typing and start == self._word_ends_at):
            self._undo.append((self.raw, self.cursor))
        self._redo.clear()
        self.raw = self.raw[:start] + text + self.raw[end:]
        self.cursor = start + len(text)
        self._word_ends_at = self.cursor if typing else None

    def _fold(self, text: str) -> str:
        token, lines = chr(_FIRST_TOKEN + len(self._pastes)), text.rstrip("\n").count("\n") + 1
        self._pastes[token] = text
        self._labels[token] = f"[pasted {count(lines, 'line') if lines > 1 else count(len(text), 'character')}]"
        return token

    def insert(self, text: str) -> None:
        self.replace(self.cursor, self.cursor, text)

    def append(self, text: str) -> None:
        self.replace(len(self.raw), len(self.raw), text)

    def paste(self, text: str) -> None:
        large = len(text) > _PASTE_CHARACTERS or len(text.splitlines()) > _PASTE_LINES
        self.replace(self.cursor, self.cursor, text, fold=large)

    def delete_to(self, position: int) -> None:
        self.replace(min(position, self.cursor), max(position, self.cursor), "")

    def undo(self) -> None:
        self._travel(self._undo, self._redo)

    def redo(self) -> None:
        self._travel(self._redo, self._undo)

    def _travel(self, source: deque[tuple[str, int]], target: deque[tuple[str, int]]) -> None:
        if source:
            target.append((self.raw, self.cursor))
            self.raw, self.cursor = source.pop()
            self._word_ends_at = None

    def position(self, motion: str) -> int:
        """Where a motion from the cursor ends: left, right, word_left, word_right, field_left, start or end."""
        raw, cursor = self.raw, self.cursor
        match motion:
            case "left" | "right":
                step = -1 if motion == "left" else 1
                cursor += step
                while joins(raw, cursor):
                    cursor += step
                return max(0, min(cursor, len(raw)))
            case "word_left":
                return cursor - _span(r"\W*\w*", raw[:cursor][::-1])
            case "word_right":
                return cursor + _span(r"\W*\w*", raw[cursor:])
            case "field_left":
                return cursor - _span(r"\s*\S*", raw[:cursor][::-1])
            case "start":
                return raw.rfind("\n", 0, cursor) + 1
            case _:
                return cursor + _span(r".*", raw[cursor:])


def _span(pattern: str, text: str) -> int:
    match = re.match(pattern, text)
    return match.end() if match else 0
