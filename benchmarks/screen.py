"""The real window on a pseudo-terminal, at the usual size of things and far past it.

python -m benchmarks.screen [idle] [history] [streams] [tasks] [fires] [locked] [quitting]
"""

import fcntl
import os
import sqlite3
import struct
import sys
import tempfile
import termios
import threading
import time
from contextlib import closing, contextmanager, suppress
from dataclasses import replace
from datetime import timedelta
from pathlib import Path

import psutil

from benchmarks.chat.__main__ import KEYS, PROBE, echo_ms, erase, wait_for_prompt
from benchmarks.chat.mock_model import markdown
from benchmarks.chat.terminal import COLUMNS, ROWS, Terminal
from benchmarks.stage import Stage, print_table
from mimo_tui.agent.llm.messages import Message
from mimo_tui.conversations.messages import SavedMessages
from mimo_tui.scheduler.policy import Due
from mimo_tui.scheduler.records import Ending
from mimo_tui.scheduler.when.schedule import Schedule
from mimo_tui.views.transcript import Entry
from tests.support.docs import ROOT
from tests.support.model_server import ModelServer, drip, silence

CHAT = "c0ffee000000"
CTRL_F, CTRL_Q, CTRL_T, ESCAPE = "\x06", "\x11", "\x14", "\x1b"
STUBBORN = "!trap '' TERM; sleep 60\r"


@contextmanager
def window(stage, server, *arguments, launcher=("-m", "mimo_tui")):
    env = {"PATH": os.environ["PATH"], "HOME": str(stage.folder), "LANG": "C.UTF-8", "PYTHONPATH": str(ROOT)}
    env |= {"MIMO_TUI_HOME": str(stage.paths.data), "MIMO_TUI_BASE_URL": server.url, "MIMO_TUI_MODEL": "scripted"}
    with closing(Terminal([sys.executable, *launcher, *arguments], env, stage.folder)) as terminal:
        terminal.start_seconds = wait_for_prompt(terminal)
        terminal.settle(1.5)
        yield terminal


def cpu(terminal):
    """In seconds, of all its threads, finer than the clock tick that psutil counts in."""
    return time.clock_gettime((~terminal.process.pid << 3) | 2)


def rss(terminal):
    return psutil.Process(terminal.process.pid).memory_info().rss / 2**20


def timed(terminal, keys, shown):
    terminal.settle(0.3)
    sent = terminal.send(keys)
    return f"{(terminal.wait_for(shown) - sent) * 1000:.0f} ms"


def until_still(terminal, began):
    """The time to the last output of a burst, for changes that bring no new text."""
    last, size = began, terminal.bytes_read
    while time.monotonic() < max(last, began + 0.3) + 0.15:
        terminal.record(0.002)
        if terminal.bytes_read > size + 2000:  # more than a tick of the clock
            last, size = time.monotonic(), terminal.bytes_read
    return f"{(last - began) * 1000:.0f} ms"


def recurring(stage, number, period, action="reminder", **fields):
    now = stage.core.now()
    task = stage.task(action, f"check number {number}", now + period, **fields)
    return replace(task, schedule=Schedule.every(period, now))


def idle(stage, server):
    stage.add(recurring(stage, number, timedelta(minutes=5 + number)) for number in range(20))
    with window(stage, server) as terminal:
        before = cpu(terminal)
        terminal.record(20)
        yield "Idle with 20 countdowns", f"{(cpu(terminal) - before) * 5:.2f}% of a core"


def history(stage, server):
    core, replies = stage.core, [markdown(1000, seed) for seed in range(50)]
    with core.db.write():
        core.archive.touch(CHAT, str(stage.folder), "long")
        context = SavedMessages(core.db, CHAT)
        for number in range(5000):
            for kind, role, text in (("user", "user", f"ask{number}?"), ("reply", "assistant", replies[number % 50])):
                core.archive.add_entry(CHAT, Entry(0, kind, core.now(), text), None)
                context.append(Message(role, text))
        core.archive.add_entry(CHAT, Entry(0, "notice", core.now(), "THE-END"), None)
    with window(stage, server) as terminal:
        yield "Key echo in an empty chat, p95", f"{echo_ms(terminal)['p95']} ms"
        erase(terminal, KEYS, PROBE)
        yield "10,000 messages: resume", timed(terminal, f"/resume {CHAT}\r", "THE-END")
        terminal.settle(1)
        yield "10,000 messages: key echo, p95", f"{echo_ms(terminal)['p95']} ms"
        erase(terminal, KEYS, PROBE)
        terminal.settle(0.3)
        yield "10,000 messages: theme change", until_still(terminal, terminal.send("/theme mimo-light\r"))
        for columns in (COLUMNS - 20, COLUMNS):
            began = time.monotonic()
            fcntl.ioctl(terminal._fd, termios.TIOCSWINSZ, struct.pack("4H", ROWS, columns, 0, 0))
            resized = until_still(terminal, began)
        yield "10,000 messages: resize", resized
        yield "10,000 messages: search", timed(terminal, CTRL_F + "ask17?", "1 of 1")
        yield "10,000 messages: RSS", f"{rss(terminal):.0f} MiB"


def streams(stage, server):
    shapes = {
        "fence": ("```python\n", "value_{0} = compute({0}, 'text')\n"),
        "list": ("", "- item {0} with **bold** words\n"),
        "table": ("| a | b |\n|---|---|\n", "| row {0} | 中文 {0} |\n"),
    }
    with window(stage, server) as terminal:
        for name, (head, line) in shapes.items():
            costs = []
            for lines in (500, 5000):
                server.script(drip([head, *map(line.format, range(lines)), f"\n\nEND-{name}-{lines}."], 0.0013))
                before = cpu(terminal)
                terminal.send("/new\rgo\r")
                echo = echo_ms(terminal)["p95"] if lines == 5000 else 0
                terminal.wait_for(f"END-{name}-{lines}.")
                costs.append(f"{cpu(terminal) - before:.2f}")
            erase(terminal, KEYS, PROBE)
            yield f"A {name} of 500 and 5,000 lines", f"{' and '.join(costs)} s of CPU; key echo p95 {echo} ms"
        for size in (100_000, 1_000_000):
            paste = f"\x1b[200~{('a line of pasted text' + chr(10)) * (size // 22)}\x1b[201~{PROBE}".encode()
            began = time.monotonic()
            threading.Thread(target=_write_all, args=(terminal._fd, paste)).start()
            yield f"A paste of {size:,} bytes", f"{(terminal.wait_for(PROBE) - began) * 1000:.0f} ms"
            erase(terminal, 2, PROBE)
        before = rss(terminal)
        shown = timed(terminal, "!yes 0123456789 | head -c 100000000; echo FINISHED-$?\r", "FINISHED-0")
        yield "100 MB of command output", f"{shown}; RSS grew {rss(terminal) - before:.0f} MiB"


def _write_all(descriptor, data):
    while data:
        data = data[os.write(descriptor, data) :]


def tasks(stage, server):
    core, now = stage.core, stage.core.now()
    made = [recurring(stage, number, timedelta(minutes=30 + number)) for number in range(10_000)]
    stage.add(made)
    with core.db.write():
        for task in made[:50]:
            for minutes in range(2000, 0, -1):
                due = now - timedelta(minutes=minutes)
                core.runs.finish(core.runs.add(task, Due(due, due, 1)), Ending("ok", output="All is well."), due)
    with window(stage, server) as terminal:
        yield "10,000 tasks, 100,000 runs: start", f"{terminal.start_seconds * 1000:.0f} ms"
        yield "10,000 tasks: the sidebar follows a cancel", timed(terminal, CTRL_T + "x", "9,999")
        yield "100,000 runs: a task's history", timed(terminal, "\r", "All is well.")
        terminal.send(ESCAPE)
        yield "10,000 tasks: the agenda", timed(terminal, "a", "Agenda")
        terminal.send(ESCAPE)
        yield "10,000 tasks: a filter of 11 keys at once", timed(terminal, "/number 9876", "check number 9876")


def fires(stage, server):
    """A hundred tasks fire into the open conversation each minute of a clock that jumps."""
    core, clock, now = stage.core, stage.folder / "clock", stage.core.now()
    core.archive.touch(CHAT, str(stage.folder), "fires")
    kinds = ["prompt"] * 40 + ["command"] * 30 + ["reminder"] * 30
    made = [
        recurring(stage, n, timedelta(minutes=1), kind, into="named", conversation=CHAT) for n, kind in enumerate(kinds)
    ]
    stage.add(replace(task, text="echo done") if task.action.name == "command" else task for task in made)
    stage.paths.config_file.write_text('daily_tokens = "100000M"\ndesktop_notifications = false')

    def respond(body):
        server.requests.clear()
        return "[quiet] All is well." if len(server.sizes) % 20 else "Something **changed**: look at `the log`."

    server.respond = respond
    clock.write_text(now.isoformat())
    sizes = []
    with window(stage, server, "-r", CHAT, launcher=("-m", "tests.support.launcher", str(clock))) as terminal:
        for minute in range(1, 101):
            clock.with_suffix(".new").write_text((now + timedelta(minutes=minute, seconds=5)).isoformat())
            clock.with_suffix(".new").replace(clock)
            while core.db.value("SELECT count(finished_at) FROM runs") < minute * len(kinds):
                terminal.record(0.05)
                terminal._backlog.clear()
            sizes.append(rss(terminal))
    yield "RSS after 1,000 and 10,000 fires", f"{sizes[9]:.1f} and {sizes[-1]:.1f} MiB"


def locked(stage, server):
    """This process holds the store's write lock for the first 3 of the 6 seconds in which keys are typed."""
    with window(stage, server) as terminal:
        stage.add([stage.task("reminder", "FELL-DUE", stage.core.now() + timedelta(seconds=1))])
        with closing(sqlite3.connect(stage.core.db.path, isolation_level=None, check_same_thread=False)) as other:
            other.execute("BEGIN IMMEDIATE")
            release = threading.Timer(3, other.rollback)
            release.start()
            terminal.send("/remind in 5m SUBMITTED\r")
            echo = echo_ms(terminal)
            release.join()
        terminal.wait_for("♪ SUBMITTED")
        terminal.wait_for("  FELL-DUE")
        assert stage.core.db.value("SELECT count(finished_at) FROM runs") == 1
        yield "Key echo while another process holds a write for 3 s", f"p95 {echo['p95']} ms, max {echo['max']} ms"


def quitting(stage, server):
    server.respond = lambda body: silence("Half a reply")
    cases = {"idle": ("", "Tasks"), "mid-stream": ("go\r", "Half a"), "mid-command": (STUBBORN, "working")}
    for name, (keys, shown) in cases.items():
        with window(stage, server) as terminal:
            timed(terminal, keys, shown)
            terminal.settle(0.3)
            sent = terminal.send(CTRL_Q)
            with suppress(EOFError):
                terminal.record(5)
            terminal.process.wait()
            yield f"Quit, {name}", f"{(time.monotonic() - sent) * 1000:.0f} ms"


def main():
    parts = {part.__name__: part for part in (idle, history, streams, tasks, fires, locked, quitting)}
    for name in sys.argv[1:] or parts:
        with (
            tempfile.TemporaryDirectory() as folder,
            ModelServer() as server,
            closing(Stage(Path(folder), server.url)) as stage,
        ):
            print_table(*parts[name](stage, server))


if __name__ == "__main__":
    main()
