"""One HTTP request, limited in size and time. Importing this loads httpx."""

import queue
import socket
import threading
import zlib
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import httpx

from mimo_tui import __version__
from mimo_tui.base.cancel import Cancel
from mimo_tui.base.errors import BadInput, Problem
from mimo_tui.base.text import one_line

_MOST_BYTES = 2_000_000
_HEADERS = {"User-Agent": f"mimo-tui/{__version__}", "Accept-Encoding": "gzip"}


@dataclass(frozen=True)
class Page:
    status: int
    text: str = ""
    size: int = 0
    redirect: str = ""


def web_address(address: str) -> httpx.URL:
    try:
        url = httpx.URL(address)
        if url.scheme in ("http", "https") and url.host and (url.port is None or 0 < url.port < 65536):
            return url
    except (httpx.InvalidURL, ValueError):
        pass
    raise BadInput(f"{one_line(address, 100)} is not an http(s) URL, such as https://example.com/page.")


def download(url: httpx.URL, seconds: float, cancel: Cancel) -> Page:
    """GET `url`, following no redirect. It runs on its own thread, since a name lookup cannot be interrupted."""
    outcomes: queue.SimpleQueue[Page | str] = queue.SimpleQueue()
    over = Cancel()
    try:
        with cancel.waking(lambda: outcomes.put("cancelled")):
            if not cancel.is_set:
                threading.Thread(target=lambda: outcomes.put(_attempt(url, seconds, over)), daemon=True).start()
            outcome = outcomes.get(timeout=seconds)
    except queue.Empty:
        outcome = f"timed out after {seconds:g} s"
    finally:
        over.set("over")
    if isinstance(outcome, str):
        raise Problem(f"Cannot fetch from {url.host}: {outcome}.")
    return outcome


def _attempt(url: httpx.URL, seconds: float, over: Cancel) -> Page | str:
    """The page, or why there is none. The connection is cut once `over` is set."""
    sockets: list[socket.socket] = []

    def hang_up() -> None:
        for each in sockets:
            with suppress(OSError):
                each.shutdown(socket.SHUT_RDWR)

    def trace(event: str, details: Mapping[str, Any]) -> None:
        if event.endswith("connect_tcp.complete"):
            # A copy, because starting TLS detaches the original.
            sockets.append(details["return_value"].get_extra_info("socket").dup())
            if over.is_set:
                hang_up()

    use_proxies = url.host not in ("localhost", "127.0.0.1", "::1")
    try:
        with (
            over.waking(hang_up),
            httpx.Client(headers=_HEADERS, timeout=seconds + 1, trust_env=use_proxies) as client,
            client.stream("GET", url, extensions={"trace": trace}) as response,
        ):
            return _page(response)
    except Exception as error:  # From the network, a codec or the HTML parser: the waiting thread reports it.
        return one_line(str(error) or type(error).__name__).rstrip(".")
    finally:
        for each in sockets:
            each.close()


def _page(response: httpx.Response) -> Page:
    if response.next_request:
        return Page(response.status_code, redirect=str(response.next_request.url))
    kind = response.headers.get("content-type", "").partition(";")[0].strip().lower()
    body = _body(response)
    text = body[:_MOST_BYTES].decode(response.encoding or "utf-8", errors="replace").removeprefix("\ufeff")
    if "\0" in text or kind == "application/pdf":
        raise Problem(f"the reply is {kind or 'binary'}, not text")
    if kind in ("text/html", "application/xhtml+xml"):
        text = _html_as_text(text, str(response.url))
    if len(body) > _MOST_BYTES:
        text += f"\n[The download was cut at {_MOST_BYTES:,} bytes.]"
    return Page(response.status_code, text, len(body))


def _body(response: httpx.Response) -> bytearray:
    """Up to a little over the limit. httpx would unpack each chunk whole, however large that makes it."""
    packed = response.headers.get("content-encoding", "").lower() in ("gzip", "deflate")
    unpacker = zlib.decompressobj(zlib.MAX_WBITS | 32)
    body = bytearray()
    for chunk in response.iter_raw():
        body += unpacker.decompress(chunk, _MOST_BYTES + 1) if packed else chunk
        if len(body) > _MOST_BYTES or unpacker.eof:
            break
    return body


def _html_as_text(html: str, address: str) -> str:
    from html2text import HTML2Text

    converter = HTML2Text(baseurl=address, bodywidth=0)
    converter.ignore_images = True
    converter.unicode_snob = True
    return converter.handle(html).strip()
