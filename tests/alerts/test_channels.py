import subprocess
import sys

from mimo_tui.alerts.channels import desktop_command


def test_a_desktop_notification_gets_its_text_as_plain_arguments(tmp_path, monkeypatch):
    program = tmp_path / "notify-send"
    program.write_text('#!/bin/sh\nprintf "%s\\n" "$@"')
    program.chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path))
    monkeypatch.setenv("DISPLAY", ":0")
    monkeypatch.delenv("SSH_CONNECTION", raising=False)
    monkeypatch.setattr(sys, "platform", "linux")
    body = '--help <b>"$(id)"</b>\x1b C:\\new'
    received = subprocess.check_output(desktop_command("-t", body), text=True).splitlines()
    assert received[1:] == ["--", "mimo-tui: -t", '--help &lt;b&gt;"$(id)"&lt;/b&gt;␛ C:\\\\new']
    monkeypatch.setattr(sys, "platform", "darwin")
    *script, title, text = desktop_command("-t", body)
    assert (title, text) == ("mimo-tui: -t", body.replace("\x1b", "␛")) and "$(id)" not in " ".join(script)
