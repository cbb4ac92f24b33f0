"""Real mimo-tui processes that share one store and one clock, which stands still until the test sets it."""

import ctypes
import json
import os
import subprocess
import sys
import threading
from contextlib import closing, suppress
from pathlib import Path

import psutil

from mimo_tui.config.settings import find_paths
from mimo_tui.store.database import FILE_NAME
from mimo_tui.store.files import connect_read_only
from tests.support.rig import START, at
from tests.support.waiting import until

ROOT = Path(__file__).parents[2]


def obey_file_modes():
    """For `preexec_fn`: root gives up its right to write to read-only files."""
    drop_from_bounding_set, override_modes = 24, 1
    if os.getuid() == 0 and sys.platform == "linux":
        ctypes.CDLL(None).prctl(drop_from_bounding_set, override_modes, 0, 0, 0)


def is_gone(pid):
    try:
        return psutil.Process(int(pid)).status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def query(store, sql, *parameters):
    with closing(connect_read_only(store)) as connection:
        return connection.execute(sql, parameters).fetchall()


class Running:
    """A process whose output is collected as it comes."""

    def __init__(self, words, **options):
        pipe = subprocess.PIPE
        self.process = subprocess.Popen(words, stdin=pipe, stdout=pipe, stderr=subprocess.STDOUT, text=True, **options)
        self.pid, self.lines = self.process.pid, []
        self._reader = threading.Thread(target=self._read, daemon=True)
        self._reader.start()

    def _read(self):
        for line in self.process.stdout:
            self.lines.append(line.rstrip("\n"))

    def said(self, text):
        return [line for line in self.lines if text in line]

    def wait(self):
        code = self.process.wait(30)
        self._reader.join()
        return code

    def stop(self):
        self.process.terminate()
        return self.wait()

    def kill(self):
        self.process.kill()
        self.wait()
        self.process.stdout.close()
        with suppress(OSError):
            self.process.stdin.close()


class RunningWindow(Running):
    def events(self, kind):
        return [event for line in self.said('{"kind"') if (event := json.loads(line))["kind"] == kind]

    @property
    def shown(self):
        return until(lambda: self.events("shown"))[-1]

    @property
    def conversation(self):
        return self.shown["conversation"]

    @property
    def sidebar(self):
        return next((event["rows"] for event in reversed(self.events("sidebar"))), None)

    def type(self, line, *, ok=True):
        before = len(self.events("answer"))
        print(line, file=self.process.stdin, flush=True)
        (answer,) = until(lambda: self.events("answer")[before:])
        assert answer["ok"] == ok, answer
        return answer["text"]

    def quit(self):
        self.process.stdin.close()
        assert self.wait() == 0, self.lines


class Machine:
    """In `environment`, None unsets a variable."""

    def __init__(self, folder):
        self.store = find_paths().data / FILE_NAME
        self._clock = folder / "clock"
        self._started = []
        self.go_to(START)

    def go_to(self, moment):
        draft = self._clock.with_suffix(".new")
        draft.write_text(at(moment).isoformat())
        draft.replace(self._clock)

    def start(self, *arguments, kind=Running, environment=None, **options):
        words = [sys.executable, "-m", "tests.support.launcher", self._clock, *arguments]
        variables = {**os.environ, "PYTHONPATH": str(ROOT), **(environment or {})}
        running = kind(words, env={name: value for name, value in variables.items() if value is not None}, **options)
        self._started.append(running)
        return running

    def window(self, *conversation, **options):
        window = self.start("window", *conversation, kind=RunningWindow, **options)
        assert window.shown
        return window

    def serve(self, **options):
        serve = self.start("serve", **options)
        until(lambda: serve.said(" serving "))
        return serve

    def run(self, *arguments, **options):
        """The exit status, and all that it printed."""
        running = self.start(*arguments, **options)
        return running.wait(), "\n".join(running.lines)

    def cron(self, *arguments):
        code, output = self.run("cron", *arguments, "--json")
        assert code == 0, output
        return json.loads(output)

    def runs(self, *columns):
        """Of the runs that have ended, oldest first."""
        sql = f"SELECT {', '.join(columns)} FROM runs WHERE finished_at ORDER BY id"
        return [row if len(row) > 1 else row[0] for row in query(self.store, sql)]

    def until_ended(self, number):
        """The statuses, once that many runs have ended."""
        until(lambda: len(self.runs("id")) >= number)
        return self.runs("status")

    def entries(self, conversation):
        return query(
            self.store, "SELECT kind, text, note FROM entries WHERE conversation = ? ORDER BY id", conversation
        )

    def close(self):
        for running in self._started:
            running.kill()
