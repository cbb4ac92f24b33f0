"""These fail if httpcore stops reading through the method that is replaced, or renames a trace event."""

from contextlib import closing

import httpx
import pytest

from mimo_tui.agent.connection import Connection
from tests.support.model_server import silence


@pytest.fixture
def connection(server):
    with closing(Connection(httpx.URL(server.url))) as opened:
        yield opened


def post(server, connection):
    body = {"model": "scripted", "messages": [{"role": "user", "content": "hi"}], "stream": True}
    return connection.send(httpx.Request("POST", f"{server.url}/chat/completions", json=body))


def test_chunks_sent_together_reach_httpx_as_one(server, connection):
    def reply(response):
        response.start()
        response.wfile.write(b"1\r\na\r\n" * 20 + b"0\r\n\r\n")

    server.script(reply)
    assert list(post(server, connection).iter_raw()) == [b"a" * 20]


def test_the_wait_for_more_can_be_shortened_during_a_response(server, connection):
    server.script(silence())
    response = post(server, connection)
    connection.reads.timeout = 0.01
    with pytest.raises(httpx.ReadTimeout):
        response.read()
