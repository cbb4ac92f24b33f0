"""`mimo-tui serve`: a host with no screen."""

import threading
from argparse import Namespace
from contextlib import suppress

from mimo_tui import posix
from mimo_tui.clock import Clock
from mimo_tui.errors import Problem
from mimo_tui.frontends.hosting import hosting, open_core, warm_up
from mimo_tui.host.events import Event, RunFinished, Trouble
from mimo_tui.scheduler.when.zones import stamp
from mimo_tui.text import count, one_line

_PATIENCE_AT_STOP = 0.5


def serve(options: Namespace, clock: Clock) -> int:
    core, stopped = open_core(options, clock), threading.Event()
    if not core.settings.cron_enabled:
        raise Problem(core.why_not_firing)

    def log(line: str) -> None:
        with suppress(OSError):  # a closed or full log must not stop the work
            print(f"{stamp(core.now())} {one_line(line, 600)}", flush=True)

    def on_event(event: Event) -> None:
        if isinstance(event, RunFinished):
            tokens = f" {event.tokens} tokens" if event.tokens else ""
            log(f"{event.task_id} {event.status}{tokens} “{event.name}” {event.reason}")
        elif isinstance(event, Trouble):
            log(event.text)

    core.listen(on_event)
    posix.on_stop_signals(stopped.set, interrupt=True)
    try:
        model = core.catalog.default()
    except Problem as error:
        model = None
        log(str(error))
    with hosting(core, "serve") as host:
        warm_up(model)
        using = f"model {model.ref}" if model else "no model: prompts wait for a host that has one"
        log(f"serving {count(core.tasks.durable_count(), 'task')} from {core.db.path}; {using}. {core.why_not_firing}")
        host.start()
        stopped.wait()
    log("stopped")
    core.close(_PATIENCE_AT_STOP)
    return 0
