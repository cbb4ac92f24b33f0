"""Bindings as the user has remapped them."""

from textual.binding import Binding, BindingsMap
from textual.dom import DOMNode
from textual.events import Key
from textual.keys import format_key

from mimo_tui.widgets.compat.bindings import default_bindings


def remapped(node: DOMNode) -> BindingsMap:
    bindings = default_bindings(node)
    bindings.apply_keymap(getattr(node.app, "keymap", {}))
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
