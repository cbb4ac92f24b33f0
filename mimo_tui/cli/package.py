"""Noticing that the installed package has been replaced under a running process."""

import os
import sys
from contextlib import suppress
from pathlib import Path

import mimo_tui
from mimo_tui.base.cancel import Cancel
from mimo_tui.base.errors import Problem
from mimo_tui.base.process import run_command

_FOLDER = Path(mimo_tui.__file__).parent


class Package:
    def __init__(self) -> None:
        self._running = self._seen = _stamp()

    def is_replaced(self) -> bool:
        """Whether its files have changed, are as they were at the last call, and make a program that starts."""
        before, self._seen = self._seen, _stamp()
        if self._seen == self._running or self._seen != before:
            return False
        with suppress(Problem):
            probe = [sys.executable, "-m", "mimo_tui", "serve", "--help"]
            return run_command(probe, _FOLDER.parent, timeout=30, cancel=Cancel()).code == 0
        return False


def _stamp() -> int:
    files = set()
    for folder, folders, names in os.walk(_FOLDER):
        folders[:] = [name for name in folders if name != "__pycache__"]
        for name in names:
            with suppress(OSError):
                stat = os.stat(f"{folder}/{name}")
                files.add((folder, name, stat.st_mtime_ns, stat.st_size))
    return hash(frozenset(files))
