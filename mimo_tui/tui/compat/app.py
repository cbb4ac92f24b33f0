"""What Textual's app keeps private: its crash, its toasts and its terminal."""

from textual.notifications import Notification

from mimo_tui.widgets.input import OrderedApp


class CompatApp(OrderedApp):
    @property
    def crash(self) -> Exception | None:
        return self._exception

    @property
    def toasts(self) -> list[Notification]:
        return list(self._notifications)

    def write_to_terminal(self, sequence: str) -> None:
        if self._driver:
            self._driver.write(sequence)

    def _fatal_error(self) -> None:
        """Textual would render every local variable, and some hold keys."""
        self.panic()
