"""Running widgets in a bare app, and reading what they show."""

from contextlib import asynccontextmanager

from mimo_tui.themes.builtin import DARK, LIGHT
from mimo_tui.widgets.input import OrderedApp

HOSTILE = "[/] x [b \x1b]0;hi\x07"
HOSTILE_SHOWN = "[/] x [b ␛]0;hi␇"


class Bare(OrderedApp):
    def __init__(self, widgets):
        super().__init__()
        self.widgets = widgets
        self.requests = []
        self.sent = []
        self.keys = []
        self.register_theme(DARK)
        self.register_theme(LIGHT)
        self.theme = DARK.name

    def compose(self):
        yield from self.widgets

    def on_prompt_editor_submitted(self, message):
        self.sent.append(message.draft.text)

    def on_sidebar_requested(self, message):
        self.requests.append((message.action, message.task_id))

    def on_sidebar_left(self):
        self.requests.append(("leave", None))

    async def take_spare_key(self, event):
        self.keys.append(event.key)
        await super().take_spare_key(event)


@asynccontextmanager
async def running(*widgets, size=(80, 24)):
    async with Bare(widgets).run_test(size=size) as pilot:
        await settle(pilot)
        yield pilot


async def settle(pilot):
    """Let messages, layout and painting finish, without the pilot's wait for an idle processor."""
    for _ in range(3):
        await pilot.pause(0)
        while (pilot.app._waiting or pilot.app._holds) and pilot.app.return_code is None:
            await pilot.pause(0)


async def burst(pilot, *keys):
    send(pilot, *keys)
    await settle(pilot)


def send(pilot, *keys):
    """Keys that arrive in one read. A word that starts with a quote is typed letter by letter."""
    from textual.events import Key
    from textual.keys import _character_to_key

    for key in keys:
        for name in key[1:] if key.startswith("'") else [key]:
            pilot.app.post_message(Key(_character_to_key(name), name) if len(name) == 1 else Key(name, None))


def lines(pilot):
    return [strip.text for strip in pilot.app.screen._compositor.render_strips()]


def shown(pilot):
    return "\n".join(lines(pilot))


def count_layouts(pilot, monkeypatch):
    """A list that gains an item at each layout pass from now on."""
    passes, screen = [], pilot.app.screen
    layout = screen._refresh_layout
    monkeypatch.setattr(screen, "_refresh_layout", lambda *a, **k: (passes.append(1), layout(*a, **k)))
    return passes
