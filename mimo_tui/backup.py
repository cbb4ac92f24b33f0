"""Rolling copies of the store, and bringing one back."""

import os
import sqlite3
import time
from contextlib import closing, suppress
from pathlib import Path

from mimo_tui.database import StoreError
from mimo_tui.posix import FileLock

_BYTES_PER_SECOND = 5_000
"""A store is copied at most this fast on average, so a small one is copied often and a large one daily."""
_LONGEST_GAP = 86_400
_PARTS = ("", "-wal", "-shm")


def backups(store: Path) -> list[Path]:
    """The copies that exist, newest first."""
    return [path for path in (_beside(store, ".backup"), _beside(store, ".backup.old")) if path.exists()]


def last_written(store: Path) -> float:
    return max((stat.st_mtime for stat in _stats(store) if stat.st_size), default=0)


def size(store: Path) -> int:
    return sum(stat.st_size for stat in _stats(store))


def is_due(store: Path) -> bool:
    copies = backups(store)
    if not copies:
        return True
    copy = copies[0].stat()
    gap = min(copy.st_size / _BYTES_PER_SECOND, _LONGEST_GAP)
    return last_written(store) > copy.st_mtime and abs(time.time() - copy.st_mtime) > gap


def back_up(store: Path) -> None:
    """Copy the store, unless another process is doing so. Only a sound copy replaces an earlier one."""
    draft, newest = _beside(store, ".backup.new"), _beside(store, ".backup")
    lock = None
    try:
        if lock := FileLock.take(_beside(store, ".backup.lock")):
            _copy(store, draft)
            with suppress(FileNotFoundError):
                newest.replace(_beside(store, ".backup.old"))
            draft.replace(newest)
    except (OSError, sqlite3.Error) as error:
        raise StoreError(f"The store could not be backed up: {error}.") from None
    finally:
        if lock:
            draft.unlink(missing_ok=True)
            lock.release()


def fault_in(store: Path) -> str:
    """What is wrong with a store or a copy of one; empty if it is sound."""
    if store.stat().st_size < 512:
        return "the file is cut short"
    try:
        with closing(_read(store)) as connection:
            verdict: str = connection.execute("PRAGMA quick_check(1)").fetchone()[0]
            if not connection.execute("PRAGMA user_version").fetchone()[0]:
                return "it is not a mimo-tui store"
    except sqlite3.DatabaseError as error:
        return str(error)
    return "" if verdict == "ok" else verdict


def restore(store: Path) -> tuple[Path, Path | None]:
    """Set the store aside, and put the newest sound copy in its place. Gives where it went, and the copy if any."""
    kept, draft = _beside(store, f".damaged-{time.strftime('%Y%m%d-%H%M%S')}-{os.getpid()}"), _beside(store, ".new")
    copy = next((path for path in backups(store) if not fault_in(path)), None)
    try:
        if copy:
            _copy(copy, draft)
            with closing(sqlite3.connect(draft)) as connection:
                connection.execute("PRAGMA journal_mode = WAL")
        for part in _PARTS:
            with suppress(FileNotFoundError):
                _beside(store, part).rename(_beside(kept, part))
        if copy:
            draft.rename(store)
    except (OSError, sqlite3.Error) as error:
        raise StoreError(f"The store could not be restored: {error}.") from None
    return kept, copy


def _copy(source: Path, target: Path) -> None:
    target.unlink(missing_ok=True)
    target.touch(0o600)
    with closing(_read(source)) as original, closing(sqlite3.connect(target)) as copy:
        original.backup(copy)
        copy.execute("PRAGMA journal_mode = DELETE")
    if fault := fault_in(target):
        raise sqlite3.DatabaseError(f"it is damaged ({fault}); run `mimo-tui doctor`")


def _read(store: Path) -> sqlite3.Connection:
    return sqlite3.connect(f"{store.absolute().as_uri()}?mode=ro", uri=True)


def _beside(store: Path, ending: str) -> Path:
    return store.with_name(store.name + ending)


def _stats(store: Path) -> list[os.stat_result]:
    found = []
    for part in _PARTS[:2]:
        with suppress(FileNotFoundError):
            found.append(_beside(store, part).stat())
    return found
