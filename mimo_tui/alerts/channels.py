"""The ways in which an alert leaves the process. A window needs none: its inbox takes alerts from the store."""

import html
import json
import os
import shutil
import sys
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from mimo_tui.alerts.store import Alert
from mimo_tui.base.cancel import Cancel
from mimo_tui.base.errors import Problem
from mimo_tui.base.process import run_command
from mimo_tui.base.text import one_line
from mimo_tui.config.settings import Settings
from mimo_tui.scheduler.when.zones import stamp

_SECONDS = 10
_APPLESCRIPT = ("on run argv", "display notification (item 2 of argv) with title (item 1 of argv)", "end run")


class Channel(NamedTuple):
    name: Callable[[Settings], str]
    """What people know it by; empty if it is not in use."""
    send: Callable[[Alert, Settings, Cancel], None]
    """Raises `Problem` if the alert was not taken."""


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


def _desktop_name(settings: Settings) -> str:
    return next(iter(desktop_command("", "")), "") if settings.desktop_notifications else ""


def _to_desktop(alert: Alert, settings: Settings, cancel: Cancel) -> None:
    _run(desktop_command(alert.title, alert.body), cancel)


def _to_command(alert: Alert, settings: Settings, cancel: Cancel) -> None:
    fields = {name: getattr(alert, name) for name in ("kind", "title", "body", "task_id", "conversation")}
    _run(settings.notify_command, cancel, json.dumps({**fields, "at": stamp(alert.at)}).encode() + b"\n")


def _run(command: str | list[str], cancel: Cancel, stdin: bytes = b"") -> None:
    done = run_command(command, Path("/"), timeout=_SECONDS, cancel=cancel, limit=2000, stdin=stdin)
    if done.code or done.timed_out:
        raise Problem(f"{done.summary} {one_line(done.output)}".strip())


CHANNELS = [
    Channel(_desktop_name, _to_desktop),
    Channel(lambda settings: settings.notify_command and "notify_command", _to_command),
]
