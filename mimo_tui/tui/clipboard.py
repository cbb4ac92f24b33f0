"""The desktop's clipboard and tmux's buffer, for terminals that ignore OSC 52.

`pyperclip` knows no tmux, and would hand a provider's key to the tool in its environment.
"""

import os
import shutil
import subprocess
import sys
from contextlib import suppress

from mimo_tui.base.process import child_environment

_COPY_SECONDS = 5


def copy_with_tools(text: str) -> None:
    desktop = {
        ("pbcopy",): sys.platform == "darwin",
        ("wl-copy",): os.environ.get("WAYLAND_DISPLAY"),
        ("xclip", "-selection", "clipboard"): os.environ.get("DISPLAY"),
        ("xsel", "--clipboard", "--input"): os.environ.get("DISPLAY"),
    }
    commands = [command for command, applies in desktop.items() if applies and shutil.which(command[0])][:1]
    if os.environ.get("TMUX"):
        commands.append(("tmux", "load-buffer", "-w", "-"))
    for command in commands:
        with suppress(OSError, subprocess.SubprocessError):
            subprocess.run(
                command,
                input=text.encode(),
                stdout=subprocess.DEVNULL,
                stderr=subprocess.DEVNULL,
                env=child_environment() | ({"LC_CTYPE": "UTF-8"} if command == ("pbcopy",) else {}),
                timeout=_COPY_SECONDS,
                start_new_session=True,  # xclip stays behind to serve the text, and must outlive the terminal
            )
