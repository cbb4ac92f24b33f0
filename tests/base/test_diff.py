import random

import pytest

from mimo_tui.base import diff
from mimo_tui.base.diff import diff_lines


def changes(lines):
    return [line for line in lines if line[0] in "+-"]


def sides(old, new):
    """Both texts, read back from a diff with all of its context."""
    lines = diff_lines(old, new, len(old) + len(new))[1:]
    return [line[1:] for line in lines if line[0] != "+"], [line[1:] for line in lines if line[0] != "-"]


def test_hunks_have_their_ranges_and_context():
    old, new = list("abcdefgh"), list("aBcdefghi")
    assert diff_lines(old, new, 1) == ["@@ -1,3 +1,3 @@", " a", "-b", "+B", " c", "@@ -8,1 +8,2 @@", " h", "+i"]
    assert diff_lines([], ["a"], 3) == ["@@ -0,0 +1,1 @@", "+a"]
    assert diff_lines(old, old, 3) == diff_lines([], [], 3) == []


@pytest.mark.parametrize("size", [2000, 50_000])
@pytest.mark.parametrize("kinds", [1, 3, 10**9])
def test_two_edits_far_apart_give_a_small_diff(size, kinds):
    chance = random.Random(size)
    old = [str(chance.randrange(kinds)) for _ in range(size)]
    new = [*old[:50], "first", *old[50:-60], "second", *old[-60:]]
    assert changes(diff_lines(old, new, 3)) == ["+first", "+second"]


def test_many_edits_in_a_long_text_are_each_found():
    old = [str(number) for number in range(20_000)]
    new = [line for line in old if not line.endswith("7")]
    assert len(changes(diff_lines(old, new, 0))) == 2000


@pytest.mark.parametrize("steps", [0, 2000, diff._MOST_STEPS])
def test_a_diff_is_correct_however_soon_the_search_gives_up(monkeypatch, steps):
    monkeypatch.setattr(diff, "_MOST_STEPS", steps)
    chance = random.Random(steps)
    for _ in range(100):
        letters = "abcdefghij"[: chance.randint(1, 10)]
        old, new = (chance.choices(letters, k=chance.randrange(150)) for _ in range(2))
        assert sides(old, [*new, "end"]) == (old, [*new, "end"])


def test_long_unrelated_texts_of_few_distinct_lines_are_not_compared_without_end():
    chance = random.Random(1)
    old, new = (chance.choices("ab", k=100_000) for _ in range(2))
    assert sides(old, new) == (old, new)
