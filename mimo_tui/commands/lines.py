"""Reading a typed line, or a shell's arguments, into options and the words that remain.

Unlike a shell's, these rules leave prose alone: an apostrophe opens no quote, and a backslash is only itself.
"""

import re
from collections.abc import Collection, Iterable, Sequence
from typing import NamedTuple

from mimo_tui.commands.call import Args
from mimo_tui.commands.options import OPTIONS, REPEATED, Option
from mimo_tui.errors import BadInput, suggest
from mimo_tui.text import one_line

LONGEST_LINE = 200_000
_CLOSERS = {'"': re.compile(r'(?<!\\)"(?!\S)'), "'": re.compile(r"'(?!\S)"), "“": re.compile(r"”(?!\S)")}
_START = re.compile(r"(\s*)(--[\w-]+=(?=[\"'“]))?(\S+)")
_OPTION = re.compile(r"(?:--|—)([A-Za-z][A-Za-z_-]*)(?:=(.*))?", re.DOTALL)


class Word(NamedTuple):
    text: str
    typed: str
    """With its quotes, and the space before it."""
    quoted: bool = False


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
            inside = line[start + 1 : end - 1].replace('\\"', '"') if opener == '"' else line[start + 1 : end - 1]
            words.append(Word((found[2] or "") + inside, line[at:end], quoted=not found[2]))
        else:
            never_closed.add(opener)
            words.append(Word(line[found.end(1) : end], line[at:end]))
        at = end
    return words


def from_arguments(arguments: Iterable[str]) -> list[Word]:
    """The shell has taken the quotes off, but an argument with a space in it must have had some."""
    return [
        Word(text, f" {text}", quoted=len(text.split()) != 1 and not re.match(r"--[\w-]+=", text)) for text in arguments
    ]


def joined(words: Sequence[Word]) -> str:
    """The words as they were typed; one quoted word, without its quotes."""
    return words[0].text if len(words) == 1 else "".join(word.typed for word in words).strip()


def quote(text: str) -> str:
    """`text` as one word that `split_words` gives back."""
    if re.fullmatch(r"[^\s\"'“]+", text):
        return text
    return f"'{text}'" if not _CLOSERS["'"].search(text) else '"' + text.replace('"', '\\"') + '"'


def take_options(words: Sequence[Word], keys: Collection[str], *, prose: bool = False) -> tuple[Args, list[Word]]:
    """The options among `words`, and the rest. `--` ends the options.

    In `prose`, an unknown option is text unless it looks like a slip, and so is all that follows a leading `!`.
    """
    args: Args = {}
    rest: list[Word] = []
    stream = iter(words)
    for word in stream:
        found = None if word.quoted else _OPTION.fullmatch(word.text)
        if word.text == "--" and not word.quoted and not (prose and rest):
            rest += stream
        elif prose and word.text.startswith("!") and len(word.text) > 1 and not word.quoted:
            rest += [word, *stream]
        elif found and (named := _option(found[1], keys, prose=prose or word.text[0] != "-")):
            _store(args, *named, found[2], stream)
        else:
            rest.append(word)
    return args, rest


def _option(name: str, keys: Collection[str], *, prose: bool) -> tuple[Option, bool] | None:
    """The option, and whether it was given with `no-`."""
    flag = "--" + name.lower().replace("_", "-")
    options = [OPTIONS[key] for key in keys]
    for option in options:
        if flag in (option.flag, "--" + option.key.replace("_", "-")):
            return option, False
        if not option.value and flag == f"--no-{option.flag[2:]}":
            return option, True
    flags = [option.flag for option in options]
    if prose:
        from difflib import get_close_matches

        if not get_close_matches(flag[:40], flags, n=1, cutoff=0.85):
            return None
    hint = suggest(flag, flags) or f" The options here are {', '.join(flags)}."
    raise BadInput(f"Unknown option {one_line(flag, 40)}.{hint} Text that holds it goes in quotes.")


def _store(args: Args, option: Option, negated: bool, value: str | None, stream: Iterable[Word]) -> None:
    if not option.value:
        if value is not None and value.lower() not in ("true", "false"):
            raise BadInput(f"{option.flag} takes no value.")
        args[option.key] = (value is None or value.lower() == "true") != negated
        return
    if value is None:
        word = next(iter(stream), None)
        if word is None or (not word.quoted and word.text.startswith("--")):
            raise BadInput(f"{option.flag} needs a value, as in {option.flag} {option.value}.")
        value = word.text
    if option.key in REPEATED:
        args.setdefault(option.key, []).append(value)
    else:
        args[option.key] = value
