"""A task's schedule."""

from collections.abc import Collection
from datetime import datetime

from mimo_tui.runs.triggers.base import Trigger


class OnTime(Trigger):
    def next_time(self, attended: Collection[str]) -> datetime | None:
        return self._timetable.tasks.next_time(attended)

    def queue_due(self, attended: Collection[str]) -> None:
        self._timetable.queue_due(attended)
