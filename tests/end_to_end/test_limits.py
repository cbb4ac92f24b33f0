"""Far past each stated limit, a real process refuses clearly, within a cap on its memory and processor time."""

import itertools
import json
import os
import resource
import subprocess
import sys

import pytest

from mimo_tui.config.settings import find_paths
from tests.support.machine import ROOT
from tests.support.model_server import drip

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="only Linux enforces RLIMIT_AS")

MEMORY = 400 * 2**20
SECONDS = 10


def cap():
    resource.setrlimit(resource.RLIMIT_AS, (MEMORY, MEMORY))
    resource.setrlimit(resource.RLIMIT_CPU, (SECONDS, SECONDS))


def capped(*arguments, stdin=os.devnull):
    # glibc reserves 64 MB of addresses for each thread that allocates, which RLIMIT_AS would count.
    environment = {**os.environ, "PYTHONPATH": str(ROOT), "MALLOC_ARENA_MAX": "1"}
    with open(stdin) as source:
        words = [sys.executable, "-m", "mimo_tui", *arguments]
        return subprocess.run(words, stdin=source, capture_output=True, text=True, env=environment, preexec_fn=cap)


def assert_refused(done, code, words):
    assert (done.returncode, done.stderr.count("\n")) == (code, 1), done.stderr[-2000:]
    assert words in done.stderr
    assert len(done.stderr) < 500


def write_huge(path, characters):
    """That much text, and then a hole that makes the file larger than the memory cap."""
    path.parent.mkdir(exist_ok=True)
    with path.open("w") as file:
        file.write("#" * characters)
        file.truncate(2 * MEMORY)


@pytest.mark.parametrize("text", [["x" * 100_001], ["--if", "x" * 100_001, "check"]])
def test_a_tasks_text_or_gate(project, text):
    assert_refused(capped("cron", "schedule", "in 1h", *text), 2, "limit of 100 kB")


def test_a_typed_line(project):
    words = [sys.executable, "-m", "tests.support.launcher", project / "clock", "window"]
    (project / "clock").write_text("2027-01-04T10:00:00+00:00")
    lines = f"{'x ' * 5_000_000}\n/cron schedule 'in 1h' {'x ' * 500_000}\n"
    environment = {**os.environ, "PYTHONPATH": str(ROOT), "MALLOC_ARENA_MAX": "1"}
    done = subprocess.run(words, input=lines, capture_output=True, text=True, env=environment, preexec_fn=cap)
    message, command = (event for event in map(json.loads, done.stdout.splitlines()) if event["kind"] == "answer")
    assert "at most 2,000,000 characters" in message["text"]
    assert "limit of 200,000 characters" in command["text"]


def test_endless_piped_input(project, model):
    assert_refused(capped("-p", "summarise", stdin="/dev/zero"), 2, "at most 2,000,000 bytes")
    assert not model.requests


def test_the_config_file(project):
    write_huge(find_paths().config_file, 1_100_000)
    assert_refused(capped("cron", "list"), 2, "limit of 1,000,000 characters")


def test_an_import_file(project):
    write_huge(project / "tasks.json", 50_100_000)
    assert_refused(capped("cron", "import", "tasks.json"), 2, "limit of 50,000,000 characters")
    (project / "tasks.json").write_text('{"tasks": [' + "{}," * 10_000_000 + "{}]}")
    assert_refused(capped("cron", "import", "tasks.json"), 2, "limit of 10,000 tasks")
    (project / "tasks.json").unlink()


def test_a_gate_that_prints_for_ever(project):
    assert capped("cron", "schedule", "every 1h", "--on-change", "yes", "--name", "flood").returncode == 0
    done = capped("cron", "run", "flood", "--json")
    assert (done.returncode, json.loads(done.stdout)["reason"]) == (1, "`yes` printed over 1,000,000 bytes")


@pytest.mark.parametrize(
    ("field", "words"),
    [("content", "output limit of 1,000,000 characters"), ("reasoning_content", "300,000 characters of reasoning")],
)
def test_a_model_that_never_stops(project, model, field, words):
    model.script(drip(itertools.repeat("word " * 1000), field=field))
    assert_refused(capped("-p", "talk"), 1, words)
