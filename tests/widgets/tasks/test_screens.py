from contextlib import asynccontextmanager

import pytest
from rich.cells import cell_len

from mimo_tui.base.errors import BadInput, Problem
from mimo_tui.views.tasks import TaskDraft
from mimo_tui.widgets.tasks.agenda import AgendaScreen
from mimo_tui.widgets.tasks.details import TaskDetailsScreen
from mimo_tui.widgets.tasks.form import TaskForm
from tests.support.screens import HOSTILE, HOSTILE_SHOWN, burst, lines, running, settle, shown
from tests.support.task_source import ZONE, FakeTasks, task, typical_tasks

SIZES = [(60, 20), (80, 24), (160, 50)]


@asynccontextmanager
async def opened(screen, size=(80, 24)):
    results = []
    async with running(size=size) as pilot:
        await pilot.app.push_screen(screen, results.append)
        await settle(pilot)
        yield pilot, results


@pytest.mark.parametrize("size", SIZES)
async def test_details_show_the_task_a_plot_and_the_selected_run(size):
    source = FakeTasks([task(HOSTILE)], run_count=23)
    source.output = f"\x1b[31mred\x1b[0m {HOSTILE}"
    async with opened(TaskDetailsScreen(source, HOSTILE, ZONE), size) as (pilot, results):
        await burst(pilot, "down")
        for text in ("Check that the deploy", "3fa9c210", "max 14.0s", "▆", "✗ failed", "exit 22", "esc close"):
            assert text in shown(pilot)
        assert f"red {HOSTILE_SHOWN}" in shown(pilot) and f"─ {HOSTILE_SHOWN} ─" in shown(pilot)
        await burst(pilot, "escape", "escape")
        assert results == [None]


async def test_a_long_history_is_read_by_the_page_and_enter_gives_the_run():
    source = FakeTasks([task("a")], run_count=100_000)
    async with opened(TaskDetailsScreen(source, "a", ZONE)) as (pilot, results):
        await burst(pilot, "end", "up", "enter")
        assert results[0].id == 2
        assert sum(size for _, size in source.reads) < 500


async def test_a_new_run_does_not_move_the_selection_and_a_lost_task_is_reported():
    source = FakeTasks([task("a")], run_count=5)
    screen = TaskDetailsScreen(source, "a", ZONE)
    async with opened(screen) as (pilot, results):
        await burst(pilot, "down")
        source.run_count = 7
        screen.reload()
        source.tasks = []
        screen.reload()
        await settle(pilot)
        assert "There is no task a." in shown(pilot)
        await pilot.double_click(offset=(9, next(y for y, line in enumerate(lines(pilot)) if "▌" in line)))
        await settle(pilot)
        assert results[0].id == 4


async def test_tab_reaches_the_output_which_scrolls():
    source = FakeTasks([task("a")], run_count=1)
    source.output = "\n".join(f"line {n}." for n in range(99))
    async with opened(TaskDetailsScreen(source, "a", ZONE)) as (pilot, _):
        await burst(pilot, "tab")
        await burst(pilot, "end", "up")
        assert "line 97." in shown(pilot) and "line 98." not in shown(pilot)


async def test_a_task_with_no_runs_says_so():
    async with opened(TaskDetailsScreen(FakeTasks([task("a")]), "a", ZONE)) as (pilot, results):
        await burst(pilot, "down", "enter")
        assert "No runs yet." in shown(pilot) and results == []


def preview(draft):
    if draft.when != "in 5m":
        raise BadInput(f"Cannot read {draft.when}")
    return "once\nNext: 14:37"


@pytest.mark.parametrize("size", SIZES)
async def test_the_form_previews_as_one_types_and_saves_once(size):
    saved = []

    class Saving(TaskForm):
        def on_task_form_submitted(self, message):
            saved.append(message.draft)
            message.form.finish(True)

    form = Saving(TaskDraft(), title="New task", preview=preview)
    async with opened(form, size) as (pilot, results):
        assert "weekdays at 8:30" in shown(pilot)
        await burst(pilot, "'in 5")
        assert "✗ Cannot read in 5" in shown(pilot)
        await burst(pilot, "m", "tab")
        assert "✓ once" in shown(pilot) and "Next: 14:37" in shown(pilot)
        await burst(pilot, "'tea", "down", "tab", "'--remind", "shift+tab", "'Tea", "enter", "enter")
        assert (saved, results) == ([TaskDraft("in 5m", "tea", "Tea", "--remind")], [True])


async def test_a_failed_save_is_shown_and_the_form_stays():
    class Failing(TaskForm):
        def on_task_form_submitted(self, message):
            message.form.show_problem(Problem(HOSTILE))

    async with opened(Failing(TaskDraft("in 5m", "tea"), title="Edit", preview=preview)) as (pilot, results):
        await burst(pilot, "ctrl+s")
        assert f"✗ {HOSTILE_SHOWN}" in shown(pilot) and results == []
        await burst(pilot, "escape")
        assert results == [None]


@pytest.mark.parametrize("size", SIZES)
async def test_the_agenda_puts_runs_before_the_now_line_and_coming_times_after(size):
    async with opened(AgendaScreen(FakeTasks(typical_tasks()), ZONE), size) as (pilot, results):
        rows = [line.strip()[1:-1].split("│") for line in lines(pilot) if line.count("│") == 3]
        assert len({cell_len(past) for past, _ in rows}) == 1
        past, coming = next(row for row in rows if "Backup" in row[0])
        assert (past.count("✓"), past.count("-"), past.count("○"), coming.count("○")) == (2, 1, 0, 4)
        assert all(text in shown(pilot) for text in ("now 14:32 CST", "Tue", "✗ failed", "检查训练"))
        await burst(pilot, "j", "enter")
        assert results == ["PR 412 checks"]


async def test_the_agenda_reads_only_visible_tasks_and_reloads():
    source = FakeTasks([task(f"task {n}") for n in range(10_000)])
    screen = AgendaScreen(source, ZONE)
    async with opened(screen) as (pilot, results):
        assert source.reads.count(("marks", 1)) < 24
        source.tasks = []
        screen.reload()
        await burst(pilot, "enter")
        assert "Nothing is scheduled." in shown(pilot) and results == []
