import random

import pytest
from textual.events import Key, Paste

from mimo_tui.tui.compat.driver import InputDecoder


def decoded(*reads):
    decoder = InputDecoder()
    messages = [message for data in reads for message in decoder.feed(data)] + list(decoder.flush())
    assert decoder.timeout is None
    return [(each.text,) if isinstance(each, Paste) else each.key for each in messages if isinstance(each, Key | Paste)]


@pytest.mark.parametrize(
    ("reads", "wanted"),
    [
        ([b"\x1b"], ["escape"]),
        ([b"\x1bhi"], ["escape", "h", "i"]),
        ([b"\x1b", b"h"], ["escape", "h"]),
        ([b"\x1b\x1b"], ["escape", "escape"]),
        ([b"\x1b\x14x"], ["escape", "ctrl+t", "x"]),
        ([b"\x1b\x1b[A"], ["escape", "up"]),
        ([b"\x1b", b"[A"], ["up"]),
        ([b"\x1b\rx"], ["alt+enter", "x"]),
        ([b"\x1b[13;2u"], ["shift+enter"]),
        ([b"\x1b[27ux"], ["escape", "x"]),
        ([b"\x1bd"], ["alt+d"]),
        ([b"\x1b\x7f"], ["ctrl+w"]),
        ([b"\x1b[200~never ended"], [("never ended",)]),
        ([b"\x1b\x1b[200~a\x1b[201~"], ["escape", ("a",)]),
    ],
)
def test_escape_is_told_from_alt_and_from_sequences(reads, wanted):
    assert decoded(*reads) == wanted


def test_bytes_that_are_not_utf8_are_replaced():
    assert decoded(b"a\xff\xd6b") == ["a", "replacement_character", "replacement_character", "b"]


def test_input_means_the_same_wherever_reads_cut_it():
    data, chance = "a\x1b[200~部\r\n\x1b[A\x1b[20\x1b[201~署\x1b[B\r".encode(), random.Random(1)
    for _ in range(300):
        cuts = [0, *sorted(chance.sample(range(1, len(data)), chance.randint(0, 12))), len(data)]
        reads = [data[cuts[index] : cuts[index + 1]] for index in range(len(cuts) - 1)]
        assert decoded(*reads) == ["a", ("部\r\n\x1b[A\x1b[20",), "署", "down", "enter"], reads
