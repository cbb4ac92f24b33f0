"""Rolling copies of the store, and bringing one back."""

import os
import sqlite3
import time
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path

from mimo_tui.base.posix import FileLock
from mimo_tui.store.database import Database
from mimo_tui.store.files import DamagedStore, StoreError, beside, copy_store, fault_in

_BYTES_PER_SECOND = 5_000
"""A store is copied at most this fast on average, so a small one is copied often and a large one daily."""
_LONGEST_GAP = 86_400
_COPIES = (".backup", ".backup.old")
_LOGS = ("-wal", "-shm", "-journal")


def backups(store: Path) -> list[Path]:
    """The copies that exist, newest first."""
    return [path for ending in _COPIES if (path := beside(store, ending)).exists()]


def soundest(store: Path) -> Path | None:
    """The newest copy that is sound."""
    return next((path for path in backups(store) if not damage_in(path)), None)


def damage_in(store: Path) -> str:
    """Reads all of a store or a copy; empty if it is sound."""
    with _explained(f"{store} could not be read"):
        return fault_in(store)


def last_written(store: Path) -> float:
    """Now, if the file is gone."""
    try:
        written = store.stat().st_mtime
    except FileNotFoundError:
        return time.time()
    with suppress(FileNotFoundError):
        if (log := beside(store, "-wal").stat()).st_size:  # a mere reader makes an empty one
            return max(written, log.st_mtime)
    return written


def is_due(store: Path) -> bool:
    try:
        copy = beside(store, _COPIES[0]).stat()
    except FileNotFoundError:
        return True
    gap = min(copy.st_size / _BYTES_PER_SECOND, _LONGEST_GAP)
    age = time.time() - copy.st_mtime
    return age < -gap or (age > gap and last_written(store) >= copy.st_mtime)


def back_up(store: Path) -> None:
    """Copy the store, unless another process is doing so. Only a sound copy replaces an earlier one."""
    newest, older = (beside(store, ending) for ending in _COPIES)
    with _explained("The store could not be backed up"), _drafting(store) as draft:
        if draft is None:
            return
        began = time.time()
        if fault := fault_in(store) or copy_store(store, draft):
            raise DamagedStore(store, fault)
        os.utime(draft, (began, began))  # a write made meanwhile must count as newer than the copy
        if newest.exists() and not fault_in(newest, "quick_check"):
            newest.replace(older)
        draft.replace(newest)


def place_to_keep(store: Path) -> Path:
    return beside(store, f".damaged-{time.strftime('%Y%m%d-%H%M%S')}-{os.urandom(2).hex()}")


def restore(store: Path, copy: Path | None, kept: Path, mend: Callable[[Database], None]) -> None:
    """Keep a damaged store as `kept`, and put `copy` or else an empty store in its place.

    `mend` is given the new store before any other process can see it.
    """
    with _explained("The store could not be restored"), _drafting(store) as draft:
        if draft is None:
            raise StoreError("Another process is copying or restoring the store. Try again in a moment.")
        if not fault_in(store):
            raise StoreError(f"The store {store} is sound, so it was not replaced.")
        if copy and (fault := copy_store(copy, draft, journal="WAL")):
            raise StoreError(f"The backup {copy} is damaged ({fault}).")
        with closing(Database(draft, keep_old=False)) as db, db.write(sync=True):
            mend(db)
        with suppress(FileNotFoundError):
            os.link(store, kept)  # at no moment is there no store, which another process would make anew
        # Copies that could not be used may still be of use to someone, and the next backup would push them out.
        for ending in _LOGS if copy else _LOGS + _COPIES:
            with suppress(FileNotFoundError):
                beside(store, ending).rename(beside(kept, ending))
        draft.replace(store)


@contextmanager
def _explained(failure: str) -> Iterator[None]:
    try:
        yield
    except (OSError, sqlite3.Error) as error:
        raise StoreError(f"{failure}: {getattr(error, 'strerror', error)}.") from None


@contextmanager
def _drafting(store: Path) -> Iterator[Path | None]:
    """A free name to build a store under, or None if another process has it."""
    draft = beside(store, ".draft")
    if not (lock := FileLock.take(beside(store, ".backup.lock"))):
        yield None
        return
    try:
        _remove(draft)
        yield draft
    finally:
        _remove(draft)
        lock.release()


def _remove(draft: Path) -> None:
    for ending in ("", *_LOGS):
        with suppress(OSError):
            beside(draft, ending).unlink()
