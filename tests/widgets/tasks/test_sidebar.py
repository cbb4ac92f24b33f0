from contextlib import asynccontextmanager
from datetime import timedelta

import pytest
from rich.cells import cell_len
from textual.events import MouseScrollDown
from textual.theme import BUILTIN_THEMES

from mimo_tui.base.errors import Problem
from mimo_tui.widgets.tasks.countdown import countdown
from mimo_tui.widgets.tasks.sidebar import Sidebar
from tests.support.screens import HOSTILE, HOSTILE_SHOWN, burst, count_layouts, lines, running, settle, shown
from tests.support.task_source import NOW, ZONE, FakeTasks, task, typical_tasks


@asynccontextmanager
async def sidebar(tasks, size=(80, 24)):
    source = FakeTasks(tasks)
    widget = Sidebar(source, ZONE)
    async with running(widget, size=size) as pilot:
        widget.enter()
        await settle(pilot)
        yield pilot, widget, source


def numbered(count):
    return [task(f"task {n}") for n in range(count)]


@pytest.mark.parametrize(
    ("seconds", "text"),
    [(-5, "due"), (0, "due"), (0.2, "00:01"), (222, "03:42"), (3600, "1:00:00"), (239262, "Thu 09:00")],
)
def test_countdown(seconds, text):
    assert countdown(NOW + timedelta(seconds=seconds), NOW, ZONE) == text


async def test_states_are_in_words_and_signs():
    async with sidebar(typical_tasks(), size=(80, 40)) as (pilot, widget, source):
        source.warning = "Nothing fires here."
        widget.reload()
        await settle(pilot)
        for text in (
            *("Tasks 7", "14:32:18 CST", "00:11", "118 polls, 1 run", "··✓·✗✓··", "• new", "running", "in 2d 18h"),
            *("paused · 5 runs failed", "needs approval", "enter reviews", "shell git push", "x cancel"),
            *("today 1.41M of 5M tokens", "! Nothing fires here."),
        ):
            assert text in shown(pilot)


async def test_each_key_asks_for_its_action():
    async with sidebar(numbered(2)) as (pilot, _, _):
        await burst(pilot, "j", "enter", "x", "delete", "'pres", "'una", "escape")
        on_task = [(action, "task 1") for action in ["open", "cancel", "cancel", "pause", "run", "edit", "snooze"]]
        assert pilot.app.requests == on_task + [(action, None) for action in ["undo", "new", "agenda", "leave"]]


async def test_with_no_tasks_it_teaches_and_offers_only_what_needs_none():
    async with sidebar([]) as (pilot, _, _):
        await burst(pilot, "end", "'xpn", "enter")
        assert pilot.app.requests == [("new", None)]
        assert "/remind in 10m stretch" in shown(pilot)


async def test_moving_through_ten_thousand_tasks_reads_only_those_on_screen():
    async with sidebar(numbered(10_000)) as (pilot, widget, source):
        moves = {"down": 1, "j": 2, "k": 1, "pagedown": 6, "end": 9999, "pageup": 9994, "up": 9993, "home": 0}
        for key, number in moves.items():
            await burst(pilot, key)
            assert widget.selected == f"task {number}"
            assert f"▌◆ task {number} " in shown(pilot)
        assert max(size for _, size in source.reads) <= 6


async def test_the_selection_stays_on_its_task_and_reloads_are_merged():
    async with sidebar(numbered(30)) as (pilot, widget, source):
        widget.select("task 2")
        source.tasks.reverse()
        source.reads.clear()
        for _ in range(50):
            widget.reload()
        await settle(pilot)
        assert "▌◆ task 2 " in shown(pilot)
        assert source.reads.count(("ids", 1)) == 1


async def test_a_hidden_sidebar_reads_nothing_until_shown():
    async with sidebar(numbered(1)) as (pilot, widget, source):
        widget.display = False
        await settle(pilot)
        source.tasks, source.reads = [task("later")], []
        widget.reload()
        await settle(pilot)
        assert source.reads == []
        widget.display = True
        await settle(pilot)
        assert "later" in shown(pilot)


async def test_an_unreadable_store_is_shown_and_tried_again(monkeypatch):
    def fail():
        raise Problem("The store is locked.")

    async with sidebar(numbered(1)) as (pilot, widget, source):
        with monkeypatch.context() as patch:
            patch.setattr(source, "summary", fail)
            widget.reload()
            widget.enter()
            await settle(pilot)
            assert "The store is locked." in shown(pilot)
        widget.redraw()
        await settle(pilot)
        assert "task 0" in shown(pilot)


async def test_a_filter_takes_letters_as_text_until_enter():
    async with sidebar([task("a"), task("export"), task("extra")]) as (pilot, _, _):
        await burst(pilot, "'/exq", "delete")
        assert "No task matches." in shown(pilot)
        await burst(pilot, "backspace", "down", "enter", "x", "escape")
        assert pilot.app.requests == [("cancel", "extra")]
        assert "Tasks 3" in shown(pilot) and "▌◆ extra" in shown(pilot)


async def test_the_mouse_selects_opens_and_scrolls():
    async with sidebar(numbered(30)) as (pilot, widget, _):
        await pilot.click(offset=(9, 6))
        assert (widget.selected, pilot.app.requests) == ("task 1", [])
        await pilot.double_click(offset=(9, 9))
        assert pilot.app.requests == [("open", "task 2")]
        widget.post_message(MouseScrollDown(widget, 5, 5, 0, 0, 0, False, False, False))
        await settle(pilot)
        assert "task 1 " in lines(pilot)[2]


async def test_a_tick_repaints_only_what_changed_with_no_layout_or_read(monkeypatch):
    async with sidebar([task("soon", 222), task("far", 239262, 604800)]) as (pilot, widget, source):
        layouts, painted, paint = count_layouts(pilot, monkeypatch), [], widget.render_line
        monkeypatch.setattr(widget, "render_line", lambda y: painted.append(y) or paint(y))
        source.time, source.reads = NOW + timedelta(seconds=1), []
        widget.redraw()
        await settle(pilot)
        assert "03:41" in shown(pilot)
        assert (layouts, source.reads, set(painted)) == ([], [], {0, 2})


@pytest.mark.parametrize("width", [37, 60])
async def test_names_stay_text_and_countdowns_line_up(width):
    async with sidebar([task(HOSTILE), task("每5分钟检查部署，谢谢" * 9), task("a\nb")]) as (pilot, widget, _):
        widget.styles.width = width
        await settle(pilot)
        assert HOSTILE_SHOWN in shown(pilot)
        assert [cell_len(line.rstrip()) for line in lines(pilot) if "05:00" in line] == [width - 1] * 3


async def test_hints_follow_the_key_map_and_the_selected_task():
    async with sidebar([task("old", ends_soon=True, state="paused")]) as (pilot, widget, _):
        pilot.app.set_keymap({"tasks.cancel": "d"})
        widget.blur()
        await settle(pilot)
        assert "cancel" not in shown(pilot)
        widget.enter()
        await burst(pilot, "'xd")
        assert all(hint in shown(pilot) for hint in ("d cancel", "s renew", "p resume"))
        assert pilot.app.requests == [("cancel", "old")]


async def test_it_takes_the_colours_of_other_themes():
    async with sidebar(typical_tasks()) as (pilot, widget, _):
        grounds = set()
        for name in ("nord", "solarized-light", next(name for name, theme in BUILTIN_THEMES.items() if theme.ansi)):
            pilot.app.theme = name
            await settle(pilot)
            assert "Tasks 7" in shown(pilot)
            grounds.add(next(iter(widget.render_line(0))).style.bgcolor)
        assert len(grounds) == 3
