"""What every process has, whether or not it fires anything: settings, the clock and the store."""

import threading
from collections.abc import Callable
from datetime import timedelta
from functools import cached_property
from typing import TYPE_CHECKING

from mimo_tui.alerts.store import Alert, Alerts
from mimo_tui.base.clock import Clock, wall_clock
from mimo_tui.base.errors import Problem
from mimo_tui.config.settings import Paths, Settings, load_settings
from mimo_tui.runs.holds import Holds
from mimo_tui.scheduler.policy import Keepalive
from mimo_tui.scheduler.records import Task
from mimo_tui.scheduler.timetable import Timetable
from mimo_tui.scheduler.when.zones import local_zone
from mimo_tui.store.database import FILE_NAME, Database
from mimo_tui.store.presence import Presence

if TYPE_CHECKING:
    from mimo_tui.agent.llm.models import Catalog, Model
    from mimo_tui.alerts.notifier import Notifier
    from mimo_tui.conversations.archive import Archive
    from mimo_tui.views.events import Event

NOT_FIRING = "MIMOCODE_DISABLE_CRON is set: nothing will fire in this process."
NO_SCHEDULER = "Scheduling is switched off by MIMOCODE_EXPERIMENTAL_CRON."


class Core:
    def __init__(
        self,
        paths: Paths,
        clock: Clock = wall_clock,
        *,
        model: str | None = None,
        base_url: str | None = None,
        settings: Settings | None = None,
    ) -> None:
        """`model` and `base_url` are the command line's. `settings` stand in for the config file's."""
        self.paths = paths
        self.now = clock
        self.zone = local_zone()
        self._flags = {"model": model, "base_url": base_url}
        self._settings_lock = threading.Lock()  # no other lock is taken under it
        self._catalog: Catalog | None = None
        self._settings_stamp = self._stamp()
        self.settings = settings or load_settings(paths)
        self._listeners: list[Callable[[Event], object]] = []
        self.db = Database(paths.data / FILE_NAME)
        self.presence = Presence(paths.data)
        self.timetable = Timetable(self.db, clock, self._keepalive, self._announce_stop)
        self.tasks = self.timetable.tasks
        self.runs = self.timetable.runs
        self.alerts = Alerts(self.db, lambda alert: self.notifier.send(alert))
        self.holds = Holds(self)

    @property
    def catalog(self) -> "Catalog":
        if catalog := self._catalog:
            return catalog
        with self._settings_lock:
            self._catalog = self._catalog or self._catalog_of(self.settings)
            return self._catalog

    @cached_property
    def archive(self) -> "Archive":
        from mimo_tui.conversations.archive import Archive

        return Archive(self.db, self.now)

    @cached_property
    def notifier(self) -> "Notifier":
        from mimo_tui.alerts.notifier import Notifier

        self.hide_keys()
        return Notifier(self)

    @property
    def why_not_firing(self) -> str:
        return NO_SCHEDULER if not self.settings.cron_enabled else "" if self.settings.firing else NOT_FIRING

    def model_of(self, task: Task) -> "Model | None":
        """None if this process cannot reach it."""
        try:
            return self.catalog.resolve(task.model) if task.model else self.catalog.default()
        except Problem:
            return None

    def listen(self, listener: Callable[["Event"], object]) -> None:
        self._listeners.append(listener)

    def emit(self, event: "Event") -> None:
        for listener in self._listeners:
            listener(event)

    def hide_keys(self) -> None:
        self.catalog.hide_keys()

    def reload(self) -> bool:
        """Take up a changed config file; true if there was one. A bad one raises once, and the old settings stay."""
        with self._settings_lock:
            before, self._settings_stamp = self._settings_stamp, self._stamp()
            if before == self._settings_stamp:
                return False
            settings = load_settings(self.paths)
            self.settings, self._catalog = settings, self._catalog_of(settings)
            return True

    def close(self, patience: float = 10) -> None:
        """`patience` is how many seconds notifications on their way may take."""
        if "notifier" in vars(self):
            self.notifier.close(patience)
        self.db.close()

    def _catalog_of(self, settings: Settings) -> "Catalog":
        from mimo_tui.agent.llm.models import Catalog

        catalog = Catalog(settings, **self._flags)
        catalog.hide_keys()
        return catalog

    def _stamp(self) -> tuple[int, int, int] | None:
        try:
            stat = self.paths.config_file.stat()
        except OSError:
            return None
        return stat.st_mtime_ns, stat.st_size, stat.st_ino

    def _keepalive(self) -> Keepalive:
        return Keepalive(self.settings.loop_keepalive_budget, timedelta(seconds=self.settings.loop_keepalive_delay_s))

    def _announce_stop(self, task: Task) -> None:
        if task.schedule.kind == "once" and not task.paced and task.state == "ended":
            last = self.runs.last_finished(task.id)
            if last and last.status != "skipped" and last.lane != "poll":
                return  # its one run has said it all
        body = f"Task {task.id} {'has' if task.state == 'ended' else 'is'} {task.state}: {task.reason}"
        self.alerts.post(Alert("notice", task.name, body, self.now(), task.id, task.conversation or task.origin))
