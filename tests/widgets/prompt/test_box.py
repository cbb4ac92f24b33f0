from contextlib import asynccontextmanager

import pytest
from textual.events import Key, Paste

from mimo_tui.views.session import Completion
from mimo_tui.widgets.prompt.box import PromptBox
from mimo_tui.widgets.prompt.draft import Draft
from tests.support.screens import HOSTILE, HOSTILE_SHOWN, burst, count_layouts, lines, running, settle, shown

COMMANDS = [Completion("/loops ", "/loops", "", "List tasks"), Completion("/loop ", "/loop", "[5m] PROMPT", "Repeat")]


def complete(draft):
    if draft == "/loop ":
        return [Completion("", "/loop", "[5m] PROMPT")]
    if draft.endswith("@RE"):
        return [Completion(draft + "ADME.md ", "README.md")]
    return [command for command in COMMANDS if command.label.startswith(draft)]


@asynccontextmanager
async def prompt(history=(), complete=complete):
    box = PromptBox(complete, lambda: history)
    box.styles.dock = "bottom"
    async with running(box, size=(60, 20)) as pilot:
        box.focus_editor()
        await settle(pilot)
        yield pilot, box, pilot.app.sent


async def paste(pilot, text):
    pilot.app.post_message(Paste(text))
    await settle(pilot)


async def test_keys_in_the_same_read_as_enter_start_the_next_draft():
    async with prompt() as (pilot, box, sent):
        await burst(pilot, "enter", "'onx", "backspace", "'e", "enter", "'two", "enter", "'th")
        assert (sent, box.text) == (["one", "two"], "th")


@pytest.mark.parametrize(("keys", "draft"), [([], "oops"), (["up"], "oops"), (["' and on"], "oops and on")])
async def test_a_refused_draft_is_kept(keys, draft):
    async with prompt() as (pilot, box, sent):
        await burst(pilot, "'oops", "enter", *keys)
        box.take_back(Draft("oops"))
        assert (sent, box.text) == (["oops"], draft)


async def test_each_editing_key():
    table = {
        "left": "one tw|o three",
        "ctrl+b": "one tw|o three",
        "right": "one two |three",
        "home": "|one two three",
        "ctrl+a": "|one two three",
        "end": "one two three|",
        "ctrl+e": "one two three|",
        "ctrl+left": "one |two three",
        "alt+b": "one |two three",
        "ctrl+right": "one two three|",
        "alt+f": "one two three|",
        "backspace": "one tw| three",
        "delete": "one two|three",
        "ctrl+d": "one two|three",
        "ctrl+w": "one | three",
        "alt+d": "one two|",
        "ctrl+u": "| three",
        "ctrl+k": "one two|",
        "ctrl+j": "one two\n| three",
        "shift+enter": "one two\n| three",
        "\\ enter": "one two\n| three",
        "ctrl+k ctrl+z": "one two| three",
        "a b c ctrl+underscore": "one two| three",
        "ctrl+k ctrl+z ctrl+shift+z": "one two|",
        "ctrl+j ctrl+u": "one two| three",
        "ctrl+j right up": "o|ne two\n three",
        "ctrl+j up down": "one two\n| three",
    }
    async with prompt() as (pilot, box, sent):
        for keys, expected in table.items():
            box.text = "one two three"
            await burst(pilot, *["left"] * 6, *keys.split(), "|")
            assert box.text == expected, keys
        assert sent == []


async def test_the_apps_keys_reach_it():
    keys = [*(f"ctrl+{key}" for key in [*"topfgry", "home", "end", "c"]), "f1", "pageup", "pagedown", "escape"]
    async with prompt() as (pilot, box, _):
        pilot.app.post_message(Key("alt+x", "x"))
        await burst(pilot, *keys)
        assert (pilot.app.keys, box.text) == (["alt+x", *keys], "")


async def test_send_can_be_remapped():
    async with prompt() as (pilot, _, sent):
        pilot.app.set_keymap({"prompt.send": "ctrl+s", "prompt.newline": "enter"})
        await burst(pilot, "'a", "enter", "'b", "ctrl+s")
        assert sent == ["a\nb"]


async def test_history_is_walked_at_the_edges_and_keeps_the_draft():
    async with prompt(history=["/loop", "new"]) as (pilot, box, _):
        await burst(pilot, "'sent", "enter", "'draft")
        seen = []
        for key in ["up"] * 4 + ["down"] * 4:
            await burst(pilot, key)
            seen.append(box.text)
        assert seen == ["sent", "new", "/loop", "/loop", "new", "sent", "draft", "draft"]


@pytest.mark.parametrize(
    ("keys", "draft", "sends"),
    [
        (["'/loop", "enter"], "", ["/loop"]),
        (["'/lo", "enter"], "/loops ", []),
        (["'/lo", "down", "tab"], "/loop ", []),
        (["'/loop", "up", "enter"], "/loops ", []),
        (["'/lo", "escape", "enter"], "", ["/lo"]),
        (["'/loop ", "tab", "enter"], "", ["/loop "]),
        (["'see @RE", "tab", "'now"], "see @README.md now", []),
        (["'see @RE", "enter"], "", ["see @RE"]),
    ],
)
async def test_the_menu(keys, draft, sends):
    async with prompt() as (pilot, box, sent):
        await burst(pilot, *keys)
        assert (box.text, sent, pilot.app.keys) == (draft, sends, [])


async def test_the_menu_floats_above_the_prompt_and_takes_clicks():
    async with prompt() as (pilot, box, _):
        await burst(pilot, "'/lo")
        assert lines(pilot)[-3].split() == ["/loop", "[5m]", "PROMPT", "Repeat"]
        assert box.size.height == 1
        await pilot.click(offset=(5, 17))
        assert box.text == "/loop "


async def test_ordinary_text_asks_for_no_completions():
    asked = []
    async with prompt(complete=lambda draft: asked.append(draft) or []) as (pilot, box, _):
        await burst(pilot, "'a/b me@x ")
        box.insert("@")
        assert asked == ["a/b me@x @"]


@pytest.mark.parametrize("count", [3, 200, 200_000])
async def test_a_paste_is_one_draft(count):
    async with prompt() as (pilot, _, sent):
        await paste(pilot, "line\r\n" * count)
        assert sent == []
        assert (f"[pasted {count:,} lines]" in shown(pilot)) == (count > 3)
        await burst(pilot, "'end", "enter")
        assert sent == ["line\n" * count + "end"]


async def test_markup_and_escapes_stay_text():
    async with prompt() as (pilot, box, _):
        await paste(pilot, HOSTILE)
        assert HOSTILE_SHOWN in shown(pilot)
        assert box.text == HOSTILE


async def test_it_grows_to_eight_lines_and_then_scrolls():
    async with prompt() as (pilot, box, _):
        box.text = "\n".join(f"row {n}" for n in range(12))
        await settle(pilot)
        assert [line.strip() for line in lines(pilot)[-8::7]] == ["↑ row 4", "row 11"]
        await burst(pilot, "enter")
        assert box.size.height == 1


async def test_the_terminal_cursor_follows_the_caret_and_a_click_moves_it():
    async with prompt() as (pilot, box, _):
        await burst(pilot, "'每5分钟")
        assert pilot.app.cursor_position == (3 + 7, 19)
        await pilot.click(offset=(6, 19))
        await burst(pilot, "'0")
        assert box.text == "每50分钟"


async def test_typing_causes_no_layout(monkeypatch):
    async with prompt() as (pilot, _, _):
        layouts = count_layouts(pilot, monkeypatch)
        await burst(pilot, "'hello", "left", "backspace")
        assert "helo" in shown(pilot)
        assert layouts == []
