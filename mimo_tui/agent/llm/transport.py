"""HTTP that can be cancelled at any moment. Importing this module imports httpx, so it is imported late."""

import functools
import ipaddress
import re
import socket
import ssl
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from queue import SimpleQueue
from typing import Any
from urllib.request import getproxies, proxy_bypass

# httpx would load click, rich and Pygments for a command line of its own; it does without if that import fails.
if "httpx" not in sys.modules:
    sys.modules["httpx._main"] = None  # type: ignore[assignment]

import httpcore
import httpx

from mimo_tui import __version__
from mimo_tui.agent.llm.chunks import ChunkMerger
from mimo_tui.agent.llm.faults import Fault, masked
from mimo_tui.agent.llm.providers import Provider
from mimo_tui.base.cancel import Cancel

_CONNECT_S = 15
_KEEP_ALIVE_S = 60
_MOST_IDLE = 8
_BATCH = 65_536

_Route = tuple[str, str]
"""A base URL, and the proxy that leads there."""

_idle: list["Line"] = []
_idle_lock = threading.Lock()


class Line:
    """One connection, used by one request at a time, so that its socket is known and can be shut from outside."""

    def __init__(self, route: _Route) -> None:
        self.route = route
        self.patience: float | None = None
        """Seconds to wait for more of this response, in place of the provider's setting."""
        self._socket: socket.socket | None = None
        self._merger: ChunkMerger | None = None
        self._cut = False
        url, proxy = route
        self._transport = httpx.HTTPTransport(
            # Loading the certificates takes longer than all else, and plain HTTP never looks at them.
            verify=_certificates() if url.startswith("https:") else ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT),
            proxy=proxy or None,
            limits=httpx.Limits(keepalive_expiry=_KEEP_ALIVE_S),
        )

    def send(self, request: httpx.Request, cancel: Cancel) -> httpx.Response:
        """The response, once its headers are here. Nothing can wake a name look-up, so another thread does the wait."""
        answers: SimpleQueue[httpx.Response | Exception] = SimpleQueue()

        def wait() -> None:
            try:
                answers.put(self._transport.handle_request(request))
            except Exception as error:
                answers.put(error)

        self.patience = self._merger = None
        request.extensions["trace"] = self._trace
        threading.Thread(target=wait, name="request", daemon=True).start()
        with cancel.waking(lambda: answers.put(httpx.ReadError("cancelled"))):
            answer = answers.get()
        if isinstance(answer, Exception):
            raise answer
        return answer

    def cut(self) -> None:
        """Wake whatever waits on the socket, and tell the server to stop writing."""
        self._cut = True
        if self._socket:
            with suppress(OSError):
                socket.socket.shutdown(self._socket, socket.SHUT_RDWR)  # SSLSocket's own is not thread-safe

    def close(self) -> None:
        self.cut()
        self._transport.close()

    def _trace(self, event: str, info: dict[str, Any]) -> None:
        if event.endswith(("connect_tcp.complete", "start_tls.complete")):
            stream = info["return_value"]
            self._socket = stream.get_extra_info("socket")
            stream.read = functools.partial(self._read, stream.read, self._socket)
            if self._cut:
                self.cut()
        elif event == "http11.receive_response_headers.started":
            self._merger = ChunkMerger()

    def _read(
        self, read: Callable[[int, float | None], bytes], sock: object, max_bytes: int, timeout: float | None = None
    ) -> bytes:
        """All that has arrived, as one chunk."""
        if self._merger is None:  # a SOCKS handshake
            return read(max_bytes, timeout)
        while True:
            parts = [read(max_bytes, self.patience or timeout)]
            if isinstance(sock, ssl.SSLSocket):  # which gives one record, and so one token, at a time
                size = 0
                with suppress(httpcore.ReadError):
                    while parts[-1] and (size := size + len(parts[-1])) < _BATCH:
                        parts.append(read(max_bytes, 0))
            if (merged := self._merger.feed(b"".join(parts))) or not parts[0]:
                return merged


@functools.cache
def _certificates() -> ssl.SSLContext:
    return httpx.create_ssl_context()


def _proxy_for(url: httpx.URL) -> str:
    with suppress(ValueError):
        if url.host == "localhost" or ipaddress.ip_address(url.host).is_loopback:
            return ""
    proxies = getproxies()
    proxy = proxies.get(url.scheme) or proxies.get("all")
    if not proxy or proxy_bypass(url.netloc.decode()):
        return ""
    return proxy.replace("socks://", "socks5://") if "://" in proxy else f"http://{proxy}"


def _take(provider: Provider) -> Line:
    try:
        route = (provider.base_url, _proxy_for(httpx.URL(provider.base_url)))
        with _idle_lock:
            for line in reversed(_idle):
                if line.route == route:
                    _idle.remove(line)
                    return line
        return Line(route)
    except OSError as error:
        raise Fault("failed", f"Cannot load the certificates: {error}. Check SSL_CERT_FILE.") from None
    except (ValueError, httpx.InvalidURL):  # whose text may hold the proxy's password
        advice = "Check the base URL, and HTTPS_PROXY and ALL_PROXY, which read like http://host:port."
        raise Fault("failed", f"Cannot use the address of {provider.title} or of its proxy. {advice}") from None


def _give_back(line: Line) -> None:
    with _idle_lock:
        _idle.append(line)
        if len(_idle) > _MOST_IDLE:
            _idle.pop(0).close()


def prepare(provider: Provider) -> None:
    """Build what the first request needs, without connecting."""
    with suppress(Fault):  # The request will report it.
        _give_back(_take(provider))
        "localhost".encode("idna")  # a codec that is loaded on first use


def _request(provider: Provider, url: str, body: bytes | None, silence: float) -> httpx.Request:
    headers = {"User-Agent": f"mimo-tui/{__version__}"}
    if not (provider.key.isascii() and provider.key.isprintable()):
        raise Fault("account", f"The key for {provider.title} holds characters that no key has. Copy it again.")
    if provider.key:
        headers["Authorization"] = f"Bearer {provider.key}"
    if body:
        headers["Content-Type"] = "application/json"
    timeout = {"connect": _CONNECT_S, "read": silence, "write": silence}
    return httpx.Request("POST" if body else "GET", url, headers=headers, content=body, extensions={"timeout": timeout})


@contextmanager
def exchange(
    provider: Provider, url: str, body: bytes | None, cancel: Cancel, silence: float
) -> Iterator[tuple[httpx.Response, Line]]:
    """A response whose body is still to be read. Network errors become `Fault`s, and redirects are not followed."""
    if cancel.is_set:
        raise Fault("interrupted", cancel.reason)
    line, response, reusable = _take(provider), None, False
    try:
        with cancel.waking(line.cut):
            response = line.send(_request(provider, url, body, silence), cancel)
            yield response, line
        reusable = not cancel.is_set
    except Fault:
        raise
    except Exception as error:
        # A SOCKS proxy's nonsense comes as socksio's own errors.
        if response is not None and not isinstance(error, httpx.HTTPError):
            raise
        if cancel.is_set:
            raise Fault("interrupted", cancel.reason) from None
        raise _network_fault(provider, error, silence, proxied=bool(line.route[1])) from None
    finally:
        if response is not None:
            response.close()
        if reusable:
            _give_back(line)
        else:
            line.close()
    if cancel.is_set:
        raise Fault("interrupted", cancel.reason)


def _network_fault(provider: Provider, error: Exception, silence: float, proxied: bool) -> Fault:
    words = masked(provider, re.sub(r"\[Errno -?\d+\] ", "", str(error))).rstrip(".") or type(error).__name__
    if isinstance(error, httpx.ReadTimeout | httpx.WriteTimeout):
        return Fault("transient", f"{provider.title} was silent for {silence:g} s.")
    if isinstance(error, httpx.ReadError | httpx.WriteError | httpx.RemoteProtocolError | httpx.DecodingError):
        return Fault("transient", f"The reply from {provider.title} was cut short: {words}.")
    if "CERTIFICATE_VERIFY_FAILED" in words:
        advice = "If its certificate is your own, point SSL_CERT_FILE at it."
    else:
        advice = f"Check the {'proxy' if proxied else 'address'}."
    return Fault("transient", f"Cannot reach {provider.base_url}: {words}. {advice}")
