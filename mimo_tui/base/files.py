"""Replacing a file in one step."""

import os
from pathlib import Path

from mimo_tui.base import posix


def replace_file(path: Path, data: bytes, *, private: bool = False) -> None:
    """Readers see the old file or the new one, also after a crash.

    It keeps its mode and owner, unless it is `private`: then only the user can read it.
    """
    original = path.stat() if path.exists() else None
    mode = 0o600 if private or original else 0o666
    draft = path.with_name(f".mimo-tui-{os.urandom(6).hex()}")
    try:
        with open(draft, "xb", opener=lambda name, flags: os.open(name, flags, mode)) as file:
            file.write(data)
            file.flush()
            if original and not private:
                posix.copy_access(original, file.fileno())
            os.fsync(file.fileno())
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)
