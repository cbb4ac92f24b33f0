import json
import os
import signal
import subprocess
import sys

import pytest

from mimo_tui.cli import one_turn
from tests.support.model_server import call, fail, silence
from tests.support.waiting import until

pytestmark = pytest.mark.usefixtures("project")
PROGRAM = [sys.executable, "-m", "mimo_tui"]


def run(*arguments, piped=""):
    return subprocess.run([*PROGRAM, *arguments], input=piped, capture_output=True, encoding="utf-8")


def last_message(model):
    return model.requests[-1]["messages"][-1]["content"]


def test_the_reply_alone_goes_to_stdout_and_c_goes_on(model):
    model.script("first \x1b[2J", "second")
    done = run("-p", "hello")
    assert (done.returncode, done.stdout, done.stderr) == (0, "first ␛[2J\n", "")
    data = json.loads(run("-p", "-c", "--json", "again").stdout)
    assert (data["status"], data["output"]) == ("ok", "second") and len(model.requests[1]["messages"]) == 4


def test_piped_input_is_data(model, project):
    run("-p", "sum up", piped="\ufeffa\r\n日志")
    assert last_message(model).startswith("sum up\n\n```") and "\na\n日志" in last_message(model)
    run("-p", piped="!touch made")
    assert last_message(model).startswith("!touch made") and not (project / "made").exists()


def test_what_is_not_allowed_is_refused_and_the_model_is_told(model, project):
    model.script(*[call("shell", command="touch made"), "done"] * 2)
    done = run("-p", "go")
    assert "--allow" in done.stderr and "Not allowed" in last_message(model) and not (project / "made").exists()
    assert run("-p", "go", "--allow", "shell(touch *)").returncode == 0 and (project / "made").exists()


def test_commands_work_unless_they_need_the_screen(model, project):
    (project / ".claude/commands").mkdir(parents=True)
    (project / ".claude/commands/greet.md").write_text("Greet $1.")
    assert run("-p", "/greet Sam").returncode == 0 and last_message(model).startswith("Greet Sam.")
    assert "No host is running" in run("-p", "/remind every 1h tea").stdout
    assert [run("-p", line).returncode for line in ("/digest", "!exit 3", "/theme", "/nope", "")] == [0, 1, 2, 2, 2]
    assert len(model.requests) == 1


def test_a_failed_turn_exits_with_1(model):
    model.script(fail(401, "bad key"))
    done = run("-p", "hello", "--json")
    assert (done.returncode, json.loads(done.stdout)["status"]) == (1, "failed") and "bad key" in done.stderr


def test_ctrl_c_ends_the_turn(model):
    model.script(silence("Half"))
    with subprocess.Popen(
        [*PROGRAM, "-p", "hello"],
        stdin=subprocess.DEVNULL,
        stderr=subprocess.PIPE,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as process:
        until(lambda: model.requests)
        process.send_signal(signal.SIGINT)
        assert (process.wait(), process.stderr.read()) == (130, b"")


def test_a_silent_standard_input_is_not_waited_for(monkeypatch, capsys):
    reader, writer = os.pipe()
    with open(reader) as silent, open(writer, "w"):
        monkeypatch.setattr(sys, "stdin", silent)
        monkeypatch.setattr(one_turn, "_PIPE_SECONDS", 0.01)
        assert one_turn._piped(wait=False) == ""
    assert "going on without it" in capsys.readouterr().err
