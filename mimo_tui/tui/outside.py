"""The user's other programs: the clipboard and the editor."""

import os
import shlex
import shutil
import signal
import subprocess
import sys
import tempfile
import threading
from contextlib import suppress
from pathlib import Path

from mimo_tui.base.cancel import Cancel
from mimo_tui.base.errors import BadInput, Problem
from mimo_tui.base.process import child_environment
from mimo_tui.base.text import one_line, read_text
from mimo_tui.commands.slash import LONGEST_MESSAGE

_COPY_SECONDS = 5
_GLANCE_SECONDS = 0.3


def copy_with_tools(text: str) -> None:
    """Hand `text` to this desktop's clipboard tool and to tmux, for terminals that ignore OSC 52. Does not wait."""
    desktop = [["pbcopy"]] * (sys.platform == "darwin") + [["wl-copy"]] * bool(os.environ.get("WAYLAND_DISPLAY"))
    if os.environ.get("DISPLAY"):
        desktop += [["xclip", "-selection", "clipboard"], ["xsel", "--clipboard", "--input"]]
    commands = [command for command in desktop if shutil.which(command[0])][:1]
    commands += [["tmux", "load-buffer", "-w", "-"]] * bool(os.environ.get("TMUX"))

    def copy() -> None:
        for command in commands:
            with suppress(OSError, subprocess.SubprocessError):
                subprocess.run(
                    command,
                    input=text.encode(),
                    stdout=subprocess.DEVNULL,
                    stderr=subprocess.DEVNULL,
                    env=child_environment() | {"LC_CTYPE": "UTF-8"} if command == ["pbcopy"] else child_environment(),
                    timeout=_COPY_SECONDS,
                    start_new_session=True,  # xclip stays behind to serve the text, and must outlive the terminal
                )

    threading.Thread(target=copy, name="clipboard", daemon=True).start()


def editor_command() -> list[str]:
    line = os.environ.get("VISUAL", "").strip() or os.environ.get("EDITOR", "").strip()
    line = line or next(filter(shutil.which, ("editor", "nano", "vi")), "vi")
    with suppress(ValueError):
        words = [line] if shutil.which(line) else shlex.split(line)
        if shutil.which(os.path.expanduser(words[0])):
            return [os.path.expanduser(words[0]), *words[1:]]
    raise BadInput(f"Cannot find the editor {one_line(line, 80)}. Set EDITOR, for example to nano.")


def edit_text(command: list[str], text: str, quitting: Cancel) -> str:
    """The text as the user left it in their editor, which has the terminal meanwhile."""
    # Ctrl+C is then meant for the editor.
    before = signal.signal(signal.SIGINT, lambda *_: None)
    try:
        with tempfile.TemporaryDirectory(prefix="mimo-tui-") as folder:
            path = Path(folder, "message.md")
            path.write_text(text, encoding="utf-8")
            with subprocess.Popen([*command, path], env=child_environment()) as editor:
                while editor.poll() is None:
                    with suppress(subprocess.TimeoutExpired):
                        editor.wait(_GLANCE_SECONDS)
                    if quitting.is_set:
                        _end(editor)
            if editor.returncode:
                raise Problem(f"{command[0]} ended with status {editor.returncode}, so the draft is unchanged.")
            return read_text(path, LONGEST_MESSAGE).rstrip("\n")
    except OSError as error:
        raise Problem(f"Cannot run {command[0]}: {error.strerror}.") from None
    finally:
        signal.signal(signal.SIGINT, before)


def _end(editor: "subprocess.Popen[bytes]") -> None:
    editor.terminate()
    try:
        editor.wait(_GLANCE_SECONDS)
    except subprocess.TimeoutExpired:
        editor.kill()
