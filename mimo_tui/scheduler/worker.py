"""The scheduler's thread."""

import threading
from collections.abc import Callable
from datetime import datetime

from mimo_tui.base.clock import Clock

GLANCE_SECONDS = 0.5
"""The longest sleep. A sleep does not notice a suspend, a clock change or another process's write."""
_RESTART_SECONDS = 1


class Worker:
    def __init__(self, clock: Clock) -> None:
        self._now = clock
        self._woken = threading.Event()
        self._stopped = threading.Event()
        self._thread: threading.Thread | None = None

    def start(
        self, step: Callable[[], datetime], is_outdated: Callable[[], bool], on_death: Callable[[BaseException], None]
    ) -> None:
        """`step` does what is due and says when to be called again; it is called sooner if `is_outdated`."""

        def watchdog() -> None:
            while not self._stopped.is_set():
                try:
                    self._work(step, is_outdated)
                except BaseException as error:
                    on_death(error)
                    self._stopped.wait(_RESTART_SECONDS)

        self._thread = threading.Thread(target=watchdog, name="scheduler", daemon=True)
        self._thread.start()

    def wake(self) -> None:
        self._woken.set()

    def stop(self, seconds: float) -> None:
        self._stopped.set()
        self.wake()
        if self._thread and self._thread.is_alive():
            self._thread.join(seconds)

    def _work(self, step: Callable[[], datetime], is_outdated: Callable[[], bool]) -> None:
        deadline = before = self._now()
        while not self._stopped.is_set():
            now = self._now()
            if is_outdated() or self._woken.is_set() or not before <= now < deadline:
                self._woken.clear()
                deadline = step()
            if self._stopped.is_set():  # its wake-up may just have been cleared
                return
            before = self._now()
            self._woken.wait(min(GLANCE_SECONDS, (deadline - before).total_seconds()))
