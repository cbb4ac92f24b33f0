"""Merging the HTTP chunks that arrive together.

Providers send one chunk for each token, and httpx spends several times longer on a chunk than we do on its token.
The benchmark rows "reply at full speed" and "CPU at 500 chunks/s" both need this.
"""

import re

_CHUNKED = re.compile(rb"\r\ntransfer-encoding: *chunked\r\n", re.I)
_SIZE = re.compile(rb"([0-9a-fA-F]{1,4})\r\n")
_LONGEST_HEAD = 65_536


class ChunkMerger:
    """Rewrites one response into an equal one with fewer chunks.

    Its output always ends between chunks. So at the last chunk, and at anything unusual, it steps aside for good and
    leaves the judging to httpx.
    """

    def __init__(self) -> None:
        self._held = b""
        self._in_head = True
        self._aside = False

    def feed(self, data: bytes) -> bytes:
        """What can be passed on now. Empty `data` is the end of the connection, and releases all."""
        self._aside = self._aside or not data
        data, self._held = self._held + data, b""
        if self._aside:
            return data
        return self._head(data) if self._in_head else self._body(data)

    def _head(self, data: bytes) -> bytes:
        head, gap, body = data.partition(b"\r\n\r\n")
        if not gap and len(data) < _LONGEST_HEAD and b"\n\n" not in data:
            self._held = data
            return b""
        self._in_head = False
        self._aside = not (gap and _CHUNKED.search(head + gap))
        return data if self._aside else head + gap + self._body(body)

    def _body(self, data: bytes) -> bytes:
        parts, place = [], 0
        while found := _SIZE.match(data, place):
            start = found.end()
            end = start + int(found[1], 16)
            if end + 2 > len(data) and end > start:
                break
            if end == start or data[end : end + 2] != b"\r\n":
                self._aside = True
                break
            parts.append(data[start:end])
            place = end + 2
        else:
            self._aside = len(data) - place >= len(b"ffff\r\n") or b"\n" in data[place:]
        merged = b"".join(parts)
        chunk = b"%x\r\n%b\r\n" % (len(merged), merged) if merged else b""
        if self._aside:
            return chunk + data[place:]
        self._held = data[place:]
        return chunk
