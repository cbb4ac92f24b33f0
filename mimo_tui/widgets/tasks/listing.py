"""What the sidebar and the agenda share: a list of tasks that is read a screenful at a time."""

from contextlib import suppress

from mimo_tui.views.tasks import TaskSource, TaskView
from mimo_tui.widgets.rows import Rows


class TaskRows(Rows):
    def __init__(self, source: TaskSource, zone: str) -> None:
        super().__init__()
        self.source = source
        self.zone = zone
        self.ids: list[str] = []
        self._views: dict[str, TaskView | None] = {}

    @property
    def selected(self) -> str | None:
        return self.ids[self.index] if self.ids else None

    def read_ids(self, matching: str = "") -> None:
        """Read the list again. The selection stays on its task, or in its place if the task is gone."""
        selected = self.selected
        self.ids = self.source.ids(matching)
        self.total = len(self.ids)
        self.index = max(0, min(self.index, self.total - 1))
        self._views = {}
        if selected:
            with suppress(ValueError):
                self.index = self.ids.index(selected)

    def views(self, window: range) -> list[tuple[int, TaskView]]:
        """The tasks in `window` that still exist, with their indexes. Only those not yet in hand are read."""
        ids = self.ids[window.start : window.stop]
        known = self._views
        if missing := [task_id for task_id in ids if task_id not in known]:
            known |= {view.id: view for view in self.source.rows(missing)}
        self._views = {task_id: known.get(task_id) for task_id in ids}
        return [(index, view) for index, view in enumerate(self._views.values(), window.start) if view]
