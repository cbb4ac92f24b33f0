"""Stepping through the entries that hold some text."""

import re

from mimo_tui.widgets.transcript.viewport import Viewport


class Search:
    def __init__(self, viewport: Viewport, text: str) -> None:
        self.pattern = re.compile(re.escape(text), re.IGNORECASE)
        self.matches = viewport.entries.search(text, self.pattern)
        self.current: int | None = None
        self._viewport = viewport
        self._position = 0

    def step(self, direction: int) -> int:
        """Show the next match, round the ends. Gives its position counted from the oldest, or 0 if there is none."""
        entries = self._viewport.entries
        for _ in self.matches:
            self._position = (self._position + direction) % len(self.matches)
            if (index := entries.index(self.matches[self._position])) is not None:
                entry = entries.block(index).entry
                self.current = entry.id
                entries.found = entry.id if self.pattern.search(entry.text) else None
                self._viewport.show_match(index, self.pattern)
                return self._position + 1
        return 0
