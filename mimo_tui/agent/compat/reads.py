"""Replacing `read` on httpcore's network stream, since httpx has no way to hand it another stream."""

import ssl
from collections.abc import Callable
from contextlib import suppress
from functools import partial

import httpcore

from mimo_tui.agent.compat.chunks import ChunkMerger

_BATCH = 65_536


class MergedReads:
    """Makes a connection's reads give all that has arrived, as one HTTP chunk."""

    def __init__(self) -> None:
        self.timeout: float | None = None
        """Seconds to wait for more of this response, in place of the request's own timeout."""
        self.merger: ChunkMerger | None = None
        """None until a response is awaited, so that a SOCKS handshake passes untouched."""

    def patch(self, stream: httpcore.NetworkStream) -> None:
        is_tls = isinstance(stream.get_extra_info("socket"), ssl.SSLSocket)
        stream.read = partial(self._read, stream.read, is_tls)  # type: ignore[method-assign]

    def _read(
        self, read: Callable[[int, float | None], bytes], is_tls: bool, max_bytes: int, timeout: float | None = None
    ) -> bytes:
        if self.merger is None:
            return read(max_bytes, timeout)
        while True:
            parts = [read(max_bytes, self.timeout or timeout)]
            if is_tls:  # A TLS socket gives one record, and so one token, at a time.
                size = 0
                with suppress(httpcore.ReadError):
                    while parts[-1] and (size := size + len(parts[-1])) < _BATCH:
                        parts.append(read(max_bytes, 0))
            if (merged := self.merger.feed(b"".join(parts))) or not parts[0]:
                return merged
