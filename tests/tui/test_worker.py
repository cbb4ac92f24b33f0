"""The screen goes on while its writes wait, and loses none of them."""

import sqlite3
from contextlib import closing, contextmanager, suppress

import pytest

from mimo_tui.base import log
from mimo_tui.base.errors import BadInput
from mimo_tui.commands.slash import Show
from mimo_tui.tui.prompt import MOVES_THE_FOCUS
from tests.support.ui import opened


@contextmanager
def locked(rig):
    """Another connection holds the store's write lock."""
    with closing(sqlite3.connect(rig.core.db.path, isolation_level=None, check_same_thread=False)) as other:
        other.execute("BEGIN IMMEDIATE")
        yield other


async def test_under_a_write_lock_keys_echo_dialogs_read_and_every_write_lands_afterwards(rig, model):
    rig.cron("schedule 'every 1h' tea --remind")
    model.script("Hello there.")
    async with opened(rig) as ui:
        with locked(rig):
            ui.send("'/remind in 5m first", "enter", "'/remind in 6m second", "enter", "'hello", "enter", "'typing on")
            await ui.sees("› typing on")
            ui.send("ctrl+t", "p", "enter")
            await ui.sees("No runs yet.", "every 1h")
            ui.send("escape", "a")
            await ui.sees("Agenda", "♪ tea")
            ui.send("escape", "n", "'in 9m")
            await ui.sees("New task", "Next:")
            ui.send("escape", "escape", "f1")
            await ui.sees("Keys and commands")
            ui.send("escape", "' and on")
            await ui.sees("› typing on and on")
            assert (rig.task().state, rig.entries(), model.requests) == ("active", [], [])
        await ui.sees("Hello there.", "Tasks 3")
        await ui.settle()
        assert (rig.task("tea").state, ui.draft) == ("paused", "typing on and on")
        first, second = rig.entries("notice")
        assert "first" in first.text and "second" in second.text
    assert rig.core.archive.typed(9) == ["/remind in 5m first", "/remind in 6m second", "hello"]


async def test_lines_that_are_refused_late_come_back_in_order_around_what_was_typed(rig):
    async with opened(rig) as ui:
        with locked(rig):
            ui.send("'/remind in 5m tea", "enter", "'/lop one", "enter", "'/lop two", "enter", "' more")
            await ui.sees("›  more", "Waiting for the store: 3 lines to go.")
        await ui.until(lambda: len(rig.entries("error")) == 2)
        await ui.sees("Did you mean /loop?", "Not sent.")
        assert ui.draft == "/lop one more\n/lop two"


async def test_keys_wait_for_the_dialog_that_a_waiting_line_opens(rig):
    rig.type("about pelicans")
    async with opened(rig) as ui:
        with locked(rig):
            ui.send("'/remind in 5m tea", "enter", "'typed")
            await ui.sees("› typed")
            ui.send("ctrl+u", "'/resume", "enter", "'owls")
            await ui.sees("Ask, or say")
        await ui.sees("Conversations", "› owls", "Nothing matches.")
        assert ui.draft == ""


async def test_keys_after_a_form_that_is_being_saved_go_to_what_is_under_it(rig):
    async with opened(rig) as ui:
        with locked(rig):
            ui.send("ctrl+t", "n", "'in 9m", "tab", "'!true", "enter", "ctrl+s", "escape", "'next")
            await ui.sees("› !true")
        await ui.sees("09:00", "› next")
        assert rig.task().prompt == "!true"


async def test_quitting_waits_for_the_lines_and_the_history_that_are_not_yet_written(rig):
    with locked(rig) as other:
        async with opened(rig, settled=False) as ui:
            close = ui.app.worker.close
            ui.app.worker.close = lambda: (other.rollback(), close())
            ui.send("'/remind in 5m tea", "enter", "'/lop x", "enter", "ctrl+q")
            await ui.until(lambda: ui.app.return_code == 0)
            assert rig.core.tasks.live_count() == 0
    assert (rig.task().name, rig.core.archive.typed(9)) == ("tea", ["/remind in 5m tea", "/lop x"])
    assert [problem.__notes__ for problem in ui.app.worker.unseen] == [["You typed: /lop x"]]


async def test_escape_stops_a_line_that_has_not_begun_and_clears_one_that_is_refused_later(rig):
    async with opened(rig) as ui:
        with locked(rig):
            ui.send("'/remind in 5m tea", "enter", "'/lop x", "enter", "'!sleep 5; touch ran", "enter", "escape", "'on")
            await ui.sees("› on")
        await ui.sees("Did you mean /loop?", "cancelled")
        await ui.idle()
        assert (ui.draft, ui.app.worker.unseen) == ("on", [])
    assert not (rig.session.folder / "ran").exists()


async def test_the_form_makes_its_task_in_the_conversation_that_an_earlier_line_opens(rig):
    async with opened(rig) as ui:
        before = rig.session.conversation_id
        with locked(rig):
            ui.send("'/remind in 5m tea", "enter", "'/new", "enter", "ctrl+t", "n", "'in 9m", "tab", "'!true")
            await ui.sees("› !true")
        await ui.press("ctrl+s")
        assert rig.task("true").conversation == rig.session.conversation_id != before


def test_keys_wait_after_just_the_commands_that_move_the_focus(rig):
    lines, shown = [f"/{name}" for name in rig.commands.table()], set()
    for line in lines:
        with suppress(BadInput):  # it needs arguments
            if isinstance(rig.type(line), Show):
                shown.add(line)
    assert set(filter(MOVES_THE_FOCUS.match, lines)) == shown - {"/copy", "/quit"}
    assert MOVES_THE_FOCUS.match(" ／Find it") and not MOVES_THE_FOCUS.match("/resume 3fa9")
    assert MOVES_THE_FOCUS.match("/agenda today")


async def test_an_internal_error_on_the_worker_is_logged_and_the_line_is_kept(rig, monkeypatch, tmp_path):
    monkeypatch.setattr(log, "_folder", tmp_path)
    monkeypatch.setattr(rig.commands, "submit", lambda line: 1 / 0)
    async with opened(rig) as ui:
        await ui.enter("hello")
        await ui.sees("Internal error: ZeroDivisionError")
        assert ui.draft == "hello"
    assert "Traceback" in (tmp_path / log.FILE_NAME).read_text()


async def test_the_fixture_notices_a_write_on_the_screens_thread(rig):
    with pytest.raises(AssertionError, match="the screen's thread wrote"):
        async with opened(rig) as ui:
            ui.app.action_folds = lambda: rig.session.tell("written")
            await ui.press("ctrl+o")
