"""`mimo-tui cron VERB ...`"""

import json
import sys
from collections.abc import Sequence
from contextlib import closing, suppress

from mimo_tui.base.clock import Clock
from mimo_tui.base.errors import Problem
from mimo_tui.base.text import printable
from mimo_tui.commands.arguments import from_arguments
from mimo_tui.commands.caller import Answer, Caller
from mimo_tui.commands.describe import run_json, run_lines
from mimo_tui.commands.verbs import asks_for_help, help_text, perform, read_line
from mimo_tui.config.settings import current_folder, find_paths
from mimo_tui.runs.core import Core
from mimo_tui.scheduler.records import Run
from mimo_tui.store import backup
from mimo_tui.store.database import size

_QUICK_TO_COPY = 2_000_000
_SAVED_AS_TYPED = {"prompt", "on_change", "if", "until"}
_LOOK_SECONDS = 0.05


def run_verb(arguments: Sequence[str], clock: Clock) -> int:
    words = from_arguments([*arguments[1:2], "--json", *arguments[2:]] if arguments[:1] == ["--json"] else arguments)
    if (verb := asks_for_help(words)) is not None:
        print(help_text(verb))
        return 0
    with closing(Core(find_paths(), clock)) as core:
        core.db.on_change = lambda: _back_up(core)
        caller = Caller(core, current_folder(), lambda: core.catalog.default())
        name, args = read_line(caller, words)
        if args.keys() & _SAVED_AS_TYPED:
            with suppress(Problem):  # a bad endpoint stops only what needs a model
                core.hide_keys()
        answer, code = perform(caller, name, args), 0
        if answer.run is not None:
            run = core.runs.get(answer.run)
            run = run if run and run.finished_at else _outcome(core, answer.run)
            answer = Answer(run_lines(core, run, len(run.output)), run_json(run))
            code = 0 if run.status in ("ok", "quiet", "skipped") else 1
        text = _as_json(answer.data) if args.get("json") else answer.text
        # JSON escapes the C0 controls itself; the rest that a terminal obeys are escaped here, which loses nothing.
        print(_escaped(text) if args.get("json") or (name == "export" and "file" not in args) else printable(text))
    return code


def _as_json(data: object) -> str:
    """An array has one item a line, which suits `grep` and is several times faster to write than indenting."""
    if isinstance(data, list) and data:
        return "[\n" + ",\n".join(map(json.JSONEncoder(ensure_ascii=False).encode, data)) + "\n]"
    return json.dumps(data, ensure_ascii=False, indent=2)


def _escaped(text: str) -> str:
    unsafe = {letter for letter in set(text) if printable(letter) != letter}
    return text.translate({ord(letter): f"\\u{ord(letter):04x}" for letter in unsafe}) if unsafe else text


def _back_up(core: Core) -> None:
    """Someone who uses only the shell gets backups too. A large store is left to a host, which has the time."""
    with suppress(Problem, OSError):
        if size(core.db.path) < _QUICK_TO_COPY and backup.is_due(core.db.path):
            backup.back_up(core.db.path)


def _outcome(core: Core, run_id: int) -> Run:
    """Wait for a run to end, running it here unless another host is first or has its conversation."""
    import threading

    from mimo_tui.base import posix
    from mimo_tui.cli.build import hosting
    from mimo_tui.runs.dispatch import NO_MODEL
    from mimo_tui.runs.finishing import STOPPING, finish_run
    from mimo_tui.scheduler.records import Ending
    from mimo_tui.views.events import RunFinished, Trouble

    look, stopped, said = threading.Event(), threading.Event(), ""
    posix.on_stop_signals(stopped.set, interrupt=True)
    troubles: list[str] = []

    def on_event(event: object) -> None:
        if isinstance(event, Trouble):
            troubles.append(event.text)
        if isinstance(event, RunFinished | Trouble):
            look.set()

    core.listen(on_event)
    with hosting(core, "guest") as host:
        host.only_run = run_id
        host.start()
        while (run := core.runs.get(run_id)) and not run.finished_at and not stopped.is_set():
            if troubles and not host.jobs:
                raise Problem(troubles[0])
            if run.reason.startswith(NO_MODEL) and not _may_run_elsewhere(core, run):
                finish_run(
                    core, run, Ending("failed", run.reason.replace(NO_MODEL, "no model here; it needs")), alert=False
                )
            elif run.reason and run.reason != said:
                print(printable(said := run.reason), file=sys.stderr)
            look.wait(_LOOK_SECONDS)
            look.clear()
    if (run := core.runs.get(run_id)) and run.status == "queued":
        finish_run(core, run, Ending("skipped", STOPPING))
    if not (run := core.runs.get(run_id)):
        raise Problem("The run's record is gone.")
    return run


def _may_run_elsewhere(core: Core, run: Run) -> bool:
    """Another host is given a few seconds to show that it has the task's model."""
    return core.presence.anyone_fires() and (core.now() - run.due_at).total_seconds() < 5
