import subprocess
import sys

import pytest

from mimo_tui import __version__
from mimo_tui.cli import main


@pytest.mark.parametrize(
    ("arguments", "reason"),
    [
        (["corn", "list"], "Did you mean cron?"),
        (["what is new"], "use -p"),
        (["--json"], "go with -p"),
        (["-c", "hello"], "go with -p"),
        (["-p", "x", "-r"], "needs the conversation's id"),
        (["-p", "x", "--allow", "bash"], "Did you mean shell?"),
    ],
)
def test_a_wrong_command_line_exits_with_2(project, capsys, monkeypatch, arguments, reason):
    monkeypatch.setattr(sys, "stdin", None)
    assert main(arguments) == 2
    out, err = capsys.readouterr()
    assert not out and reason in err


@pytest.mark.parametrize(("word", "text"), [("--version", __version__), ("help", "cron VERB"), ("-h", "--allow RULE")])
def test_help_and_version_store_nothing(isolated, word, text):
    done = subprocess.run([sys.executable, "-m", "mimo_tui", word], capture_output=True, text=True, check=True)
    assert text in done.stdout and not list(isolated.iterdir())
