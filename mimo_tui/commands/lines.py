"""Reading a typed line, or a shell's arguments, into options and the words that remain.

Unlike a shell's, these rules leave prose alone: an apostrophe opens no quote, and a backslash is only itself, unless
it comes before a `"` inside double quotes.
"""

import re
from collections.abc import Callable, Collection, Iterable, Sequence
from typing import NamedTuple

from mimo_tui.commands.call import Args
from mimo_tui.commands.options import OPTIONS, REPEATED, TASK_KEYS, Option
from mimo_tui.errors import BadInput, suggest
from mimo_tui.text import one_line

LONGEST_LINE = 200_000
_CLOSERS = {'"': re.compile(r'(?<!\\)(?:\\\\)*"(?!\S)'), "'": re.compile(r"'(?!\S)"), "“": re.compile(r"”(?!\S)")}
_BEFORE_QUOTE = r'(?<!\\)(\\*)("|\Z)'
_START = re.compile(r"(\s*)(--[\w-]+=(?=[\"'“]))?(\S+)")
_OPTION = re.compile(r"(?:--|—)([A-Za-z][A-Za-z_-]*)(?:=(.*))?", re.DOTALL)


class Word(NamedTuple):
    text: str
    typed: str
    """With its quotes, and the space before it."""
    quoted: bool = False

    @property
    def bare(self) -> str:
        """Its text, if that may mean more than itself: an option, `--`, or the start of a command."""
        return "" if self.quoted else self.text


def is_shell_line(text: str) -> bool:
    """Whether `text` is a `!command`. A full-width mark counts unless Chinese prose follows it."""
    return bool(re.match(r"!\s*\S|！\s*[!-~]", text))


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


def from_arguments(arguments: Iterable[str]) -> list[Word]:
    """The shell has taken the quotes off, but an argument with a space or a leading `!` must have had some."""

    def was_quoted(text: str) -> bool:
        return is_shell_line(text) or (len(text.split()) != 1 and not re.match(r"--[\w-]+=", text))

    return [Word(text, f" {text}", was_quoted(text)) for text in arguments]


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


def take_options(words: Sequence[Word], keys: Collection[str]) -> tuple[Args, list[Word]]:
    """The options anywhere among `words`, and the rest. `--` ends the options."""
    args: Args = {}
    rest: list[Word] = []
    at, in_command = 0, False
    while at < len(words):
        word = words[at]
        if in_command and word.bare.startswith("--"):
            raise BadInput(f"Cannot tell whether {one_line(word.text, 40)} is part of the command. Quote the command.")
        if word.bare == "--":
            return args, [*rest, *words[at + 1 :]]
        if _option(word, keys, lenient=word.text.startswith("—")):
            at = _store(args, words, at, keys)
        else:
            in_command = in_command or is_shell_line(word.bare)
            rest.append(word)
            at += 1
    return args, rest


def leading_options(words: Sequence[Word]) -> tuple[Args, list[Word]]:
    """The task options that `words` start with, and the rest."""
    args: Args = {}
    at = 0
    while at < len(words) and _option(words[at], TASK_KEYS, lenient=True):
        at = _store(args, words, at, TASK_KEYS)
    return args, list(words[at:])


def prose_options(words: Sequence[Word], is_time: Callable[[str], bool]) -> tuple[Args, list[Word]]:
    """The task options around a text, and the rest.

    They stand first, just after the time, or last. What is inside the text is text, and so is all that follows the
    `!` of a command, or a `--` before the text.
    """
    args, rest = leading_options(words)
    marks = (index for index, word in enumerate(rest) if word.bare.startswith(("--", "—", "!", "！")))
    mark = next(marks, 0)
    time = rest[:mark] if mark and is_time(joined(rest[:mark])) else []
    after_time, text = leading_options(rest[len(time) :])
    args = merged(args, after_time)
    if text and text[0].bare == "--":
        return args, time + text[1:]
    if is_shell_line(" ".join(word.bare for word in text[:2])):
        return args, time + text
    end = _start_of_last_options(text)
    return merged(args, leading_options(text[end:])[0]), time + text[:end]


def merged(first: Args, second: Args) -> Args:
    return first | second | {key: first[key] + second[key] for key in REPEATED if key in first and key in second}


def _start_of_last_options(words: Sequence[Word]) -> int:
    start = len(words)
    while start:
        if _option(words[start - 1], TASK_KEYS, lenient=True):
            start -= 1
        elif start > 1 and _wants_value(words[start - 2]):
            start -= 2
        else:
            break
    # In `explain --model`, nothing follows for the option to take.
    return len(words) if start == len(words) - 1 and _wants_value(words[-1]) else start


def _wants_value(word: Word) -> bool:
    found = _option(word, TASK_KEYS, lenient=True)
    return bool(found and found[0].value and "=" not in word.text)


def _option(word: Word, keys: Collection[str], *, lenient: bool) -> tuple[Option, bool] | None:
    """The option that a word is, and whether it has `no-`. If `lenient`, an unknown one is text, unless a slip."""
    found = _OPTION.fullmatch(word.bare)
    if not found:
        return None
    flag = "--" + found[1].lower().replace("_", "-")
    options = [OPTIONS[key] for key in keys]
    for option in options:
        if flag in (option.flag, "--" + option.key.replace("_", "-")):
            return option, False
        if not option.value and flag == f"--no-{option.flag[2:]}":
            return option, True
    flags = [option.flag for option in options]
    if lenient:
        from difflib import get_close_matches

        if word.text[0] != "-" or not get_close_matches(flag[:40], flags, n=1, cutoff=0.85):
            return None
    hint = suggest(flag, flags) or f" The options here are {', '.join(flags)}."
    raise BadInput(f"Unknown option {one_line(flag, 40)}.{hint} Text that holds it goes in quotes.")


def _store(args: Args, words: Sequence[Word], at: int, keys: Collection[str]) -> int:
    """Read the option at `at` into `args`; gives the place after it."""
    found = _option(words[at], keys, lenient=False)
    assert found
    (option, negated), (_, has_value, value) = found, words[at].text.partition("=")
    if not option.value:
        if has_value and value.lower() not in ("true", "false"):
            raise BadInput(f"{option.flag} takes no value.")
        args[option.key] = (value.lower() != "false") != negated
        return at + 1
    if not has_value:
        at += 1
        if at == len(words) or words[at].bare.startswith("--"):
            raise BadInput(f"{option.flag} needs a value, as in {option.flag} {option.value}.")
        value = words[at].text
    if option.key in REPEATED:
        args.setdefault(option.key, []).append(value)
    else:
        args[option.key] = value
    return at + 1
