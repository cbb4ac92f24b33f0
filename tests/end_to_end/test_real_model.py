"""Against a server that we did not write. The model may be tiny, so only the structure of what happens is checked."""

import os
import socket
import subprocess
from contextlib import closing, suppress

import httpx
import pytest

from mimo_tui.cli.core import Core
from mimo_tui.config.settings import find_paths
from mimo_tui.runs.configuration import Configuration
from tests.support.terminal import ENTER, Terminal, pasted
from tests.support.waiting import until

pytestmark = [pytest.mark.real_model, pytest.mark.timeout(600)]


@pytest.fixture(scope="module")
def llama():
    with closing(socket.create_server(("127.0.0.1", 0))) as free:
        port = free.getsockname()[1]
    command = ["llama-server", "-m", os.environ["GGUF"], "--host", "127.0.0.1", "--port", str(port), "-c", "4096"]
    url = f"http://127.0.0.1:{port}"

    def is_up():
        assert server.poll() is None, "llama-server ended"
        with suppress(httpx.HTTPError):
            return httpx.get(f"{url}/health", trust_env=False).is_success

    with subprocess.Popen([*command, "--offline"], stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as server:
        try:
            until(is_up, 120)
            yield f"{url}/v1"
        finally:
            server.terminate()


@pytest.fixture
def core(llama, configure, project):
    # The context is overstated, so that it is the server which finds the overflow.
    configure(f"""
        model = "local/small"
        [providers.local]
        base_url = "{llama}"
        context = "1M"
        body = {{ temperature = 0, stop = ["."], tool_choice = "none" }}
    """)
    with closing(Core(Configuration(find_paths()))) as core:
        yield core


def shown(core, kind):
    return core.db.column("SELECT text FROM entries WHERE kind = ? AND state = 'ok'", kind)


def test_a_message_streams_and_a_loop_gets_replies_on_two_fires_with_no_key_pressed(core):
    with Terminal() as terminal:
        terminal.wait_for("Tasks")
        terminal.send("What is the capital of France?" + ENTER)
        (reply,) = until(lambda: shown(core, "reply"), 120)
        terminal.wait_for(reply.split()[0])
        terminal.send("/loop 1m say hello" + ENTER)
        (task,) = until(core.tasks.listed)
        until(lambda: len(core.runs.outcomes(task.id, 2)) == 2, 240)
        runs = [run for run in core.runs.history(task.id, 10) if run.finished_at]
        assert all(run.status in ("ok", "quiet") and run.output.strip() and run.tokens for run in runs)
        assert terminal.quit() == 0


def test_a_context_overflow_is_recovered_from(core):
    with Terminal() as terminal:
        terminal.wait_for("Tasks")
        story = " ".join(f"On day {day} the ship sailed {day * 7} miles." for day in range(600))
        terminal.send(pasted(f"{story} What sailed?") + ENTER)
        until(lambda: shown(core, "reply") or shown(core, "error"), 400)
        assert not shown(core, "error")
        assert any("compacted" in notice for notice in shown(core, "notice"))
