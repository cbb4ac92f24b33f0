"""The main screens as text. UPDATE_SNAPSHOTS=1 rewrites the files in snapshots/."""

import os
from pathlib import Path

import pytest

from tests.support.model_server import call, calls, say
from tests.support.screens import settle
from tests.support.ui import opened

FOLDER = Path(__file__).parent / "snapshots"
REPLY = (
    "All **healthy**:\n\n| Region | 状态 |\n|---|---|\n| east | up |\n\n- one\n  - nested\n\n```python\nprint(1)\n```"
)
SCREENS = {
    "chat": ((120, 30), []),
    "narrow": ((60, 20), []),
    "narrow_tasks": ((60, 20), ["ctrl+t"]),
    "menu": ((80, 24), ["'/lo"]),
    "agenda": ((80, 24), ["ctrl+t", "a"]),
    "form": ((80, 24), ["ctrl+t", "n", "'weekdays at 9"]),
    "help": ((80, 24), ["f1"]),
    "palette": ((80, 24), ["ctrl+p"]),
    "conversations": ((80, 24), ["'/resume", "enter"]),
}


@pytest.fixture
def project(isolated, monkeypatch):
    """Inside the home folder, so that its name is the same in every run."""
    (folder := isolated / "shop").mkdir()
    monkeypatch.chdir(folder)
    return folder


async def assert_snapshot(ui, name):
    path = FOLDER / f"{name}.txt"

    if os.environ.get("UPDATE_SNAPSHOTS"):
        await ui.pilot.pause(0.2)
        path.write_text(ui.text + "\n", encoding="utf-8")
    await settle(ui.pilot)
    await ui.until(lambda: ui.text + "\n" == path.read_text(encoding="utf-8"))


@pytest.mark.parametrize("name", SCREENS)
async def test_screens_of_a_working_day(name, rig, model):
    size, keys = SCREENS[name]
    rig.session.inbox.attend()
    model.respond = lambda body: say("[quiet] fine", tokens=1000)
    rig.cron("schedule 'every friday at 16:00' 'Send the report' --remind")
    model.script(say(REPLY, tokens=1000))
    rig.type("how is the deploy?")
    rig.cron(f"schedule 'every 5m' 'Deploy health' --into {rig.session.conversation_id}")
    rig.walk_to("10:16:18")
    async with opened(rig, size) as ui:
        await ui.press(*keys)
        await assert_snapshot(ui, name)


async def test_first_run(launch):
    async with opened(launch(), (80, 24)) as ui:
        await assert_snapshot(ui, "setup")
        await ui.press("escape")
        await assert_snapshot(ui, "no_model")


async def test_question(rig, model):
    model.script(calls(call("shell", command="git push origin main"), tokens=1000))
    async with opened(rig, (80, 24)) as ui:
        await ui.enter("ship it")
        await ui.sees("Allow shell?")
        await assert_snapshot(ui, "question")
