"""The app as a whole, without a terminal."""

import json
import threading

import pytest
from textual.events import Paste

from mimo_tui.tui.feed import RESEND
from mimo_tui.views.events import Alerted, Trouble
from tests.support.model_server import call, drip, fail, held
from tests.support.screens import count_layouts, settle
from tests.support.ui import opened

HOSTILE = "[/] x [b awk -F'[/]' \x1b]0;hi\x07"
SHOWN = "[/] x [b awk -F'[/]' ␛]0;hi␇"


async def test_markup_and_escapes_stay_text_everywhere_also_after_a_restart(model, launch, project):
    rig = launch()
    (project / "odd").write_text(f"file {HOSTILE}")
    model.script(call("read", path="odd"), f"```\nreply {HOSTILE}\n```", fail(400, f"error {HOSTILE}"))
    wanted = [f"{place} {SHOWN}" for place in ("prompt", "file", "reply", "error")]
    async with opened(rig, (160, 40)) as ui:
        ui.app.post_message(Paste(f"prompt {HOSTILE}"))
        await ui.press("enter", "'again", "enter", "ctrl+o")
        await ui.sees(*wanted)
        rig.cron('schedule "in 1h" tea --remind --name "[/] x [b \x1b[2J"')
        rig.core.emit(Trouble(f"toast {HOSTILE}"))
        rig.core.emit(Alerted("report", "[/] title", f"alert {HOSTILE}"))
        await ui.sees(f"toast {SHOWN}", f"alert {SHOWN}", "[/] title", "♪ [/] x [b")
        assert "\x1b" not in ui.text
        assert ui.written[-1] == f"\x1b]9;mimo-tui: [/] title: alert {SHOWN}\x07"
    rig.close()
    async with opened(launch(resume=rig.session.conversation_id), (160, 40)) as ui:
        await ui.press("ctrl+o")
        await ui.sees(*wanted, "♪ [/] x [b")
        assert "\x1b" not in ui.text


@pytest.mark.parametrize("asker", ["turn", "task"])
async def test_a_question_that_comes_mid_word_takes_no_key_from_the_draft(rig, model, project, asker):
    go = threading.Event()
    model.script(held(go, call("shell", command="touch made")))
    async with opened(rig) as ui:
        await ui.enter("go" if asker == "turn" else "/loop 5m go")
        await ui.press("'please dep")
        go.set()
        await ui.sees("Allow shell?" if asker == "turn" else "needs approval")
        await ui.enter("loy")
        if asker == "turn":
            await ui.sees("1 queued: please deploy", "Allow shell?")
            await ui.press("escape")
        await ui.until(lambda: "please deploy" in json.dumps(model.requests[-1]))
        assert not (project / "made").exists()


async def test_writing_at_a_focused_question_goes_back_to_the_draft(rig, model):
    model.script(call("shell", command="true"))
    async with opened(rig) as ui:
        await ui.enter("go")
        await ui.sees("Allow shell?")
        await ui.press("ctrl+y", "enter", "'why not")
        assert (ui.draft, "Allow shell?" in ui.text) == ("why not", True)


async def test_a_long_question_says_that_there_is_more_and_scrolls_to_it(rig, model):
    model.script(call("shell", command="echo fine\n" * 40 + "touch last"))
    async with opened(rig) as ui:
        await ui.enter("go")
        await ui.sees("Allow shell?", "more lines")
        await ui.press("ctrl+y", "end")
        await ui.loses("more lines")
        assert "touch last" in ui.text.partition("Allow shell?")[2]


@pytest.mark.parametrize(("key", "is_run"), [("y", True), ("a", True), ("n", False)])
async def test_a_tasks_question_is_answered_from_the_sidebar(rig, model, project, key, is_run):
    model.script(call("shell", command="touch made"), call("shell", command="touch made"), "Over.")
    async with opened(rig) as ui:
        await ui.enter("/loop 5m go")
        await ui.sees("needs approval", "enter reviews")
        await ui.press("ctrl+t", "enter")
        await ui.sees("Allow shell for “go”?", "for this task")
        await ui.press(key)
        await ui.until(lambda: rig.task().progress.question is None)
        await ui.idle()
        assert ((project / "made").exists(), bool(rig.core.config.settings.allow)) == (is_run, key == "a")


async def test_a_fire_leaves_a_reader_where_they_are_and_marks_that_there_is_more(rig, model):
    model.script(drip([f"word{number} " for number in range(500)]))
    async with opened(rig) as ui:
        await ui.enter("/later in 1m talk", "!seq 100 200")
        await ui.sees("199")
        await ui.press("pageup", "'draft")
        top = ui.text.splitlines()[1][:70]
        await ui.go_to("10:01")
        await ui.until(lambda: rig.entries("reply") and not rig.host.jobs.running)
        await settle(ui.pilot)
        assert (ui.text.splitlines()[1][:70], ui.draft) == (top, "draft")
        assert "↓" in ui.text and "word499" not in ui.text


async def test_tasks_work_while_the_endpoint_is_down(rig, model):
    model.respond = lambda body: fail(503, "down", retry_after=600)
    async with opened(rig, (120, 50)) as ui:
        await ui.enter("/loop 5m check", "/remind in 1m tea", "/loops")
        await ui.sees("Tasks 2", "01:00")
        await ui.go_to("10:01")
        await ui.sees("◷ 10:01  tea")
        await ui.press("ctrl+t", "slash", "'check", "enter", "x")
        assert rig.core.tasks.live_count() == 0


async def test_a_message_that_fails_can_be_sent_again(rig, model):
    model.script(fail(401, "bad key"), "Second time lucky.")
    async with opened(rig) as ui:
        await ui.enter("hello")
        await ui.sees("bad key", RESEND)
        await ui.press("up", "enter")
        await ui.sees("Second time lucky.")
        await ui.enter("!false")
        await ui.sees("exit 1")
        await ui.idle()
        assert RESEND not in ui.text


@pytest.mark.parametrize(
    ("line", "said"),
    [
        ("/lop x", "Did you mean /loop?"),
        ("/theme drakula", "Did you mean dracula?"),
        ("/copy ", "no reply to copy"),
        ("/resume zz", "is no conversation's id"),
    ],
)
async def test_a_refused_line_is_explained_and_kept(rig, line, said):
    async with opened(rig) as ui:
        await ui.enter(line)
        await ui.sees(said)
        assert ui.draft == line


async def test_history_outlasts_the_window(model, launch):
    async with opened(launch()) as ui:
        await ui.enter("/digest")
    async with opened(launch()) as ui:
        await ui.press("up")
        assert ui.draft == "/digest"


async def test_a_narrow_screen_folds_the_sidebar_into_the_status_line(rig):
    async with opened(rig, (80, 24)) as ui:
        await ui.enter("/remind in 5m tea")
        await ui.sees("1 task, next 05:00")
        await ui.press("ctrl+t")
        await ui.sees("Tasks 1")
        assert "Scheduled" not in ui.text
        await ui.press("escape")
        await ui.pilot.resize_terminal(120, 24)
        await ui.sees("Tasks 1", "Scheduled")
        assert "1 task, next" not in ui.text


async def test_a_tick_counts_down_and_lays_nothing_out(rig, monkeypatch):
    async with opened(rig) as ui:
        await ui.enter("/remind in 5m tea")
        await ui.sees("05:00")
        await ui.pilot.pause(0.05)
        layouts = count_layouts(ui.pilot, monkeypatch)
        await ui.go_to("10:00:01")
        await ui.sees("04:59")
        assert not layouts


async def test_many_alerts_at_once_ring_once(rig):
    async with opened(rig) as ui:
        for number in range(50):
            rig.core.emit(Alerted("report", f"task {number}", "done"))
        await ui.sees("50 alerts")
        assert (len(ui.toasts), ui.written.count("\a"), len(ui.written)) == (1, 1, 2)


async def test_an_alert_on_screen_needs_no_toast_and_the_bell_can_be_off(model, launch, configure, monkeypatch):
    configure("bell = false")
    monkeypatch.setattr("mimo_tui.alerts.channels.desktop_command", lambda *text: [])
    monkeypatch.setenv("TMUX", "set")
    monkeypatch.setenv("VTE_VERSION", "7000")
    async with opened(launch()) as ui:
        await ui.enter("/remind in 1m a;b")
        await ui.go_to("10:01")
        await ui.until(lambda: ui.written)
        assert (ui.toasts, ui.written) == ([], ["\x1bPtmux;\x1b\x1b]777;notify;mimo-tui: a,b;a;b\x07\x1b\\"])


async def test_the_last_reply_and_a_selection_reach_the_clipboard_tool(rig, model, tmp_path, monkeypatch):
    tool, copied = tmp_path / "wl-copy", tmp_path / "copied"
    tool.write_text(f"#!/bin/sh\n/bin/cat > '{copied}'")
    tool.chmod(0o700)
    monkeypatch.setenv("PATH", str(tmp_path))
    monkeypatch.setenv("WAYLAND_DISPLAY", "stand-in")
    model.script("**好** of you")
    async with opened(rig) as ui:
        await ui.enter("hello world")
        await ui.sees("of you")
        await ui.idle()
        await ui.enter("/copy")
        await ui.until(lambda: copied.exists() and copied.read_text() == "**好** of you")
        row = next(y for y, line in enumerate(ui.text.splitlines()) if "hello world" in line)
        await ui.pilot.mouse_down(offset=(3, row))
        await ui.pilot.hover(offset=(7, row))
        await ui.pilot.mouse_up(offset=(7, row))
        await ui.press("'draft", "ctrl+c")
        await ui.until(lambda: copied.read_text().startswith("hell"))
        assert (ui.app.clipboard, ui.draft) == (copied.read_text(), "draft")


async def test_a_conversation_that_is_open_elsewhere_is_marked_and_read_only(rig, launch):
    rig.type("the other window")
    async with opened(launch(), pick=True) as ui:
        await ui.sees("open elsewhere")
        await ui.press("enter")
        await ui.sees("read-only", "❯ the other window")
        await ui.enter("mine")
        assert "Another process" in ui.toasts[0] and ui.draft == "mine"
        rig.close()
        await ui.go_to("10:01")
        await ui.loses("read-only")


async def test_the_picker_searches_what_was_said(rig, model):
    model.script("About pelicans.", "About owls.")
    for line in ("first", "/new", "second", "/new"):
        rig.type(line)
    async with opened(rig) as ui:
        await ui.enter("/resume", "pelican")
        await ui.sees("❯ first", "About pelicans.")


async def test_the_palette_leaves_a_command_with_arguments_to_be_finished(rig, model):
    async with opened(rig) as ui:
        await ui.press("'check it", "ctrl+p", "'loop", "enter")
        assert (ui.draft, model.requests) == ("/loop check it", [])
        await ui.press("ctrl+p", "'make a task", "enter")
        await ui.sees("New task")
        await ui.press("escape", "ctrl+p", "'go to the tasks", "enter")
        await ui.sees("ctrl+t back")


async def test_a_theme_is_tried_on_put_back_and_saved(model, launch, configure):
    configure("")
    rig = launch()
    (folder := rig.core.config.paths.config / "themes").mkdir()
    (folder / "dusk.toml").write_text('primary = "orchid"')
    (folder / "broken.toml").write_text('primary = "nothing"')
    async with opened(rig, (160, 30)) as ui:
        await ui.sees("broken.toml")
        await ui.enter("/theme")
        await ui.press("down")
        assert ui.app.theme == "mimo-light"
        await ui.press("escape")
        assert ui.app.theme == "mimo-dark"
        await ui.enter("/theme", "dusk")
    async with opened(launch()) as ui:
        assert ui.app.theme == "dusk"


async def test_remapped_keys_work_and_show_and_bad_ones_are_skipped(model, launch, configure):
    configure('theme = "nope"\n[keys]\napp.tasks = "F3"\napp.help = "ctrl+p"\ntasks.new = "m"')
    async with opened(launch(), (160, 30)) as ui:
        await ui.sees("f3 tasks", "f1 help", "app.help: ctrl+p is taken by app.palette", "no theme called nope")
        await ui.press("ctrl+t", "'n", "f3", "m")
        await ui.sees("New task")
        await ui.press("escape", "f1")
        await ui.sees("│ f3 ")
        assert ui.draft == "n"


async def test_without_the_scheduler_there_is_no_sidebar(model, launch, monkeypatch):
    monkeypatch.setenv("MIMOCODE_EXPERIMENTAL_CRON", "0")
    async with opened(launch()) as ui:
        await ui.press("ctrl+t", "'x")
        await ui.sees("switched off")
        assert ui.draft == "x" and "Tasks" not in ui.text and "/remind" not in ui.text


@pytest.mark.parametrize(
    ("content", "said"),
    [
        ('{"tasks": [{"id": "0a0a0a0a", "cron": "0 9 * * *", "prompt": "hi", "createdAt": 1799050000000}]}', "1 task"),
        ("{", "scheduled_tasks.json"),
    ],
)
async def test_mimo_codes_tasks_are_offered_and_not_taken(rig, project, content, said):
    (project / ".mimocode").mkdir()
    (project / ".mimocode/scheduled_tasks.json").write_text(content)
    async with opened(rig) as ui:
        (entry,) = await ui.until(rig.entries)
        assert said in entry.text and rig.core.tasks.live_count() == 0
