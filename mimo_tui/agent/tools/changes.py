"""Changing a file, for `edit` and `write`: ask with a diff, check that it still holds, and replace in one step."""

import os
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from mimo_tui.agent.permissions.rules import path_need
from mimo_tui.agent.tools.base import Result, ToolContext
from mimo_tui.agent.tools.diff import unified_diff
from mimo_tui.agent.tools.files import Target, open_regular, refuse_binary, reporting
from mimo_tui.base import posix
from mimo_tui.base.errors import Problem

_MOST_BYTES = 5_000_000
_BOM = "\ufeff"


def change_file(tool: str, target: Target, context: ToolContext, change: Callable[[str | None], str]) -> Result:
    """Replace the file's text, which is None if there is no file, with what `change` makes of it.

    `change` is not given the BOM, and gets undecodable bytes as lone surrogates; both are written back as they were.
    """

    def ask(diff: str) -> None:
        context.require(path_need(tool, target.path, secret=target.secret, diff=diff))

    try:
        before = _load(target)
        after = _changed(before, change)
    except Problem:
        # The error would tell the model something about the file's text, so it needs permission too.
        if not target.free_to_read:
            ask("")
        raise
    if after == before:
        if not target.free_to_read:
            ask("")
        return Result(f"{target.name} already has this text.", "no change")
    diff, summary = unified_diff(target.name, before, after)
    ask(diff)
    if context.cancel.is_set:
        raise Problem("Cancelled. Nothing was written.")
    if os.path.realpath(target.path) != str(target.path) or _load(target) != before:
        raise Problem(f"{target.name} changed while waiting for permission, so nothing was written. Read it again.")
    with reporting("write", target):
        _replace(target.path, after)
    return Result(f"{'Created' if before is None else 'Changed'} {target.name}: {summary} lines.", summary, diff=diff)


def with_endings_of(model: str, text: str) -> str:
    """`text` with the line ending that `model` mostly has; unchanged if that has none."""
    if "\n" not in model:
        return text
    ending = "\r\n" if model.count("\r\n") * 2 > model.count("\n") else "\n"
    return text.replace("\r\n", "\n").replace("\n", ending)


def _load(target: Target) -> bytes | None:
    with reporting("read", target), suppress(FileNotFoundError), open_regular(target) as file:
        data = file.read(_MOST_BYTES + 1)
        if len(data) > _MOST_BYTES:
            raise Problem(f"{target.name} is over {_MOST_BYTES:,} bytes, too large to change with this tool.")
        refuse_binary(data, target)
        return data
    return None


def _changed(before: bytes | None, change: Callable[[str | None], str]) -> bytes:
    old = None if before is None else before.decode(errors="surrogateescape")
    bom = _BOM if old and old.startswith(_BOM) else ""
    after = (bom + change(old and old.removeprefix(bom)).removeprefix(bom)).encode(errors="surrogateescape")
    refuse_too_large(len(after))
    return after


def refuse_too_large(size: int) -> None:
    if size > _MOST_BYTES:
        raise Problem(f"The result would be over the limit of {_MOST_BYTES:,} bytes.")


def _replace(path: Path, data: bytes) -> None:
    original = path.stat() if path.exists() else None
    if original and not (original.st_mode & 0o222 and os.access(path, os.W_OK)):
        raise PermissionError("the file is read-only")
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".mimo-tui-{os.urandom(6).hex()}")
    try:
        with open(draft, "xb", opener=lambda name, flags: os.open(name, flags, 0o600 if original else 0o666)) as file:
            file.write(data)
            file.flush()
            if original:
                posix.copy_access(original, file.fileno())
            os.fsync(file.fileno())
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)
