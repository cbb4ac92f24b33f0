"""`mimo-tui` with no command: the window, from opening the store to the last line on the restored terminal."""

import gc
import os
import sys
import tempfile
from argparse import Namespace
from contextlib import ExitStack
from typing import TYPE_CHECKING

from mimo_tui import __version__
from mimo_tui.base import posix
from mimo_tui.base.clock import Clock
from mimo_tui.base.errors import BadInput, Problem
from mimo_tui.base.redaction import mask
from mimo_tui.base.text import count, one_line, printable

if TYPE_CHECKING:
    from mimo_tui.session.session import Window

_NAMED = 5
_SWITCH_SECONDS = 0.001


def show(options: Namespace, clock: Clock) -> int:
    if not (sys.stdin and sys.stdin.isatty() and sys.stdout.isatty()):
        raise BadInput(
            'The screen needs a terminal on stdin and stdout. In a pipe or script, use: mimo-tui -p "PROMPT"'
        )
    gc.disable()  # until the warm-up is over: start-up makes many objects and next to no garbage
    sys.setswitchinterval(_SWITCH_SECONDS)  # so that neither a key nor a request waits long for another thread
    if not os.environ.get("NO_COLOR"):
        os.environ.pop("NO_COLOR", None)  # empty means unset, which Textual does not know
    from mimo_tui.tui.app import MimoApp
    from mimo_tui.tui.compat.driver import Output

    with ExitStack() as stack:
        window = _open(stack, options, clock)
        app = MimoApp(window, lambda: _warm_up(window), pick=options.resume == "")
        posix.on_stop_signals(app.stop, interrupt=True)
        try:
            app.run()
        except Exception as error:
            raise _reported(window, error) from None
        if app.crash:
            raise _reported(window, app.crash)
        Output().write(farewell(window))
    return 0


def _open(stack: ExitStack, options: Namespace, clock: Clock) -> "Window":
    from mimo_tui.cli.build import open_window
    from mimo_tui.store.database import DamagedStore

    try:
        return stack.enter_context(open_window(options, clock, "window"))
    except DamagedStore as error:
        from mimo_tui.cli.recovery import offer_restore

        if not offer_restore(error):
            raise
    return stack.enter_context(open_window(options, clock, "window"))


def _warm_up(window: "Window") -> None:
    from mimo_tui.cli.build import warm_up
    from mimo_tui.tui.launch import catch_up

    try:
        warm_up(window.model_if_any())
        catch_up(window)
    finally:
        gc.freeze()  # what exists by now lasts, so no later collection need look at it
        gc.enable()


def farewell(window: "Window") -> str:
    """Which tasks stop now, and how to have them go on."""
    tied, durable = window.stopping_tasks()
    lines = [f"{count(len(tied), 'task')} stopped with this window:"] if tied else []
    for conversation in dict.fromkeys(task.tied_to for task in tied[:_NAMED]):
        names = [f"{one_line(task.name, 40)} ({task.id})" for task in tied[:_NAMED] if task.tied_to == conversation]
        lines.append(f"  {', '.join(names)}; resume with: mimo-tui -r {conversation}")
    if len(tied) > _NAMED:
        lines.append(f"  and {len(tied) - _NAMED:,} more, which `mimo-tui cron list` shows")
    if durable:
        lines.append(f"{count(durable, 'durable task')} will not fire until mimo-tui or `mimo-tui serve` is running.")
    saved = window.core.archive.get(window.conversation_id)
    if saved and saved.title and all(task.tied_to != saved.id for task in tied):
        lines.append(f"Resume this conversation with: mimo-tui -r {saved.id}")
    return "".join(f"{line}\n" for line in lines)


def _reported(window: "Window", error: Exception) -> Problem:
    """Write a report that holds no variable's value and no key, and give the line that says where it is."""
    import platform
    import traceback

    if isinstance(error, Problem):
        return error
    core = window.core
    versions = f"mimo-tui {__version__}, Python {platform.python_version()}, {platform.platform()}\n\n"
    report = mask(versions + "".join(traceback.format_exception(error)), core.catalog.secrets())
    said = f"Crashed with {type(error).__name__}. Your tasks and conversations are saved."
    try:
        descriptor, path = tempfile.mkstemp(".txt", f"crash-{core.now():%Y%m%d-%H%M%S}-", core.paths.data)  # mode 0600
        with open(descriptor, "w", encoding="utf-8") as file:
            file.write(printable(report))
    except OSError as failure:
        return Problem(f"{said} The report could not be written ({failure.strerror}):\n{report}")
    return Problem(f"{said} The report is in {path}")
