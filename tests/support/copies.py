"""Other copies of the program, for tests that change its files or run an earlier release."""

import shutil
import subprocess

import pytest

from tests.support.machine import ROOT

FIRST_RELEASE = "f5e19f0"


def copy_of_package(folder):
    """A folder for PYTHONPATH."""
    shutil.copytree(ROOT / "mimo_tui", folder / "mimo_tui", ignore=shutil.ignore_patterns("__pycache__"))
    return folder


def first_release(folder):
    """A folder for PYTHONPATH, with that release's own launcher."""
    done = subprocess.run(["git", "-c", "safe.directory=*", "archive", FIRST_RELEASE], cwd=ROOT, capture_output=True)
    if done.returncode:
        pytest.skip(f"this checkout's history lacks {FIRST_RELEASE}")
    folder.mkdir()
    subprocess.run(["tar", "-x"], cwd=folder, input=done.stdout, check=True)
    return folder


def edit(path, old, new):
    text = path.read_text("utf-8")
    assert text.count(old) == 1
    path.write_text(text.replace(old, new), "utf-8")
