"""Sending alerts to the desktop and to the user's `notify_command`, on a thread of their own."""

import html
import json
import os
import queue
import shutil
import sys
import threading
from pathlib import Path
from typing import TYPE_CHECKING

from mimo_tui.alerts.store import Alert
from mimo_tui.base.cancel import Cancel
from mimo_tui.base.errors import Problem
from mimo_tui.base.process import run_command
from mimo_tui.base.text import one_line
from mimo_tui.scheduler.when.zones import stamp
from mimo_tui.views.events import Trouble

if TYPE_CHECKING:
    from mimo_tui.runs.core import Core

_SECONDS = 10
_APPLESCRIPT = ("on run argv", "display notification (item 2 of argv) with title (item 1 of argv)", "end run")


def desktop_command(title: str, body: str) -> list[str]:
    """How to show a notification on this desktop; empty if there is none. The text goes as arguments only."""
    title, body = f"mimo-tui: {one_line(title, 80)}", one_line(body, 300)
    if sys.platform == "darwin":
        return ["osascript", *(part for line in _APPLESCRIPT for part in ("-e", line)), title, body]
    has_desktop = any(os.environ.get(name) for name in ("DISPLAY", "WAYLAND_DISPLAY", "DBUS_SESSION_BUS_ADDRESS"))
    if has_desktop and not os.environ.get("SSH_CONNECTION") and shutil.which("notify-send"):
        # notify-send reads backslash escapes in the body, and the desktop reads markup.
        return ["notify-send", "--app-name=mimo-tui", "--", title, html.escape(body, False).replace("\\", "\\\\")]
    return []


class Notifier:
    def __init__(self, core: "Core") -> None:
        self._core = core
        self._queue: queue.SimpleQueue[Alert | None] = queue.SimpleQueue()
        self._cancel = Cancel()
        self._is_failing = False
        self._thread = threading.Thread(target=self._work, name="notifier", daemon=True)
        self._thread.start()

    def send(self, alert: Alert) -> None:
        self._queue.put(alert)

    def close(self, patience: float) -> None:
        self._queue.put(None)
        self._thread.join(patience)
        self._cancel.set("closing")
        self._thread.join(0.6)

    def _work(self) -> None:
        while (alert := self._queue.get()) and not self._cancel.is_set:
            settings = self._core.settings
            if settings.desktop_notifications and (command := desktop_command(alert.title, alert.body)):
                self._run(command)
            if settings.notify_command:
                fault = self._run(settings.notify_command, _as_json(alert))
                if fault and not self._is_failing and not self._cancel.is_set:
                    self._core.emit(Trouble(f"notify_command failed: {fault}"))
                self._is_failing = bool(fault)

    def _run(self, command: str | list[str], stdin: bytes = b"") -> str:
        try:
            done = run_command(command, Path("/"), timeout=_SECONDS, cancel=self._cancel, limit=2000, stdin=stdin)
        except Problem as error:
            return str(error)
        return f"{done.summary} {one_line(done.output)}".strip() if done.code or done.timed_out else ""


def _as_json(alert: Alert) -> bytes:
    fields = {name: getattr(alert, name) for name in ("kind", "title", "body", "task_id", "conversation")}
    return json.dumps({**fields, "at": stamp(alert.at)}).encode() + b"\n"
