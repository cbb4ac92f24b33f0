import http.client
import io
import random
from types import SimpleNamespace

from mimo_tui.agent.compat.chunks import ChunkMerger
from tests.support.splitting import split


def test_merging_chunks_never_changes_the_body():
    rng = random.Random(3)
    for _ in range(300):
        parts = [rng.choice([b"a", b"\r\n", b"0\r\n\r\n"]) * rng.randrange(1, 30) for _ in range(8)]
        sizes = [b"%x"] * 8 + [b"%X", b"%08x", b"%x;name=value"]
        framed = b"".join(rng.choice(sizes) % len(part) + b"\r\n" + part + b"\r\n" for part in parts)
        merger = ChunkMerger()
        response = b"HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n" + framed + b"0\r\n\r\n"
        merged = io.BytesIO(b"".join(map(merger.feed, split(response, rng))))
        reader = http.client.HTTPResponse(SimpleNamespace(makefile=lambda mode, merged=merged: merged))
        reader.begin()
        assert reader.read() == b"".join(parts)


def test_chunks_that_arrive_together_become_one():
    head = b"HTTP/1.1 200 OK\r\ntransfer-encoding: chunked\r\n\r\n"
    assert ChunkMerger().feed(head + b"1\r\na\r\n2\r\nbc\r\n3\r\nd") == head + b"3\r\nabc\r\n"
