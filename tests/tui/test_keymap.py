import re
from pathlib import Path

import pytest

from mimo_tui.tui.app import MimoApp
from mimo_tui.tui.keymap import bindings_of, checked

BINDINGS = bindings_of(MimoApp)


@pytest.mark.parametrize(
    ("name", "typed", "keys"),
    [
        ("app.tasks", "Control-L", "ctrl+l"),
        ("app.tasks", " F3 , shift + ctrl + t", "f3,ctrl+shift+t"),
        ("tasks.run", "R", "R"),
        ("tasks.run", "shift+r", "R"),
        ("tasks.filter", "?", "question_mark"),
        ("tasks.pause", "space", "space"),
        ("tasks.new", "y", "y"),
    ],
)
def test_keys_are_read_as_people_write_them(name, typed, keys):
    assert checked({name: typed}, BINDINGS) == ({name: keys}, [])


@pytest.mark.parametrize(
    ("name", "typed", "said"),
    [
        ("app.task", "f3", "Did you mean app.tasks?"),
        ("app.tasks", "hyperspace", "is not a key"),
        ("app.tasks", "ctlr+t", "is not a key"),
        ("app.tasks", "", "is not a key"),
        ("app.tasks", "ctrl+m", "as enter"),
        ("app.answer", "y", "needed for typing"),
        ("app.tasks", "ctrl+a", "taken by prompt.line_start"),
        ("tasks.run", "j", "taken by list.down"),
    ],
)
def test_a_bad_entry_is_named_and_the_rest_are_taken(name, typed, said):
    keymap, (problem,) = checked({name: typed, "app.find": "f7"}, BINDINGS)
    assert keymap == {"app.find": "f7"} and name in problem and said in problem


def test_two_keys_can_be_swapped():
    wanted = {"prompt.send": "ctrl+j", "prompt.newline": "ctrl+l", "tasks.run": "p", "tasks.pause": "r"}
    assert checked(wanted, BINDINGS) == (wanted, [])


def test_enter_can_add_a_line():
    wanted = {"prompt.send": "ctrl+s", "prompt.newline": "enter"}
    assert checked(wanted, BINDINGS) == (wanted, [])


def test_a_key_that_was_not_freed_after_all_is_not_given_away():
    keymap, problems = checked({"tasks.run": "p", "tasks.pause": "x"}, BINDINGS)
    assert (keymap, len(problems)) == ({}, 2)


def test_the_manual_lists_every_binding_with_its_keys():
    manual = (Path(__file__).parents[2] / "docs/keys.md").read_text(encoding="utf-8")
    listed = {name: keys for keys, name in re.findall(r"^\| (`.*?`) \|.*\| `(\w+\.\w+)` \|$", manual, re.MULTILINE)}
    assert listed == {name: " ".join(f"`{key}`" for key in each.key.split(",")) for name, each in BINDINGS.items()}
