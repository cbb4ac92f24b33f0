"""Bindings as the user has remapped them, and the order in which keys are handled."""

from collections.abc import Callable
from typing import TypeVar

from textual.app import App
from textual.binding import Binding, BindingsMap
from textual.dom import DOMNode
from textual.events import Event, Key, Paste
from textual.keys import format_key
from textual.screen import Screen
from textual.widget import Widget

Result = TypeVar("Result")


def remapped(node: DOMNode) -> BindingsMap:
    # Textual's public `active_bindings` answers only for the widget that has the focus at this moment.
    bindings = node._bindings.copy()
    bindings.apply_keymap(node.app._keymap)
    return bindings


def first_keys(node: DOMNode) -> dict[str, Binding]:
    """For each binding id, the binding of its first key."""
    found: dict[str, Binding] = {}
    for _, binding in remapped(node):
        if binding.id:
            found.setdefault(binding.id, binding)
    return found


def key_name(binding: Binding) -> str:
    *modifiers, key = binding.key.split("+")
    return "+".join([*modifiers, key if key in ("enter", "backspace") else format_key(key)])


def key_names(node: DOMNode) -> dict[str, str]:
    """For each binding id, the name of its first key."""
    return {name: key_name(binding) for name, binding in first_keys(node).items()}


def typed(event: Key) -> str:
    """The text that a key stands for; empty for a chord, some of which carry their letter."""
    chord = any(modifier in event.key for modifier in ("alt+", "ctrl+", "super+"))
    character = event.character or ""
    return "" if chord or character < " " or "\x7f" <= character <= "\x9f" else character


async def run_binding(node: DOMNode, event: Key) -> bool:
    """Run the key's action now, and say whether there was one."""
    for binding in remapped(node).key_to_bindings.get(event.key, ()):
        if await node.app.run_action(binding.action, node):
            return True
    return False


class KeyTaker(Widget):
    """A widget that `OrderedApp` hands keys and pastes to while it has the focus."""

    async def press(self, event: Key) -> bool:
        """Act on a key, and say whether it was used."""
        return await run_binding(self, event)

    def paste(self, text: str) -> None:
        """Pastes are dropped where there is nothing to type into."""


class OrderedApp(App[None], inherit_bindings=False):
    """Finishes with each key before it looks at the next: the focused widget has it first, then a dialog, then the app.

    Textual queues keys at the focused widget and runs bindings later, so keys that arrive together with one that
    moves the focus would go to the wrong widget.
    """

    ENABLE_COMMAND_PALETTE = False

    async def on_event(self, event: Event) -> None:
        if not isinstance(event, Key | Paste):
            return await super().on_event(event)
        while self._next_callbacks:  # dialogs that are still opening or closing
            await self._flush_next_callbacks()
        self.app_focus = True
        self.screen._update_auto_focus()
        await self.take_input(event)

    async def take_input(self, event: Key | Paste) -> None:
        focused = self.screen.focused
        if isinstance(event, Paste):
            if isinstance(focused, KeyTaker):
                focused.paste(event.text)
        elif not (isinstance(focused, KeyTaker) and await focused.press(event)):
            await self.take_spare_key(event)

    async def take_spare_key(self, event: Key) -> None:
        if not (self.screen.is_modal and await run_binding(self.screen, event)):
            await run_binding(self, event)

    def open_dialog(self, dialog: Screen[Result | None], then: Callable[[Result], object] | None = None) -> None:
        """`then` is called with the dialog's result, if it has one."""

        def closed(result: Result | None) -> None:
            if then and result is not None:
                then(result)

        self.call_next(self.push_screen(dialog, closed))
