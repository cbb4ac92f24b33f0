"""Reading a tool's arguments as models really send them: "300" for 300, "false" for false, empty for absent."""

import math
from collections.abc import Callable, Mapping
from typing import Any, overload

from mimo_tui.base.errors import BadInput
from mimo_tui.base.text import one_line

Arguments = Mapping[str, Any]

_FLAGS = {"true": True, "yes": True, "on": True, "1": True, "false": False, "no": False, "off": False, "0": False}


def _absent(value: object) -> bool:
    return value in (None, [], {}) or (isinstance(value, str) and not value.strip())


def _wrong(name: str, value: object, kind: str) -> BadInput:
    return BadInput(f"`{name}` must be {kind}, not {one_line(repr(value), 60)}.")


def verbatim(args: Arguments, name: str) -> str:
    """Text that must be given, in which white space counts, and which may be empty."""
    value = args.get(name)
    if value is None:
        raise BadInput(f"`{name}` is missing.")
    if isinstance(value, bool) or not isinstance(value, str | int | float):
        raise _wrong(name, value, "a string")
    try:
        return str(value).encode().decode()
    except UnicodeEncodeError:
        raise BadInput(f"`{name}` holds half of a surrogate pair.") from None


@overload
def text(args: Arguments, name: str, default: str) -> str: ...
@overload
def text(args: Arguments, name: str, default: None = None) -> str | None: ...
def text(args: Arguments, name: str, default: str | None = None) -> str | None:
    """The argument without surrounding white space; `default` if it is absent or empty."""
    return default if _absent(args.get(name)) else verbatim(args, name).strip()


def required(args: Arguments, name: str) -> str:
    value = text(args, name)
    if value is None:
        raise BadInput(f"`{name}` is missing.")
    return value


@overload
def number(args: Arguments, name: str, default: float) -> float: ...
@overload
def number(args: Arguments, name: str, default: None = None) -> float | None: ...
def number(args: Arguments, name: str, default: float | None = None) -> float | None:
    """A finite number, as an `int` if it is whole; `default` if it is absent or empty."""
    value = args.get(name)
    if _absent(value) or value in ("null", "None"):
        return default
    try:
        parsed = float(str(value))
    except ValueError:
        parsed = math.nan
    if not math.isfinite(parsed):
        raise _wrong(name, value, "a number")
    return int(parsed) if parsed.is_integer() else parsed


@overload
def flag(args: Arguments, name: str, default: bool) -> bool: ...
@overload
def flag(args: Arguments, name: str, default: None = None) -> bool | None: ...
def flag(args: Arguments, name: str, default: bool | None = None) -> bool | None:
    value = args.get(name)
    if _absent(value) or value in ("null", "None"):
        return default
    try:
        return _FLAGS[str(value).strip().lower()]
    except KeyError:
        raise _wrong(name, value, "true or false") from None


def shown(*names: str) -> Callable[[Arguments], str]:
    """A tool's `subject`: these arguments, on one line."""
    return lambda args: one_line(" ".join(str(args[name]) for name in names if not _absent(args.get(name))))


def schema(needed: tuple[str, ...], **properties: str) -> dict[str, Any]:
    """A flat JSON schema. Each property is written `type` or `type: description`."""
    fields = {
        name: dict(zip(("type", "description"), written.split(": ", 1), strict=False))
        for name, written in properties.items()
    }
    return {"type": "object", "properties": fields, "required": list(needed)}
