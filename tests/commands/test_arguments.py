import random

import pytest

from mimo_tui.base.errors import BadInput
from mimo_tui.base.words import LONGEST_LINE, quote, split_words
from mimo_tui.commands.arguments import prose_options, take_options
from mimo_tui.commands.options import TASK_KEYS

NASTY = ['"', "'", "“", "”", "\\", " ", "\n", "a", "--", "--name", "=", "!", "—", "茶"]


@pytest.mark.parametrize(
    ("line", "words"),
    [
        ("it's Sam's turn", ["it's", "Sam's", "turn"]),
        ("'a b' \"c d\" “e f”", ["a b", "c d", "e f"]),
        (r'"say \"hi\"" C:\dir "a\nb"', ['say "hi"', r"C:\dir", r"a\nb"]),
        ("--name='a b' 'never closed", ["--name=a b", "'never", "closed"]),
    ],
)
def test_quotes_count_only_around_whole_words(line, words):
    assert [word.text for word in split_words(line)] == words


def test_any_text_survives_quoting_as_an_options_value():
    rng = random.Random(1)
    for _ in range(5000):
        text = "".join(rng.choices(NASTY, k=rng.randrange(9)))
        line = f"--name {quote(text)} --if {quote(text)}"
        assert take_options(split_words(line), TASK_KEYS) == ({"name": text, "if": text}, [])


@pytest.mark.parametrize("unit", ['" a', "'a ", "“a ", "\\", '"\\', " ", "-", '--a="x ', "--now ", "--zzz "])
def test_the_longest_line_of_nasty_text_loses_nothing(unit):
    line = ('"' + unit * LONGEST_LINE)[: LONGEST_LINE - 1] + "x"
    words = split_words(line)
    assert "".join(word.typed for word in words) == line
    assert prose_options(words, lambda text: False)[1] == words


def test_a_longer_line_is_refused():
    with pytest.raises(BadInput, match="200,000"):
        split_words("x" * (LONGEST_LINE + 1))
