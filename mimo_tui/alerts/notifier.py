"""Sending each alert to every channel that is in use, on a thread of its own."""

import threading
from collections.abc import Callable
from queue import SimpleQueue

from mimo_tui.alerts.channels import CHANNELS, Channel
from mimo_tui.alerts.store import Alert
from mimo_tui.base import log
from mimo_tui.base.cancel import Cancel
from mimo_tui.config.settings import Settings
from mimo_tui.views.events import Emit, Trouble


class Notifier:
    def __init__(self, settings: Callable[[], Settings], emit: Emit) -> None:
        self._settings = settings
        self._emit = emit
        self._queue: SimpleQueue[Alert | None] = SimpleQueue()
        self._cancel = Cancel()
        self._failing: set[str] = set()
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
            settings = self._settings()
            for channel in CHANNELS:
                if name := channel.name(settings):
                    self._try(channel, name, alert, settings)

    def _try(self, channel: Channel, name: str, alert: Alert, settings: Settings) -> None:
        """A channel that keeps failing is reported once."""
        try:
            channel.send(alert, settings, self._cancel)
            self._failing.discard(name)
        except Exception as error:
            fault = log.error(f"Sending an alert to {name}", error)
            if name not in self._failing and not self._cancel.is_set:
                self._emit(Trouble(f"{name} failed: {fault}"))
            self._failing.add(name)
