"""A conversation's entries, as they are shown."""

import re
from collections.abc import Sequence
from datetime import datetime
from typing import Literal, NamedTuple, Protocol

EntryKind = Literal["user", "reply", "reasoning", "tool", "fire", "quiet", "notice", "error"]
EntryState = Literal["running", "ok", "failed"]
_HUNK = r"@@ -\d+(?:,\d+)? \+(\d+)(?:,\d+)? @@"
_GIST_SOURCE = 2000
_MARKUP = (
    (r"(?m)^ *(```.*|[-|:= ]{3,}$|#{1,6} |> )", ""),
    (r"(?m)^ *[-*] ", "• "),
    (r"(?m)^\| | \|$", ""),
    (r"\[([^][\n]+)\]\([^()\s]+\)", r"\1"),
    (r"(?<![\w*])(\*{1,3})(?=\S)([^*\n]+)(?<=\S)\1(?![\w*])", r"\2"),
    (r"`([^`\n]+)`", r"\1"),
)


def opens_difference(line: str) -> bool:
    """Whether a watch's difference starts with this line."""
    return bool(re.fullmatch(rf"{_HUNK}|exit status -?\d+ → -?\d+", line))


def diff_line(line: str, number: int) -> str | None:
    """A line of a unified diff, counted from 0, as people are shown it. None for one that tells them nothing."""
    if number < 2 and line.startswith(("--- a/", "--- /dev/null", "+++ b/")):
        return None
    if hunk := re.fullmatch(_HUNK, line):
        return f"⋯ line {hunk[1]}" if int(hunk[1]) > 1 else None
    return line


def gist(report: str) -> str:
    """The start of a report, fit to be quoted on one line: Markdown less its marks, or a difference's changes."""
    text = report[:_GIST_SOURCE]
    if opens_difference(text.partition("\n")[0]):
        return "\n".join(line for line in text.split("\n") if not line.startswith((" ", "@@")))
    for pattern, plain in _MARKUP:
        text = re.sub(pattern, plain, text, flags=re.ASCII)
    return text


class Entry(NamedTuple):
    """One block of a transcript.

    user, notice, error   `text`, verbatim
    reply, reasoning      `text`, Markdown; reasoning is folded
    tool                  `title` (the tool), `subject`, `note` (its outcome); `text` is folded output or a diff
    fire                  a clock row: `title` (the task), `note` (lateness, merges, exit status); `text` is the
                          prompt, reminder or command output, verbatim
    quiet                 a one-line clock row: `title`, `note` (`6 quiet runs, last 14:31`); `text` is folded
    """

    id: int
    kind: EntryKind
    at: datetime
    text: str = ""
    title: str = ""
    subject: str = ""
    note: str = ""
    state: EntryState = "ok"
    is_diff: bool = False
    unfolded: bool = False
    """Show a tool's output without being asked, as for a command that the user typed."""


class EntrySource(Protocol):
    """One conversation's saved transcript. Ids ascend in the order of showing."""

    def ids(self) -> list[int]: ...

    def entries(self, ids: Sequence[int]) -> list[Entry]:
        """Those of `ids` that still exist, in order. A `running` entry comes without its streamed text."""

    def search(self, text: str) -> list[int]:
        """The entries that hold `text`, in any letter case."""
