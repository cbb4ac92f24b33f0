import threading

import pytest

from mimo_tui.base import log, redaction
from mimo_tui.base.errors import Problem
from mimo_tui.cli import cron, main
from mimo_tui.config.settings import find_paths
from mimo_tui.runs.fire import Fire


@pytest.fixture
def path():
    folder = find_paths().data
    log.write_to(folder)
    return folder / log.FILE_NAME


def fail(text="the injected one"):
    raise RuntimeError(text)


def logged(text):
    try:
        fail(text)
    except RuntimeError as error:
        return log.error("Testing", error)


def test_an_entry_has_the_traceback_and_no_secret(path, monkeypatch):
    monkeypatch.setenv("GITHUB_TOKEN", "ghp_0123456789")
    redaction.hide([], ["sk-short-key"])
    said = logged("ghp_0123456789, sk-short-key and http://me:hunter2@proxy:3128 \x1b[2J")
    text = path.read_text()
    assert "Testing\nmimo-tui " in text and "Traceback" in text and "in fail" in text
    assert "RuntimeError: [key], [key] and http://[key]@proxy:3128 ␛[2J" in text
    assert not [secret for secret in ("ghp_", "sk-short", "hunter2") if secret in said] and said.endswith(str(path))
    assert path.stat().st_mode & 0o777 == 0o600


def test_a_problem_explains_itself_and_is_not_logged(path):
    assert log.error("Testing", Problem("The disk is full.")) == "The disk is full." and not path.exists()


def test_it_rotates_and_keeps_one_earlier_file(path):
    for number in range(80):
        logged(f"{'x' * 100_000} number {number}")
    files = sorted(path.parent.glob("*.log*"))
    assert [file.name for file in files] == ["mimo-tui.log", "mimo-tui.log.old"]
    assert all(file.stat().st_size < 1_100_000 for file in files) and "number 79" in path.read_text()


def test_a_log_that_cannot_be_written_is_no_further_fault(path):
    path.mkdir(parents=True)
    assert logged("x") == "Internal error: RuntimeError('x')."


def test_an_error_that_ends_a_thread_is_logged(path):
    thread = threading.Thread(target=fail)
    thread.start()
    thread.join()
    assert "RuntimeError: the injected one" in path.read_text()


@pytest.mark.parametrize("line", ["schedule 'in 1m' tea --remind", "schedule 'in 1m' '!true'", "schedule 'in 1m' ask"])
def test_an_error_in_a_run_fails_it_and_names_the_log(path, rig, monkeypatch, line):
    monkeypatch.setattr(Fire, "note", property(lambda fire: fail()))
    monkeypatch.setattr(Fire, "timing", property(lambda fire: fail()))
    rig.cron(line)
    rig.go_to("10:01")
    assert [(run.status, str(path) in run.reason) for run in rig.runs()] == [("failed", True)]
    assert f"task {rig.task().id}\n" in path.read_text() and "in fail" in path.read_text()


def test_an_error_in_a_command_is_one_line_and_doctor_names_the_log(path, monkeypatch, capsys):
    monkeypatch.setattr(cron, "perform", lambda *_: fail())
    assert main(["cron", "list"]) == 1
    assert capsys.readouterr().err == f"mimo-tui: Internal error: RuntimeError('the injected one'). See {path}\n"
    main(["doctor"])
    assert f"Its traceback is in {path}" in capsys.readouterr().out
