"""Rules, and whether they cover what a tool needs.

A rule is a tool's name, `tool(pattern)`, or `tool(=subject)`, which covers exactly that subject.
"""

import os
import re
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path, PurePath
from urllib.parse import urlsplit

from mimo_tui.agent.permissions import path_rules, shell_rules
from mimo_tui.agent.permissions.need import Need
from mimo_tui.agent.permissions.secrets import is_secret
from mimo_tui.base.errors import BadInput, suggest
from mimo_tui.base.text import one_line

_EXAMPLES = {
    "shell": "shell(gh pr *)",
    "read": "read(/var/log/**)",
    "search": "search(/var/log/**)",
    "edit": "edit(src/**)",
    "write": "write(reports/*.md)",
    "fetch": "fetch(api.github.com)",
    "cron": "cron",
}
_ALSO_COVERED_BY = {"write": "edit", "search": "read"}
_RULE = re.compile(r"(\w+)\s*(?:[(（](.*)[)）])?", re.DOTALL)
_HOST = re.compile(r"(\*\.)?[a-z0-9_-]+(\.[a-z0-9_-]+)*|[0-9a-f.]*:[0-9a-f:.]+")


def exact_rule(tool: str, subject: str) -> str:
    """The rule that covers this subject and no other, whatever characters it holds."""
    return f"{tool}(={subject})"


def check_rule(rule: str) -> str:
    """The canonical form of a rule that a person wrote. Raises `BadInput`, with an example."""
    tool, pattern = _parse(rule)
    return f"{tool}({pattern})" if pattern else tool


def allows(rules: Iterable[str], need: Need, folder: Path) -> bool:
    """Whether `rules` cover `need`. Relative paths start at `folder`. A malformed rule covers nothing."""
    patterns = []
    for rule in rules:
        with suppress(BadInput):
            tool, pattern = _parse(rule)
            if tool in (need.tool, _ALSO_COVERED_BY.get(need.tool)):
                patterns.append(pattern)
    if f"={need.subject}" in patterns:
        return True
    patterns = [pattern for pattern in patterns if not pattern.startswith("=")]
    if need.tool in ("read", "search", "edit", "write"):
        return _covers_path(patterns, need, folder)
    if "" in patterns:
        return True
    if need.tool == "shell":
        return shell_rules.covers(patterns, need.subject)
    return any(_covers_host(pattern, need.subject) for pattern in patterns)


def shell_need(line: str) -> Need:
    pattern = shell_rules.suggestion(line)
    rule = f"shell({pattern})"
    narrow = pattern is not None and allows([rule], Need("shell", line, ()), Path())
    return Need("shell", line, (rule if narrow else exact_rule("shell", line),))


def path_need(tool: str, path: Path, *, secret: bool, diff: str = "") -> Need:
    """The need for a resolved path. Its rule is absolute, so that it means the same in every project.

    A secret gets the exact form of rule, by which `allows` knows that no wildcard may cover it.
    """
    name = str(path)
    if secret or "*" in name or not name.isprintable() or name != name.strip():
        return Need(tool, name, (exact_rule(tool, name),), diff)
    # Once a new file is written, the next change to it is an edit.
    covering = "edit" if tool == "write" else tool
    return Need(tool, name, (check_rule(f"{covering}({name})"),), diff)


def host_need(host: str, port: int) -> Need:
    address = _address(host, port)
    return Need("fetch", address, (f"fetch({address})" if _is_plain_host(host) else exact_rule("fetch", address),))


def _parse(rule: str) -> tuple[str, str]:
    """The tool and the canonical pattern, which is empty for a bare name."""
    found = _RULE.fullmatch(rule.strip())
    if not found:
        raise BadInput(f"Not a rule: {one_line(rule, 80)!r}. Write one like shell(gh pr *), edit(src/**) or fetch.")
    tool, inside = found[1].lower(), found[2]
    if tool not in _EXAMPLES:
        hint = " Did you mean shell?" if tool in ("bash", "sh") else suggest(tool, _EXAMPLES)
        raise BadInput(
            f"No tool is called {one_line(tool, 40)}.{hint} Rules name {', '.join(_EXAMPLES)}, as in shell(gh pr *)."
        )
    try:
        return tool, "" if inside is None else _canonical(tool, inside)
    except ValueError as error:
        raise BadInput(f"Bad rule {one_line(rule, 80)}: {error}. Write one like {_EXAMPLES[tool]}.") from None


def _canonical(tool: str, inside: str) -> str:
    if inside.lstrip().startswith("="):
        return inside.lstrip()
    pattern = inside.strip()
    if not pattern:
        raise ValueError("the brackets are empty")
    if pattern == "*" and tool in ("shell", "fetch", "cron"):
        return ""
    if tool == "cron":
        raise ValueError("cron takes no pattern")
    if tool == "shell":
        return shell_rules.canonical(pattern)
    if tool == "fetch":
        return _address(*_host_and_port(pattern))
    return path_rules.canonical(f"{pattern}/" if tool == "search" and "*" not in pattern else pattern)


def _covers_path(patterns: list[str], need: Need, folder: Path) -> bool:
    path = PurePath(os.path.normpath(folder.resolve() / need.subject))
    # Git runs what its hooks and settings name, so changing them is as good as running a command.
    in_git = need.tool in ("edit", "write") and ".git" in (part.lower() for part in path.parts)
    if in_git or is_secret(path) or exact_rule(need.tool, need.subject) in need.rules:
        patterns = [pattern for pattern in patterns if pattern and "*" not in pattern]
    if need.tool == "search" and not os.path.isfile(path):
        patterns = [pattern for pattern in patterns if pattern.rpartition("/")[2] in ("", "**")]
    return any(not pattern or path_rules.matches(pattern, path, folder) for pattern in patterns)


def _covers_host(pattern: str, address: str) -> bool:
    wanted_host, wanted_port = _host_and_port(pattern)
    try:
        host, port = _host_and_port(address)
    except ValueError:
        return False
    return wanted_port in (None, port) and path_rules.name_matches(wanted_host, host)


def _host_and_port(address: str) -> tuple[str, int | None]:
    url = urlsplit(address if "://" in address else f"//{address}")
    host = (url.hostname or "").rstrip(".").encode("idna").decode()
    if url.path.strip("/*") or url.query or url.fragment or "@" in url.netloc or not _HOST.fullmatch(host):
        raise ValueError("it takes a host, or a host and a port")
    return host, url.port


def _is_plain_host(host: str) -> bool:
    try:
        return "*" not in host and _host_and_port(_address(host, None))[0] == host
    except ValueError:
        return False


def _address(host: str, port: int | None) -> str:
    return (f"[{host}]" if ":" in host else host) + ("" if port is None else f":{port}")
