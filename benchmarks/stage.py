"""A scratch store, tasks to fill it, and `serve` processes on it."""

import itertools
import os
import sys
from dataclasses import replace

from mimo_tui.cli.core import Core
from mimo_tui.config.settings import Paths
from mimo_tui.runs.actions import ACTIONS
from mimo_tui.runs.configuration import Configuration
from mimo_tui.scheduler import policy
from mimo_tui.scheduler.task import Task
from mimo_tui.scheduler.when.schedule import Schedule
from tests.support.machine import Running
from tests.support.waiting import until


class Stage:
    def __init__(self, folder, url):
        self.folder = folder
        self.paths = Paths(folder / "home", folder / "home")
        self.paths.config.mkdir(parents=True)
        self.paths.config_file.write_text('daily_tokens = "1000M"\ndesktop_notifications = false')
        self.core = Core(Configuration(self.paths))
        self._url = url
        self._hosts = []
        self._ids = itertools.count()

    def task(self, action, text, due, **fields):
        """A one-shot."""
        now, model = self.core.now(), "custom/scripted" if action == "prompt" else None
        task = Task(
            f"{next(self._ids):08x}",
            text,
            ACTIONS[action],
            text,
            Schedule.once(due),
            str(self.folder),
            now,
            model=model,
        )
        return policy.armed(replace(task, **fields), due, now)

    def add(self, tasks):
        self.core.timetable.add(*tasks)

    def serve(self, *, wait=True):
        environment = {name: value for name, value in os.environ.items() if not name.startswith("MIMO")}
        environment.update(MIMO_TUI_HOME=str(self.paths.data), MIMO_TUI_BASE_URL=self._url, MIMO_TUI_MODEL="scripted")
        host = Running([sys.executable, "-m", "mimo_tui", "serve"], env=environment)
        self._hosts.append(host)
        if wait:
            until(lambda: host.said(" serving "))
        return host

    def close(self):
        for host in self._hosts:
            host.kill()
        self.core.close()


def print_table(*rows):
    widths = [max(len(str(cell)) for cell in column) for column in zip(*rows, strict=True)]
    for row in rows:
        print("  ".join(f"{cell!s:<{width}}" for cell, width in zip(row, widths, strict=True)).rstrip())
