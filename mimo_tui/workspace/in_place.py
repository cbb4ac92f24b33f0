"""Working in the user's own folder, with no sandbox."""

from dataclasses import dataclass
from pathlib import Path

from mimo_tui.base.cancel import Cancel
from mimo_tui.base.process import Finished, run_command


@dataclass(frozen=True)
class InPlace:
    folder: Path

    def run(self, line: str, *, timeout: float, cancel: Cancel, limit: int = 30_000, strict: bool = False) -> Finished:
        return run_command(line, self.folder, timeout=timeout, cancel=cancel, limit=limit, strict=strict)
