"""Stand-ins for systemctl and launchctl, so that no test can reach a real one."""

import os

_SCRIPT = """#!/bin/sh
echo "$*" >>"$0.calls"
[ -e "$0.refuses" ] && { cat "$0.refuses"; exit 1; }
case " $* " in
    *" restart "* | *" bootstrap "*) : >"$0.running" ;;
    *" disable "* | *" bootout "*) rm "$0.running" ;;
    *" is-active "*) [ -e "$0.running" ] && echo active || { echo inactive; exit 3; } ;;
    *" print "*) [ -e "$0.running" ] && echo "state = running" || exit 113 ;;
esac
"""


class Manager:
    def __init__(self, folder, monkeypatch, platform):
        self._program = folder / "bin" / {"linux": "systemctl", "darwin": "launchctl"}[platform]
        self._program.parent.mkdir()
        self._program.write_text(_SCRIPT)
        self._program.chmod(0o755)
        monkeypatch.setenv("PATH", f"{self._program.parent}:{os.environ['PATH']}")
        monkeypatch.setattr("sys.platform", platform)

    @property
    def calls(self):
        return self._program.with_suffix(".calls").read_text().splitlines()

    def refuse(self, message):
        self._program.with_suffix(".refuses").write_text(message)

    def crash(self):
        self._program.with_suffix(".running").unlink()
