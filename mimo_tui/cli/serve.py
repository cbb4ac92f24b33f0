"""`mimo-tui serve`: a host with no screen."""

import os
import sys
import threading
from argparse import Namespace
from contextlib import ExitStack, closing, suppress
from queue import SimpleQueue

from mimo_tui.agent.llm.models import Model
from mimo_tui.base import posix
from mimo_tui.base.clock import Clock
from mimo_tui.base.errors import Problem
from mimo_tui.base.text import count, one_line
from mimo_tui.cli.build import hosting, open_core, warm_up
from mimo_tui.runs.core import Core
from mimo_tui.scheduler.when.zones import stamp
from mimo_tui.views.events import Event, RunFinished, Trouble

_PATIENCE_AT_STOP = 0.5
_MOST_UNWRITTEN = 20_000


class _Log:
    """Writes on a thread of its own, since a closed, full or unread stdout must not stop the work."""

    def __init__(self, clock: Clock) -> None:
        self._now = clock
        self._lines: SimpleQueue[bytes] = SimpleQueue()
        self._thread = threading.Thread(target=self._write, name="log", daemon=True)
        self._thread.start()

    def add(self, line: str) -> None:
        if self._lines.qsize() < _MOST_UNWRITTEN:
            self._lines.put(f"{stamp(self._now())} {one_line(line, 600)}\n".encode())

    def close(self) -> None:
        self._lines.put(b"")
        self._thread.join(_PATIENCE_AT_STOP)

    def _write(self) -> None:
        while line := self._lines.get():
            with suppress(OSError):
                os.write(sys.stdout.fileno(), line)  # `print` would hold a lock that exiting needs


def serve(options: Namespace, clock: Clock) -> int:
    """Runs until a signal stops it. A store that turns out to be damaged stops it too, so that it can be restored."""
    stops: SimpleQueue[None] = SimpleQueue()  # unlike an Event, safe to use in a signal handler
    posix.on_stop_signals(lambda: stops.put(None), interrupt=True)
    core = open_core(options, clock)

    def on_event(event: Event) -> None:
        if isinstance(event, RunFinished):
            tokens = f" {event.tokens} tokens" if event.tokens else ""
            log.add(f"{event.task_id} {event.status}{tokens} “{event.name}” {event.reason}")
        elif isinstance(event, Trouble) and core.db.damage:
            stops.put(None)
        elif isinstance(event, Trouble):
            log.add(event.text)

    with ExitStack() as stack:
        log = stack.enter_context(closing(_Log(clock)))
        stack.callback(core.close, _PATIENCE_AT_STOP)
        if not core.settings.cron_enabled:
            raise Problem(core.why_not_firing)
        core.listen(on_event)
        warm_up(model := _model(core, log))
        with hosting(core, "serve") as host:
            using = f"model {model.ref}" if model else "no model: prompts wait for a host that has one"
            tasks = count(core.tasks.durable_count(), "task")
            log.add(f"serving {tasks} from {core.db.path}; {using}. {core.why_not_firing}")
            host.start()
            stops.get()
        log.add("stopped")
    if core.db.damage:
        raise core.db.damage
    return 0


def _model(core: Core, log: _Log) -> Model | None:
    try:
        return core.catalog.default()
    except Problem as error:
        log.add(str(error))
        return None
