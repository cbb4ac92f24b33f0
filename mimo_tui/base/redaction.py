"""The providers' keys that this process knows of, kept out of child processes and of all text that is saved or sent."""

import os
import re
from collections.abc import Iterable

_SHORTEST_IN_PROSE = 20
"""Anything shorter may be a stand-in such as `lm-studio`, which is also an ordinary word."""
SHORTEST_KEY = 8
_SECRET_NAME = r"(?i)(_KEY|APIKEY|TOKEN|SECRET|PASSWORD|PASSWD)$"
_URL_PASSWORD = r"(?<=://)[^/\s@:]{0,200}:[^/\s@]{1,200}(?=@)"
_variables = {"MIMO_TUI_API_KEY", "MIMO_API_KEY", "XIAOMI_API_KEY"}
_keys: set[str] = set()


def hide(variables: Iterable[str], keys: Iterable[str]) -> None:
    """From now on, hide these environment variables and these keys."""
    _variables.update(variables)
    _keys.update(keys)


def without_keys(text: str) -> str:
    """For what people and models wrote, where masking an ordinary word would spoil it."""
    return _masked(text, tuple(_keys), _SHORTEST_IN_PROSE)


def scrubbed(text: str, *keys: str) -> str:
    """For what leaves the program, such as a fault or a log: nor short keys, URLs' passwords or secret variables."""
    secrets = [value for name, value in os.environ.items() if re.search(_SECRET_NAME, name)]
    text = re.sub(_URL_PASSWORD, "[key]", text)
    return _masked(text, sorted([*_keys, *keys, *secrets], key=len, reverse=True), SHORTEST_KEY)


def is_hidden(variable: str, value: str) -> bool:
    return variable in _variables or (value in _keys and len(value) >= _SHORTEST_IN_PROSE)


def _masked(text: str, keys: Iterable[str], shortest: int) -> str:
    for key in keys:
        if len(key) >= shortest:
            text = text.replace(key, "[key]")
    return text
