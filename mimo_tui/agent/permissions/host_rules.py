"""The patterns of `fetch(...)` rules: a host or `*.domain`, with or without a port."""

import re
from collections.abc import Sequence
from pathlib import Path
from urllib.parse import urlsplit

from mimo_tui.agent.permissions.need import Need

_HOST = re.compile(r"(\*\.)?[a-z0-9_-]+(\.[a-z0-9_-]+)*|[0-9a-f.]*:[0-9a-f:.]+")


def canonical(pattern: str) -> str:
    return address_of(*_host_and_port(pattern))


def covers(patterns: Sequence[str], need: Need, folder: Path) -> bool:
    try:
        host, port = _host_and_port(need.subject)
    except ValueError:
        return False
    return any(
        wanted_port in (None, port) and (host.endswith(wanted[1:]) if wanted.startswith("*") else host == wanted)
        for wanted, wanted_port in map(_host_and_port, patterns)
    )


def _host_and_port(address: str) -> tuple[str, int | None]:
    url = urlsplit(address if "://" in address else f"//{address}")
    host = (url.hostname or "").rstrip(".").encode("idna").decode()
    if url.path.strip("/*") or url.query or url.fragment or "@" in url.netloc or not _HOST.fullmatch(host):
        raise ValueError("it takes a host, or a host and a port")
    return host, url.port


def is_plain_host(host: str) -> bool:
    try:
        return "*" not in host and _host_and_port(address_of(host, None))[0] == host
    except ValueError:
        return False


def address_of(host: str, port: int | None) -> str:
    return (f"[{host}]" if ":" in host else host) + ("" if port is None else f":{port}")
