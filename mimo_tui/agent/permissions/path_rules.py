"""The patterns of `read(...)`, `search(...)`, `edit(...)` and `write(...)` rules."""

import glob
import os
from collections.abc import Sequence
from fnmatch import fnmatchcase
from pathlib import Path, PurePath


def canonical(pattern: str) -> str:
    """`pattern` without `./` and doubled slashes; a folder (`src/`) becomes `src/**`. Raises ValueError."""
    if ".." in (pattern if pattern.startswith("~") else pattern.partition("*")[2]).split("/"):
        raise ValueError("`..` cannot follow a wildcard or `~`")
    if not pattern.isprintable():
        raise ValueError("the path holds a control character")
    folder = pattern.rpartition("/")[2] in ("", ".", "..") or pattern == "~"
    tidy = os.path.normpath(f"{pattern}/**" if folder else pattern)
    return f"./{tidy}" if tidy[0] in "=~ " and tidy[0] != pattern[0] else tidy


def matches(pattern: str, path: PurePath, folder: Path) -> bool:
    """Whether a canonical pattern names `path`, whose links are resolved.

    Links in the pattern are not followed, or whoever can make a link could move the rule.
    """
    start, wanted = _anchored(pattern, folder)
    if not path.is_relative_to(start):
        return False
    parts = path.relative_to(start).parts
    reached = {0}
    for name in wanted:
        if name == "**":
            reached = set(range(min(reached, default=len(parts) + 1), len(parts) + 1))
        else:
            reached = {index + 1 for index in reached if index < len(parts) and name_matches(name, parts[index])}
    return len(parts) in reached


def name_matches(pattern: str, name: str) -> bool:
    """Only `*` is special, so `[id].tsx` names itself."""
    return fnmatchcase(name, "*".join(map(glob.escape, pattern.split("*"))))


def _anchored(pattern: str, folder: Path) -> tuple[Path, Sequence[str]]:
    parts = [part for part in pattern.split("/") if part]
    if pattern.startswith("~/"):
        return Path.home().resolve(), parts[1:]
    if pattern.startswith("/"):
        # Only root can make a link at the top, such as /tmp on macOS, so that one is followed.
        return (Path("/"), parts) if "*" in parts[0] else (Path("/", parts[0]).resolve(), parts[1:])
    ups = parts.count("..")
    return folder.resolve().joinpath(*parts[:ups]).resolve(), [part for part in parts[ups:] if part != "."]
