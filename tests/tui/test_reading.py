"""What the screen says is said once, in plain words, and with the way forward."""

import pytest
from rich.color import ColorSystem
from textual.color import Color

from mimo_tui.themes.builtin import DARK, LIGHT
from mimo_tui.views.events import Alerted, TextStreamed
from mimo_tui.views.transcript import gist
from mimo_tui.widgets.text.palette import Palette
from tests.support.model_server import call, drip
from tests.support.rig import at
from tests.support.ui import opened

NARROW = (88, 40)


async def test_a_clock_row_does_not_repeat_its_name_or_touch_the_header(rig):
    async with opened(rig, NARROW) as ui:
        await ui.enter("/remind in 1m tea")
        await ui.go_to("10:01")
        await ui.sees("10:01  tea")
        assert ui.text.partition("10:01  tea")[2].count("tea") == 0
        assert [bool(line) for line in ui.text.splitlines()[:3]] == [True, False, True]


async def test_an_unfolded_tool_row_gives_its_first_line_once(rig, model):
    model.script(call("cron", action="schedule", when="every 5m", prompt="look"), call("cron", action="get", id="zz"))
    async with opened(rig, NARROW) as ui:
        await ui.enter("go")
        await ui.sees("Next:", "✗ cron")
        await ui.press("ctrl+o")
        await ui.sees("Error:")
        assert ui.text.count("Scheduled") == ui.text.count(rig.entries("tool")[1].note[:12]) == 1


async def test_an_edit_is_asked_and_shown_without_the_headers_of_a_patch(rig, model, project):
    (project / "a.sql").write_text("\n" * 10 + "-- a/b\n")
    model.script(call("edit", path="a.sql", old="-- a/b", new="select"), "Changed.")
    async with opened(rig, NARROW) as ui:
        await ui.enter("go")
        for shown in ("Allow edit?", "Changed."):
            await ui.sees(shown, "⋯ line 8", "--- a/b", "+select")
            assert not any(header in ui.text for header in ("@@", "+++", "a/a.sql"))
            await ui.press("ctrl+y", "y")


@pytest.mark.parametrize("prompt", ["", "say why"])
async def test_a_watch_shows_its_difference_as_one(rig, model, project, prompt):
    (project / "status").write_text("pending\n")
    rig.type(f'/watch 1m "cat status" {prompt}')
    (project / "status").write_text("failed\n")
    rig.walk_to("10:01")
    async with opened(rig, NARROW) as ui:
        await ui.sees("│ -pending", "│ +failed")
        assert "@@" not in ui.text


def test_a_watch_whose_command_is_missing_says_so_once(rig):
    rig.type('/watch 1m "no-such-command 412"')
    rig.walk_to("10:02")
    (error,) = rig.entries("error")
    assert "`no-such-command 412` could not start" in error.text


async def test_escape_clears_a_refused_line_and_up_brings_it_back(rig):
    async with opened(rig) as ui:
        await ui.enter("/remind banana x")
        await ui.sees("press esc to clear it")
        await ui.press("escape")
        assert ui.draft == ""
        await ui.press("up")
        assert ui.draft == "/remind banana x"
        await ui.press("enter", "'y", "escape")
        assert ui.draft == "/remind banana xy"


@pytest.mark.parametrize("size", [(80, 24), (120, 30)])
async def test_the_status_line_names_the_key_for_a_task_that_asks(rig, model, size):
    model.script(call("shell", command="make deploy"))
    async with opened(rig, size) as ui:
        await ui.enter("/loop 5m deploy")
        await ui.sees("ctrl+y answer")
        await ui.press("ctrl+y", "n")
        await ui.loses("ctrl+y answer")


async def test_a_toast_quotes_a_report_without_its_marks(rig):
    async with opened(rig) as ui:
        rig.core.emit(Alerted("report", "CI", "## All **green**"))
        await ui.until(lambda: ui.toasts == ["CI: All green"])


@pytest.mark.parametrize(
    ("report", "quoted"),
    [
        ("# Done\n- **two** `PRs`, *one* [link](http://x)", "Done\n• two PRs, one link"),
        ("这是**重点**。", "这是重点。"),
        ("2 * 3 * 4 and a*b*c in snake_case_name #4", "2 * 3 * 4 and a*b*c in snake_case_name #4"),
        ("exit status 0 → 1\n@@ -1,2 +1,2 @@\n same\n-old\n+new", "exit status 0 → 1\n-old\n+new"),
    ],
)
def test_a_gist_drops_marks_and_keeps_words(report, quoted):
    assert gist(report) == quoted


def test_a_first_digest_starts_at_the_first_run_and_quotes_plain_words(rig, model):
    model.script("Two **PRs** merged.")
    rig.cron("schedule 'at 10:30' report")
    rig.walk_to("11:00")
    rig.session.inbox.attend()
    digest = rig.entries("notice")[0].text
    assert digest.startswith("Since 10:30: 1 run") and "Two PRs merged." in digest


def test_a_second_window_does_not_retell_what_the_first_has_just_shown(launch):
    first = launch()
    first.session.inbox.attend()
    first.type("/loop 1m !true")
    first.walk_to("10:05")
    second = launch()
    second.session.inbox.attend()
    assert not second.entries("notice")


@pytest.mark.parametrize(
    ("pieces", "streamed"),
    [
        (["[qu", "iet] all", " well\n"], ["[quiet] all well\n"]),
        (["[qu", "ite] so", " bad"], ["[quite] so", " bad"]),
        (["[quiet] but", "\nlook", " here"], ["[quiet] but\nlook", " here"]),
    ],
)
def test_a_fire_streams_its_reply_only_once_it_cannot_be_quiet(rig, model, pieces, streamed):
    events = []
    rig.core.listen(events.append)
    model.script(drip(pieces, delay=0.05))
    rig.type("/loop 5m check")
    assert [event.text for event in events if isinstance(event, TextStreamed)] == streamed


def test_the_agenda_promises_no_times_for_a_task_that_is_asleep(launch):
    first = launch()
    first.type("/loop 1h !true")
    task = first.task()
    assert first.board.marks(task.id, at("09:00"), at("15:00"), 60).future
    first.close()
    assert not launch().board.marks(task.id, at("09:00"), at("15:00"), 60).future


@pytest.mark.parametrize("theme", [DARK, LIGHT], ids=["dark", "light"])
def test_among_256_colours_text_and_its_grounds_stay_grey(theme):
    palette = Palette(theme.to_color_system().generate(), Color.parse(theme.background), colourless=False, exact=False)
    for colour in (palette["user"].color, palette["user"].bgcolor, Color.parse(theme.surface).rich_color):
        assert len(set(colour.downgrade(ColorSystem.EIGHT_BIT).get_truecolor())) == 1
