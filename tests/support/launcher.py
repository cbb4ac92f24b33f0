"""The program on a clock that another process sets: `python -m tests.support.launcher CLOCK_FILE ARGUMENTS`.

The arguments are mimo-tui's, or `window [CONVERSATION]` for a real window with no screen. That takes what a user would
type on stdin, and prints a JSON line for each answer and event. `:room BYTES` limits how far its files may be written.
"""

import json
import os
import resource
import sys
from argparse import Namespace
from datetime import datetime
from pathlib import Path

from mimo_tui import cli
from mimo_tui.base.errors import Problem


def tell(kind, **fields):
    os.write(1, json.dumps({"kind": kind, **fields}).encode() + b"\n")


def run_window(clock, conversation=None):
    from mimo_tui.cli.build import open_session
    from mimo_tui.views import events

    def on_event(event):
        if isinstance(event, events.Alerted):
            tell("alert", title=event.title, text=event.body)
        elif isinstance(event, events.Trouble):
            tell("trouble", text=event.text)
        elif isinstance(event, events.TasksChanged):
            tell("sidebar", rows={row.name: row.status for row in board.rows(board.ids())})
        elif isinstance(event, events.ConversationShown):
            tell("shown", conversation=event.conversation, read_only=window.place.conversation is None)

    options = Namespace(model=None, base_url=None, allow=[], latest=False, resume=conversation)
    with open_session(options, clock, "window") as (window, commands, _, _):
        board = window.board
        window.listen(on_event)
        window.inbox.attend()
        window.start()
        on_event(events.ConversationShown(window.conversation_id))
        for line in sys.stdin:
            try:
                answer = limit_room(int(line.split()[1])) if line.startswith(":room") else commands.submit(line)
                tell("answer", ok=True, text=str(answer))
            except Problem as error:
                tell("answer", ok=False, text=str(error))


def limit_room(size):
    """As on a full disk, and also for root, a write past that size fails. -1 lifts the limit."""
    most = resource.getrlimit(resource.RLIMIT_FSIZE)[1]
    resource.setrlimit(resource.RLIMIT_FSIZE, (most if size < 0 else size, most))


def main(clock_file, *arguments):
    def clock():
        return datetime.fromisoformat(Path(clock_file).read_text())

    return run_window(clock, *arguments[1:]) if arguments[:1] == ("window",) else cli.main(arguments, clock)


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
