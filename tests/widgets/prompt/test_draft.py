import random

from mimo_tui.widgets.prompt.draft import Draft
from mimo_tui.widgets.prompt.wrapping import Wrapping


def rows(text, width):
    wrapping = Wrapping(Draft(text), width)
    wrapping.update()
    return [text[start:end] for start, end in wrapping.rows]


def test_rows_break_after_words_and_inside_chinese():
    assert rows("one two three\n\nabcdefghij", 8) == ["one two ", "three", "", "abcdefgh", "ij"]
    assert rows("a 每五分钟检查", 8) == ["a 每五分", "钟检查"]


def test_any_text_wraps_whole_within_the_width_and_the_caret_finds_its_way_back():
    rng = random.Random(1)
    for _ in range(300):
        draft = Draft("".join(rng.choices(["a", "word", " ", "\n", "检", "e\u0301", "\t", "\x1b", "👍"], k=30)))
        wrapping = Wrapping(draft, rng.randint(4, 20))
        wrapping.update()
        texts = [draft.raw[start:end] for start, end in wrapping.rows]
        assert "".join(texts) == draft.raw.replace("\n", "")
        assert all(draft.cells(text.removesuffix(" ")) <= wrapping.width for text in texts)
        while draft.cursor:
            assert wrapping.position(*wrapping.caret()) == draft.cursor
            draft.cursor = draft.position("left")


def test_an_accented_letter_or_joined_emoji_is_deleted_whole():
    draft = Draft("ae\u0301👩\u200d💻")
    draft.delete_to(draft.position("left"))
    assert draft.text == "ae\u0301"
    draft.delete_to(draft.position("left"))
    assert draft.text == "a"


def test_undecodable_bytes_are_not_taken_for_a_folded_paste():
    assert Draft("a\udcffb").text == "a\ufffdb"
