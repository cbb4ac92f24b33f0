"""Changing a TOML file that a person also edits."""

import os
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import tomlkit

from mimo_tui.base.errors import Problem
from mimo_tui.base.files import replace_file
from mimo_tui.base.posix import FileLock
from mimo_tui.base.text import read_text

_LOCK_WAIT_S = 5


def edit_toml(path: Path, change: Callable[[Any], None], check: Callable[[str], object]) -> None:
    """Apply `change` to the document, all or nothing. `check` raises for text that must not be read or saved."""
    try:
        path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        target = Path(os.path.realpath(path))
        lock = _lock(target.with_name(f".{target.name}.lock"))
        try:
            source = read_text(target) if target.exists() else ""
            check(source)
            document = tomlkit.parse(source)
            change(document)
            source = tomlkit.dumps(document)
            check(source)
            replace_file(target, source.encode(errors="replace"), private=True)
        finally:
            lock.release()
    except OSError as error:
        raise Problem(f"Cannot save {path}: {error.strerror}.") from None


def _lock(path: Path) -> FileLock:
    deadline = time.monotonic() + _LOCK_WAIT_S
    while not (lock := FileLock.take(path)):
        if time.monotonic() > deadline:
            raise Problem(f"Cannot save the settings: another mimo-tui holds {path}. Try again.")
        time.sleep(0.005)
    return lock
