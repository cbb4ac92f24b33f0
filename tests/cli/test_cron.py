import json
import os
import subprocess
import sys

import pytest

from mimo_tui.cli import main

TASK_KEYS = {"id", "name", "prompt", "schedule", "timezone", "state", "next_run", "durable"}
RUN_KEYS = {"task_id", "due_at", "started_at", "finished_at", "status", "reason", "output", "tokens"}

pytestmark = pytest.mark.usefixtures("project")


def cron(*arguments, stdout=subprocess.PIPE, **variables):
    command = [sys.executable, "-m", "mimo_tui", "cron", *arguments]
    return subprocess.run(command, stdout=stdout, stderr=subprocess.PIPE, encoding="utf-8", env=os.environ | variables)


@pytest.fixture
def as_json(clock, capsys):
    def run(*arguments):
        assert main(["cron", "--json", *arguments], clock) == 0
        return json.loads(capsys.readouterr().out)

    return run


def test_every_verb_answers_in_json(as_json):
    made = as_json("schedule", "0 9 * * *", "5", "things", "--name", "n", "--expires", "1d")
    assert made.keys() >= TASK_KEYS
    assert (made["prompt"], made["timezone"], made["next_run"]) == ("5 things", "UTC", "2027-01-05T09:00:00Z")
    lines = ("get n", "update n --busy skip", "rename n x", "pause n", "resume n", "snooze n 1h", "renew n", "rm n")
    assert {as_json(*line.split())["id"] for line in (*lines, "restore n")} == {made["id"]}
    assert as_json("loop", "60", "y")["kind"] == "loop"
    assert [task.keys() >= TASK_KEYS for task in as_json("list", "--durable-only")] == [True, True]
    assert as_json("next", "every 1h", "--count", "1") == {"times": ["2027-01-04T11:00:00Z"]}
    assert [run["reason"] for run in as_json("runs", "n")] == ["snoozed"]
    assert (as_json("export", "f")["tasks"], as_json("import", "f")["existing"]) == (2, 2)


def test_text_stays_text_and_json_keeps_it_whole(as_json, capsys):
    text = "--now \x1b[2J \x9b \u202e"
    assert as_json("schedule", "--remind", "--", "in 1h", text)["prompt"] == text
    for verb in (["list"], ["list", "--json"], ["export"]):
        main(["cron", *verb])
        assert not set(capsys.readouterr().out) & set("\x1b\x9b\u202e")


def test_run_waits_for_the_outcome_and_exits_by_it(model):
    assert "No host is running" in cron("schedule", "in 1h", "!echo hi; exit 3", "--name", "bad").stdout
    cron("schedule", "in 1h", "say ok", "--name", "good")
    bad, good = cron("run", "bad"), cron("run", "good", "--json")
    assert (bad.returncode, good.returncode, json.loads(good.stdout)["output"]) == (1, 0, "ok") and "hi" in bad.stdout
    runs = json.loads(cron("runs", "--json").stdout)
    assert [run["status"] for run in runs] == ["ok", "failed"] and runs[0].keys() >= RUN_KEYS


def test_run_without_a_model_fails_at_once():
    cron("schedule", "in 1h", "x")
    done = cron("run", "x")
    assert done.returncode == 1 and "no model" in done.stdout


def test_errors_are_one_line_on_stderr():
    bad, off = cron("schedule", "soon", "x", "--json"), cron("list", MIMOCODE_EXPERIMENTAL_CRON="0")
    assert [(done.returncode, done.stdout, done.stderr.count("\n")) for done in (bad, off)] == [(2, "", 1), (1, "", 1)]


def test_a_c_locale_keeps_chinese_text():
    cron("schedule", "明天早上9点", "喝水，休息", "--remind", LC_ALL="C")
    assert json.loads(cron("list", "--json", LC_ALL="C").stdout)[0]["prompt"] == "喝水，休息"


def test_output_that_cannot_be_written_is_a_failure_with_a_reason():
    with open(os.devnull) as read_only:
        done = cron("help", stdout=read_only)
    assert (done.returncode, done.stderr.count("\n")) == (1, 1)


def test_a_closed_pipe_is_not_a_crash():
    reader, writer = os.pipe()
    os.close(reader)
    done = cron("help", stdout=writer)
    os.close(writer)
    assert (done.returncode, done.stderr) == (1, "")


@pytest.mark.parametrize(
    ("arguments", "unneeded"), [(["list"], ["when.english", "croniter"]), (["next", "weekdays at 9"], ["croniter"])]
)
def test_a_verb_loads_only_what_it_needs(arguments, unneeded):
    loaded = cron(*arguments, PYTHONPROFILEIMPORTTIME="1").stderr
    assert "sqlite3" in loaded and not [name for name in ("textual", "httpx", "asyncio", *unneeded) if name in loaded]
