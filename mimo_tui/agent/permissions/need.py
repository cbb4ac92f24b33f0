"""What a tool asks permission for, and the two ways of not getting it."""

from typing import NamedTuple


class Need(NamedTuple):
    """Something that a tool may do only with permission."""

    tool: str
    subject: str
    """The command line, path, host or change, in full, as the user is asked about it."""
    rules: tuple[str, ...]
    """The rules that a lasting yes adds. Together they cover this need, and little else."""
    diff: str = ""


def exact_rule(tool: str, subject: str) -> str:
    """The rule that covers this subject and no other, whatever characters it holds."""
    return f"{tool}(={subject})"


class Refused(Exception):
    """Permission was not given. The model is told, and the turn goes on."""


class NeedsApproval(Exception):
    """Nobody is there to ask, so the turn ends."""

    def __init__(self, need: Need) -> None:
        super().__init__(f"needs permission for {need.tool}: {need.subject}")
        self.need = need
