"""What every tool takes and gives."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from mimo_tui.cancel import Cancel


@dataclass(frozen=True)
class Need:
    """Something that a tool may do only with permission."""

    tool: str
    subject: str
    """The command line, path, host or change, in full, as the user is asked about it."""
    rules: tuple[str, ...]
    """The rules that a lasting yes adds. Together they cover this need, and little else."""
    diff: str = ""


class Refused(Exception):
    """Permission was not given. The model is told, and the turn goes on."""


class NeedsApproval(Exception):
    """Nobody is there to ask, so the turn ends."""

    def __init__(self, need: Need) -> None:
        super().__init__(f"needs permission for {need.tool}: {need.subject}")
        self.need = need


@dataclass(frozen=True)
class Workspace:
    folder: Path
    cancel: Cancel
    require: Callable[[Need], None]
    """Returns once the need is allowed; else raises `Refused` or `NeedsApproval`."""


@dataclass(frozen=True)
class Result:
    text: str
    """What the model is told."""
    summary: str = ""
    """A few words for the transcript row: `exit 1  4.2 s`, `+2 -1`."""
    ok: bool = True
    diff: str = ""
    """A unified diff. Set exactly when a file was changed."""
    unfolded: bool = False
    """Whether the transcript shows `text` without being asked."""


@dataclass(frozen=True)
class Tool:
    name: str
    description: str
    parameters: Mapping[str, Any]
    """A JSON schema."""
    subject: Callable[[Mapping[str, Any]], str]
    """What a call is about, for its transcript row. Takes unchecked arguments and never raises."""
    run: Callable[[Mapping[str, Any], Workspace], Result]
    """Raises `Problem` for bad arguments and failures; the model is given its text."""
