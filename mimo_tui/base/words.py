"""Cutting a typed line into words, and quoting one.

Unlike a shell's, these rules leave prose alone: an apostrophe opens no quote, and a backslash is only itself, unless
it comes before a `"` inside double quotes.
"""

import re
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from mimo_tui.base.errors import BadInput

LONGEST_LINE = 200_000
_CLOSERS = {'"': re.compile(r'(?<!\\)(?:\\\\)*"(?!\S)'), "'": re.compile(r"'(?!\S)"), "“": re.compile(r"”(?!\S)")}
_BEFORE_QUOTE = r'(?<!\\)(\\*)("|\Z)'
_START = re.compile(r"(\s*)(--[\w-]+=(?=[\"'“]))?(\S+)")


class Word(NamedTuple):
    text: str
    typed: str
    """With its quotes, and the space before it."""
    quoted: bool = False

    @property
    def bare(self) -> str:
        """Its text, if that may mean more than itself: an option, `--`, or the start of a command."""
        return "" if self.quoted else self.text


def split_words(line: str) -> list[Word]:
    """A quote counts only if it opens at the start of a word and closes at the end of one."""
    if len(line) > LONGEST_LINE:
        raise BadInput(f"That line is over the limit of {LONGEST_LINE:,} characters.")
    words, at, never_closed = [], 0, set()
    while found := _START.match(line, at):
        opener, start = found[3][0], found.start(3)
        closer = _CLOSERS[opener].search(line, start + 1) if opener in _CLOSERS and opener not in never_closed else None
        end = closer.end() if closer else found.end()
        if closer:
            inside = line[start + 1 : end - 1]
            if opener == '"':
                inside = re.sub(_BEFORE_QUOTE, lambda run: run[1][: len(run[1]) // 2] + run[2], inside)
            words.append(Word((found[2] or "") + inside, line[at:end], quoted=not found[2]))
        else:
            never_closed.add(opener)
            words.append(Word(line[found.end(1) : end], line[at:end]))
        at = end
    return words


def as_typed(words: Iterable[Word]) -> str:
    return "".join(word.typed for word in words).strip()


def joined(words: Sequence[Word]) -> str:
    """The words as they were typed; one quoted word, without its quotes."""
    return words[0].text if len(words) == 1 else as_typed(words)


def quote(text: str) -> str:
    """`text` as one word that `split_words` gives back, and that is taken for nothing but text."""
    if re.fullmatch(r"(?![-—!！])[^\s\"'“]+", text):
        return text
    if not _CLOSERS["'"].search(text):
        return f"'{text}'"
    return '"' + re.sub(_BEFORE_QUOTE, lambda run: run[1] * 2 + (run[2] and '\\"'), text) + '"'
