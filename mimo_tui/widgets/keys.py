"""A widget's own bindings, as the user has remapped them."""

from textual.binding import Binding, BindingsMap
from textual.events import Key
from textual.keys import format_key
from textual.widget import Widget


def _remapped(widget: Widget) -> BindingsMap:
    # Textual's public `active_bindings` answers only for the widget that has the focus at this moment.
    bindings = widget._bindings.copy()
    bindings.apply_keymap(widget.app._keymap)
    return bindings


def first_keys(widget: Widget) -> dict[str, Binding]:
    """For each binding id, the binding of its first key."""
    found: dict[str, Binding] = {}
    for _, binding in _remapped(widget):
        if binding.id:
            found.setdefault(binding.id, binding)
    return found


def key_name(binding: Binding) -> str:
    return binding.key if binding.key == "enter" else format_key(binding.key)


def typed(event: Key) -> str:
    """The text that a key stands for; empty for a chord, some of which carry their letter."""
    chord = any(modifier in event.key for modifier in ("alt+", "ctrl+", "super+"))
    character = event.character or ""
    return "" if chord or character < " " or "\x7f" <= character <= "\x9f" else character


async def run_binding(widget: Widget, event: Key) -> bool:
    """Run the key's action now, and say whether there was one.

    Textual runs a binding only once its key has bubbled up to the app, by which time the widget has
    already handled letters that were typed after it.
    """
    for binding in _remapped(widget).key_to_bindings.get(event.key, ()):
        if await widget.app.run_action(binding.action, widget):
            event.stop()
            return True
    return False
