import json
import os
import re
import signal
from contextlib import closing, suppress

import pytest

from tests.support.machine import Machine, is_gone
from tests.support.model_server import say
from tests.support.waiting import until


@pytest.fixture
def machine(tmp_path, project):
    with closing(Machine(tmp_path)) as machine:
        yield machine


def test_it_logs_a_line_for_each_run_and_never_imports_textual(machine, model):
    model.script(say("ok", tokens=42))
    prompt = machine.cron("schedule", "at 10:05", "check", "--name", "deploy")
    command = machine.cron("schedule", "at 10:05", "!exit 3", "--name", "backup")
    serve = machine.serve(environment={"PYTHONPROFILEIMPORTTIME": "1"})
    machine.go_to("10:05")
    machine.until_ended(2)
    assert serve.stop() == 0
    assert serve.said(prompt["id"]) == [f"2027-01-04T10:05:00Z {prompt['id']} ok 42 tokens “deploy”"]
    assert len(serve.said(command["id"])) == 1 and serve.said("failed “backup” exit 3")
    assert serve.said("httpx") and not [line for line in serve.lines if re.search(r"\| +(textual|rich)\b", line)]


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGHUP])
def test_a_signal_stops_it_and_its_command_and_the_run_says_so(machine, project, number):
    machine.cron("schedule", "at 10:00:01", "!echo $$ >new; mv new pid; sleep 600")
    machine.go_to("10:00:01")
    serve = machine.serve(preexec_fn=lambda: signal.signal(number, signal.SIG_DFL))
    until((project / "pid").exists)
    serve.process.send_signal(number)
    assert serve.wait() == 0 and serve.lines[-1].endswith(" stopped")
    assert machine.runs("status", "reason") == [("interrupted", "mimo-tui was closed")]
    assert is_gone((project / "pid").read_text()) and not list(machine.store.parent.glob("locks/*"))


def test_a_log_that_nobody_reads_stops_neither_the_work_nor_the_exit(machine):
    machine.cron("schedule", "at 10:05", "tea", "--remind")
    machine.cron("schedule", "at 10:06", "coffee", "--remind")
    machine.go_to("10:06")
    unread, full = os.pipe()
    os.set_blocking(full, False)
    with suppress(BlockingIOError):
        while os.write(full, b"x"):
            pass
    os.set_blocking(full, True)
    serve = machine.start("serve", preexec_fn=lambda: os.dup2(full, 1))
    assert machine.until_ended(2) == ["ok", "ok"] and serve.stop() == 0
    os.close(unread)
    os.close(full)


def test_notify_command_gets_each_alert_as_json_and_its_failure_fails_no_run(machine, configure, project):
    configure(f"desktop_notifications = false\nnotify_command = \"cat >>'{project}/alerts'; exit 7\"")
    text = '$(touch pwned) `id` "茶"'
    task = machine.cron("schedule", "every 5m", text, "--remind", "--name", "tea")
    serve = machine.serve()
    machine.go_to("10:05")
    until(lambda: serve.said("notify_command failed: exit 7"))
    machine.go_to("10:10")
    until(lambda: (project / "alerts").read_text().count("\n") == 2)
    assert json.loads((project / "alerts").read_text().splitlines()[0]) == {
        "kind": "reminder",
        "title": "tea",
        "body": text,
        "task_id": task["id"],
        "conversation": None,
        "at": "2027-01-04T10:05:00Z",
    }
    assert serve.stop() == 0 and machine.runs("status") == ["ok", "ok"] and len(serve.said("notify_command")) == 1
