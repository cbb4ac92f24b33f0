"""The app's footing: it stays up after a `Problem`, goes quietly after anything worse, and keeps time."""

import asyncio
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from textual.filter import Monochrome, NoColor
from textual.screen import Screen

from mimo_tui.base.cancel import Cancel
from mimo_tui.base.clock import Clock
from mimo_tui.base.errors import Problem
from mimo_tui.base.text import one_line
from mimo_tui.tui.compat.driver import Driver
from mimo_tui.tui.compat.screen import EagerScreen
from mimo_tui.widgets.keys import OrderedApp, Result


class SturdyApp(OrderedApp):
    NOTIFICATION_TIMEOUT = 8

    def __init__(self) -> None:
        super().__init__(driver_class=Driver)
        self.animation_level = "none"
        self.quitting = Cancel()
        # For NO_COLOR, Textual would paint everything in shades of grey, which are colours too.
        self._filters = [NoColor() if isinstance(each, Monochrome) else each for each in self._filters]

    def get_default_screen(self) -> Screen[None]:
        return EagerScreen(id="_default")

    @property
    def crash(self) -> Exception | None:
        return self._exception

    @property
    def keymap(self) -> dict[str, str]:
        return dict(self._keymap)

    @keymap.setter
    def keymap(self, keymap: dict[str, str]) -> None:
        self._keymap = self._normalize_keymap(keymap)

    def complain(self, text: str) -> None:
        """Show a fault as a toast, unless it is showing already."""
        line = one_line(text, 500)
        if all(toast.message != line for toast in self._notifications):
            self.notify(line, severity="error", markup=False)

    @contextmanager
    def guard(self) -> Iterator[None]:
        try:
            yield
        except Problem as problem:
            self.complain(str(problem))

    async def run_guarded(self, action: str) -> None:
        with self.guard():
            await self.run_action(action)

    def open_dialog(self, dialog: Screen[Result | None], then: Callable[[Result], object] | None = None) -> None:
        self.clear_notifications()  # they would cover it
        super().open_dialog(dialog, then and self.guard()(then))

    def aside(self, work: Callable[[], object]) -> None:
        """Do `work` on a thread that quitting does not wait for."""

        def run() -> None:
            try:
                work()
            except Problem as problem:
                self.call_later(self.complain, str(problem))
            except Exception as error:
                self.call_later(self._handle_exception, error)

        threading.Thread(target=run, name="aside", daemon=True).start()

    def every_second(self, now: Clock, tick: Callable[[], None]) -> None:
        """Call `tick` just after each whole second of that clock, which a timer of Textual's would drift from."""

        def ring() -> None:
            if self.call_later(tick):
                self.every_second(now, tick)

        asyncio.get_running_loop().call_later(1.002 - now().microsecond / 1e6, ring)

    def stop(self) -> None:
        """Quit. Safe in a signal handler, and before the app has started."""
        self.quitting.set("quit")
        if self._loop and not self._loop.is_closed():
            self._loop.call_soon_threadsafe(self.exit)

    def write_to_terminal(self, sequence: str) -> None:
        if self._driver:
            self._driver.write(sequence)

    def _fatal_error(self) -> None:
        """Textual would print every local variable, and some hold keys."""
        self._close_messages_no_wait()

    def _print_error_renderables(self) -> None:
        """The front end writes a report of `crash` instead."""
