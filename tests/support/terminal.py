"""The real program on a pseudo-terminal, with an emulated screen.

    with Terminal("-c") as terminal:
        terminal.wait_for("mimo-tui")
        terminal.send("/remind in 5s tea" + ENTER)
        terminal.wait_for("00:0")
        assert terminal.quit() == 0

It inherits the environment and the current folder. `launcher` is another command to start it with.
"""

import codecs
import fcntl
import os
import re
import select
import struct
import subprocess
import sys
import termios
import threading
from contextlib import suppress

import psutil
import pyte

from tests.support.waiting import until

ENTER, ESCAPE, UP, DOWN = "\r", "\x1b", "\x1b[A", "\x1b[B"
PROGRAM = (sys.executable, "-m", "mimo_tui")

# pyte would print these, or mistake them for others: keyboard modes, mode queries, and strings for the terminal.
_NOT_EMULATED = re.compile(r"\x1b\[[<>][\d;]*u|\x1b\[\?\d+\$p|\x1bP.*?\x1b\\|\x1b\][^\x07]*\x07", re.DOTALL)
_UNFINISHED = re.compile(r"\x1b(?:\[[0-?]*[ -/]*|\][^\x07]*)?\Z")
# Run first in the child, to make the pseudo-terminal its own; `preexec_fn` is not safe beside threads.
_LOGIN = "import os, sys; os.login_tty(0); os.execvp(sys.argv[1], sys.argv[1:])"


def ctrl(letter):
    return chr(ord(letter) & 0x1F)


def pasted(text):
    return f"\x1b[200~{text}\x1b[201~"


class Terminal:
    def __init__(self, *arguments, launcher=PROGRAM, size=(120, 40), env=None, cwd=None):
        """`env` is added to the environment."""
        self.output = b""
        """All that the program has written."""
        self._screen = pyte.Screen(*size)
        self._stream = pyte.Stream(self._screen)
        self._decode = codecs.getincrementaldecoder("utf-8")("replace").decode
        self._unfinished = ""
        self._lock = threading.Lock()
        self._is_open = True
        self._fd, child = os.openpty()
        self.resize(*size)
        environment = {name: value for name, value in os.environ.items() if name not in ("COLUMNS", "LINES")}
        self.process = subprocess.Popen(
            [sys.executable, "-ISc", _LOGIN, *map(str, launcher), *arguments],
            env={**environment, "TERM": "xterm-256color", **(env or {})},
            cwd=cwd,
            stdin=child,
        )
        os.close(child)
        self._reader = threading.Thread(target=self._read, daemon=True)
        self._reader.start()

    def __enter__(self):
        return self

    def __exit__(self, *error):
        self.process.terminate()
        with suppress(subprocess.TimeoutExpired):
            self.process.wait(10)
        self.process.kill()
        self.process.wait()
        self.hang_up()

    @property
    def text(self):
        with self._lock:
            rows = [self._screen.buffer[y] for y in range(self._screen.lines)]
            return "\n".join("".join(row[x].data for x in range(self._screen.columns)).rstrip() for row in rows)

    @property
    def is_restored(self):
        """Whether a shell would find the terminal as it left it."""
        flags = termios.tcgetattr(self._fd)[3]
        modes = ((b"?1049h", b"?1049l"), (b"?25l", b"?25h"), (b"?1003h", b"?1003l"), (b"?2004h", b"?2004l"))
        undone = all(self.output.rfind(on) < self.output.rfind(off) for on, off in modes)
        return bool(undone and flags & termios.ICANON and flags & termios.ECHO)

    def children(self):
        return psutil.Process(self.process.pid).children(recursive=True)

    def send(self, keys):
        data = keys.encode() if isinstance(keys, str) else keys
        while data:
            data = data[os.write(self._fd, data) :]

    def resize(self, columns, rows):
        with self._lock:
            self._screen.resize(rows, columns)
        fcntl.ioctl(self._fd, termios.TIOCSWINSZ, struct.pack("4H", rows, columns, 0, 0))

    def wait_for(self, wanted, seconds=20):
        """Until the screen holds this text, or passes this test."""
        test = wanted if callable(wanted) else lambda text: wanted in text
        try:
            return until(lambda: test(self.text), seconds)
        except AssertionError:
            raise AssertionError(f"{wanted!r} was never shown:\n{self.text}") from None

    def wait_for_exit(self, seconds=20):
        code = self.process.wait(seconds)
        self._reader.join(seconds)
        return code

    def quit(self):
        """Press ctrl+q, and give the exit status."""
        self.send(ctrl("q"))
        return self.wait_for_exit()

    def hang_up(self):
        """Close the terminal, as closing its window does."""
        if self._is_open:
            self._is_open = False
            self._reader.join()
            os.close(self._fd)

    def _read(self):
        with suppress(OSError):  # the program has gone
            while self._is_open:
                if select.select([self._fd], [], [], 0.05)[0]:
                    if not (data := os.read(self._fd, 1 << 16)):
                        return
                    self._emulate(data)

    def _emulate(self, data):
        text = self._unfinished + self._decode(data)
        cut = match.start() if (match := _UNFINISHED.search(text)) else len(text)
        text, self._unfinished = _NOT_EMULATED.sub("", text[:cut]), text[cut:]
        with self._lock:
            self._stream.feed(re.sub(r"\x1b\[\?1049[hl]", "\x1b[2J\x1b[H", text))
            self.output += data
