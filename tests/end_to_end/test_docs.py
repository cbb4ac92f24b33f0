"""The manual's examples work, in order, in an empty home; and its links lead somewhere."""

import os
import re
import shlex
import subprocess
import sys
import tomllib

import pytest

from docs import options
from mimo_tui.commands.options import TASK_OPTIONS
from mimo_tui.commands.verbs import VERBS
from mimo_tui.config.settings import read_settings
from tests.support.docs import ROOT, examples
from tests.support.terminal import Terminal

PAGES = ["README.md", *sorted(f"docs/{path.name}" for path in ROOT.glob("docs/*.md"))]
# These set up the project itself, or need a damaged store or a service manager; other tests and CI run them.
ELSEWHERE = re.compile(r"make |pipx |uv |git clone|mimo-tui (service|doctor --restore)")
OPENS_THE_SCREEN = re.compile(r"mimo-tui( --.*| -c.*| +#.*)?$")


@pytest.mark.parametrize("page", [page for page in PAGES if examples(page)])
def test_the_examples_work(page, model, launch, tmp_path, monkeypatch):
    program = tmp_path / "mimo-tui"
    program.write_text(f'#!/bin/sh\nexec {shlex.quote(sys.executable)} -m mimo_tui "$@"\n')
    program.chmod(0o755)
    monkeypatch.setenv("PATH", f"{tmp_path}:{os.environ['PATH']}")
    window = None
    for language, line in examples(page):
        if language == "chat":
            window = window or launch()
            window.type(line, settle=False)
        elif OPENS_THE_SCREEN.match(line):
            with Terminal(*shlex.split(line, comments=True)[1:]) as terminal:
                terminal.wait_for("Tasks")
                assert terminal.quit() == 0
        elif not ELSEWHERE.match(line):
            done = subprocess.run(line, shell=True, stdin=subprocess.DEVNULL, capture_output=True, text=True)
            assert done.returncode == 0, f"{line}\n{done.stdout}{done.stderr}"


@pytest.mark.parametrize("page", PAGES)
def test_links_lead_somewhere_and_settings_are_valid(page):
    text = (ROOT / page).read_text(encoding="utf-8")
    prose = re.sub(r"```.*?```|`[^`\n]*`", "", text, flags=re.DOTALL)
    for target in re.findall(r"\]\((?!https?:|#)([^)#]+)", prose):
        assert ((ROOT / page).parent / target).exists()
    for source in re.findall(r"^```toml\n(.*?)^```", text, re.MULTILINE | re.DOTALL):
        if "primary" not in tomllib.loads(source):  # a theme
            assert not read_settings(ROOT / page, source)["warnings"]


def test_every_verb_option_and_command_is_in_the_manual(launch):
    manual = "".join((ROOT / page).read_text(encoding="utf-8") for page in PAGES)
    names = [*(f"`{verb}" for verb in VERBS), *(option.flag for option in TASK_OPTIONS)]
    names += [f"`/{name}" for name in launch().commands.table()]
    assert [name for name in names if name not in manual] == []


def test_the_table_of_options_is_as_declared():
    assert options.PAGE.read_text("utf-8") == options.page(), "run `make docs`"
