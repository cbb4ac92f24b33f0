"""Which hosts are alive and who has a conversation open, told by file locks that die with their process."""

import os
from pathlib import Path
from typing import Literal, NamedTuple

from mimo_tui.base.posix import FileLock, is_locked
from mimo_tui.store.files import StoreError

Role = Literal["window", "serve", "guest"]
"""A guest runs only what it was asked to, and fires nothing that falls due."""


class HostName(NamedTuple):
    """Joined with dashes, it names the host's lock file and marks its runs."""

    role: str
    process: str
    nonce: str

    @property
    def id(self) -> str:
        return "-".join(self)

    def __str__(self) -> str:
        return f"{'a shell command' if self.role == 'guest' else self.role} (process {self.process})"


class Presence:
    def __init__(self, data: Path) -> None:
        self._folder = data / "locks"

    def join(self, role: Role) -> tuple[str, FileLock]:
        """A new host's name, and the lock that shows it to be alive."""
        while True:
            name = HostName(role, str(os.getpid()), os.urandom(3).hex()).id
            if lock := self._take(f"{name}.host"):
                return name, lock

    def is_alive(self, host: str) -> bool:
        return is_locked(self._folder / f"{host}.host")

    def hosts(self) -> list[HostName]:
        return [
            HostName(*path.stem.split("-", 2)) for path in sorted(self._folder.glob("*-*-*.host")) if is_locked(path)
        ]

    def anyone_fires(self, *, besides: str = "") -> bool:
        return any(host.id != besides and host.role != "guest" for host in self.hosts())

    def take_conversation(self, conversation: str) -> FileLock | None:
        return self._take(f"{conversation}.chat")

    def is_open(self, conversation: str) -> bool:
        """In any process, this one included."""
        return is_locked(self._folder / f"{conversation}.chat")

    def open_conversations(self) -> list[str]:
        return [path.stem for path in self._folder.glob("*.chat") if is_locked(path)]

    def sweep(self) -> None:
        """Remove the files of processes that died."""
        for path in self._folder.glob("*"):
            if not is_locked(path) and (lock := self._take(path.name)):
                lock.release()

    def _take(self, name: str) -> FileLock | None:
        try:
            self._folder.mkdir(mode=0o700, exist_ok=True)
            return FileLock.take(self._folder / name)
        except OSError as error:
            raise StoreError(f"Cannot make a lock file in {self._folder}: {error.strerror}.") from None
