"""Working in the user's own folder, with no sandbox."""

import os
from pathlib import Path
from typing import NamedTuple

from mimo_tui.base.cancel import Cancel
from mimo_tui.base.files import replace_file
from mimo_tui.base.process import Finished, run_command


class InPlace(NamedTuple):
    folder: Path

    def run(self, line: str, *, timeout: float, cancel: Cancel, limit: int = 30_000, strict: bool = False) -> Finished:
        return run_command(line, self.folder, timeout=timeout, cancel=cancel, limit=limit, strict=strict)

    def write(self, path: Path, data: bytes) -> None:
        # A rename would replace even a read-only file, and `access` lets root write to anything.
        if path.exists() and not (path.stat().st_mode & 0o222 and os.access(path, os.W_OK)):
            raise PermissionError("the file is read-only")
        path.parent.mkdir(parents=True, exist_ok=True)
        replace_file(path, data)
