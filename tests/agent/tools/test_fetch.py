import gzip
import threading
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from mimo_tui.agent.permissions.need import Refused
from mimo_tui.agent.tools import fetch
from mimo_tui.base.errors import Problem
from tests.support.waiting import until
from tests.support.workbench import Workbench


class Page(BaseHTTPRequestHandler):
    """Gives the server's one reply; with no body, it stalls until the client hangs up."""

    def do_GET(self):
        status, headers, body = self.server.reply
        self.server.seen.append("request")
        self.send_response(status)
        for name, value in headers.items():
            self.send_header(name.replace("_", "-"), value)
        self.end_headers()
        with suppress(OSError):
            self.rfile.read(1) if body is None else self.wfile.write(body)
        self.server.seen.append("over")

    def log_message(self, *_):
        pass


@pytest.fixture
def serve():
    servers = []

    def start(body=b"", status=200, **headers):
        server = ThreadingHTTPServer(("127.0.0.1", 0), Page)
        server.reply, server.seen = (status, headers, body), []
        server.url = f"http://127.0.0.1:{server.server_port}/"
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        servers.append(server)
        return server

    yield start
    for server in servers:
        server.shutdown()
        server.server_close()


@pytest.fixture
def bench(tmp_path):
    return Workbench(tmp_path, "fetch(127.0.0.1)")


def test_html_becomes_text(bench, serve):
    html = "<script>x()</script><h1>你好</h1><p>a &amp; b</p>".encode("gbk")
    assert bench.call("fetch", url=serve(html, Content_Type="text/html; charset=gbk").url).text == "# 你好\n\na & b"


def test_an_error_page_is_given_with_its_status(bench, serve):
    result = bench.call("fetch", url=serve(b"busy", 503).url)
    assert (result.text, result.ok) == ("[HTTP 503]\nbusy", False)


def test_a_redirect_to_another_port_is_judged_anew(bench, serve):
    second = serve(b"there")
    first = serve(status=302, Location=second.url)
    bench.rules = [f"fetch(127.0.0.1:{first.server_port})"]
    with pytest.raises(Refused):
        bench.call("fetch", url=first.url)
    assert not second.seen
    bench.rules += bench.asked[0].rules
    assert bench.call("fetch", url=first.url).text == "there"


def test_a_redirect_to_another_host_is_judged_anew(bench, serve):
    second = serve(b"there")
    with pytest.raises(Refused):
        bench.call("fetch", url=serve(status=302, Location=second.url.replace("127.0.0.1", "localhost")).url)
    assert not second.seen


def test_endless_redirects_end_and_ask_once(bench, serve):
    bench.rules, bench.answer = [], lambda: None
    with pytest.raises(Problem, match="redirects"):
        bench.call("fetch", url=serve(status=302, Location="/again").url)
    assert len(bench.asked) == 1


def test_only_http_is_fetched(bench, serve):
    local = bench.file("a").as_uri()
    for url in (local, serve(status=302, Location=local).url, "http://", "words"):
        with pytest.raises(Problem, match=r"not an http\(s\) URL"):
            bench.call("fetch", url=url)


def test_size_is_capped_after_unpacking_and_the_rest_can_be_paged(bench, serve):
    url = serve(gzip.compress(b"x" * 20_000_000), Content_Encoding="gzip").url
    assert bench.call("fetch", url=url).text.endswith("Go on with offset 30000.]")
    assert bench.call("fetch", url=url, offset=1_999_999).text == "x\n[The download was cut at 2,000,000 bytes.]"


def test_binary_is_refused(bench, serve):
    with pytest.raises(Problem, match="image/png, not text"):
        bench.call("fetch", url=serve(b"\x89PNG\0", Content_Type="image/png").url)


def test_a_stalled_server_times_out(bench, serve, monkeypatch):
    monkeypatch.setattr(fetch, "SECONDS", 0.2)
    with pytest.raises(Problem, match="timed out"):
        bench.call("fetch", url=serve(None).url)


def test_cancel_hangs_up(bench, serve):
    server = serve(None)
    threading.Thread(target=lambda: (until(lambda: server.seen), bench.cancel.set("esc"))).start()
    with pytest.raises(Problem, match="cancelled"):
        bench.call("fetch", url=server.url)
    until(lambda: "over" in server.seen)
