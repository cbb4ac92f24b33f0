"""The providers' keys that this process knows of, kept out of child processes and of all text that is saved or sent."""

from collections.abc import Iterable

_SHORTEST = 20
"""Anything shorter is a stand-in such as `lm-studio`, which is also an ordinary word."""
_variables = {"MIMO_TUI_API_KEY", "MIMO_API_KEY", "XIAOMI_API_KEY"}
_keys: set[str] = set()


def hide(variables: Iterable[str], keys: Iterable[str]) -> None:
    """From now on, hide these environment variables and these keys."""
    _variables.update(variables)
    _keys.update([key for key in keys if len(key) >= _SHORTEST])


def without_keys(text: str) -> str:
    return mask(text, tuple(_keys))


def mask(text: str, keys: Iterable[str]) -> str:
    for key in keys:
        text = text.replace(key, "[key]")
    return text


def is_hidden(variable: str, value: str) -> bool:
    return variable in _variables or value in _keys
