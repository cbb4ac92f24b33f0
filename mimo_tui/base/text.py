"""Making text from outside safe to show and small enough to keep."""

import re
from pathlib import Path

from mimo_tui.base.errors import BadInput

_COLOURS = re.compile(r"\x1b\[[0-9;]{0,40}[mK]")
# Controls, the marks that reorder text, and lone surrogates, which no encoder takes.
_UNSAFE = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")


def _picture(match: re.Match[str]) -> str:
    if match[0] == "\r":
        return ""
    code = ord(match[0])
    return chr(0x2400 + code) if code < 0x20 else "\ufffd"


def printable(text: str) -> str:
    """`text` with nothing that a terminal would obey. Newlines and tabs stay; other controls become pictures."""
    return _UNSAFE.sub(_picture, text)


def without_colours(output: str) -> str:
    """A command's output without its colour codes, which would only be noise as text."""
    return _COLOURS.sub("", output)


def one_line(text: str, limit: int = 200) -> str:
    """A printable single line of at most `limit` characters."""
    line = printable(" ".join(text[: limit * 8].split()))
    return line if len(line) <= limit else line[: limit - 1] + "…"


def clip(text: str, limit: int) -> str:
    """The start and end of `text`, about `limit` characters in all, with a note of what was left out."""
    if len(text) <= limit:
        return text
    half = limit // 2
    return f"{text[:half]}\n[… {len(text) - 2 * half:,} characters left out …]\n{text[-half:]}"


def count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def brief_number(number: float) -> str:
    """41k, 1.2M."""
    for size, suffix in ((1e9, "B"), (1e6, "M"), (1e3, "k")):
        if number >= size * 0.9995:
            return f"{number / size:.3g}{suffix}" if number < size * 1000 else f"{number / size:,.0f}{suffix}"
    return f"{number:.0f}"


def read_text(path: Path, limit: int = 1_000_000) -> str:
    """A file that a person wrote: UTF-8, with or without a BOM, any line ending, at most `limit` characters."""
    try:
        with path.open(encoding="utf-8-sig") as file:
            text = file.read(limit + 1)
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise BadInput(f"{path}, line {line}: not UTF-8 text. Save the file as UTF-8.") from None
    except OSError as error:
        raise BadInput(f"Cannot read {path}: {error.strerror}.") from None
    if "\0" in text:
        raise BadInput(f"{path}: not UTF-8 text. Save the file as UTF-8.")
    if len(text) > limit:
        raise BadInput(f"{path} is over the limit of {limit:,} characters.")
    return text


def is_command(line: str) -> bool:
    """Whether a line starts with a /command, as against a path such as /var/log."""
    return bool(re.match(r"/[\w:.-]*(\s|$)", line))


def fenced(text: str) -> str:
    """`text` in a Markdown fence that nothing in it can close."""
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", text))])
    body = text.removesuffix("\n")
    return f"{fence}\n{body}\n{fence}"
