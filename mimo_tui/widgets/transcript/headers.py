"""The one-line rows that head reasoning, tool calls and fires."""

from functools import lru_cache

from mimo_tui.base.text import clip, one_line, printable
from mimo_tui.widgets.text.styled import Line, Span, indent, shorten, width_of
from mimo_tui.widgets.text.wrap import LONGEST_LINE, wrap

_SIGNS = {"running": ("⋯ ", "warning"), "failed": ("✗ ", "error bold"), "ok": ("✓ ", "success")}
_ARROWS = {True: " ▸", False: " ▾"}


def _arrow(folded: bool | None) -> tuple[Span, ...]:
    return () if folded is None else ((_ARROWS[folded], "muted"),)


def _field(text: str, ink: str) -> tuple[Span, ...]:
    """A field of a row, on one line but with its own wide gaps kept."""
    field = "  ".join(one_line(part, 400) for part in text[:400].split("  ") if part.strip())
    return (("  ", ""), (field, ink)) if field else ()


@lru_cache(64)
def reasoning_header(running: bool, glimpse: str, folded: bool, width: int) -> list[Line]:
    label = f"  {'▸' if folded else '▾'} {'Thinking…' if running else 'Thought'}"
    return [Line(shorten([(label, "muted"), *_field(glimpse if folded else "", "muted italic")], width), 4)]


@lru_cache(128)
def tool_header(title: str, subject: str, note: str, state: str, folded: bool | None, width: int) -> list[Line]:
    """The subject is cut first, so that the outcome stays in view. Unfolded, a long one is shown whole."""
    start = (("  ", ""), _SIGNS[state], (one_line(title).ljust(5), "bold"))
    outcome = _field(note, "error" if state == "failed" else "muted")
    if folded is False:
        whole = f"  {printable(clip(subject, LONGEST_LINE)).expandtabs(4)}" if subject else ""
        lines = wrap([*start[2:], (whole, ""), *outcome, *_arrow(folded)], width - 4)
        return indent(indent(lines, start[1]), start[0])
    room = width - width_of(start) - width_of(_arrow(folded))
    middle = _field(subject, "")
    end = shorten(outcome, max(room // 2, room - width_of(middle)))
    return [Line(shorten([*start, *shorten(middle, room - width_of(end)), *end, *_arrow(folded)], width), 4)]


@lru_cache(128)
def clock_header(time: str, title: str, note: str, state: str, folded: bool | None, width: int) -> list[Line]:
    """`state` is the entry's, or `quiet` for a row that keeps to one dim line."""
    if state == "quiet":
        spans = [(f"◷ {time}", "muted"), *_field(title, "muted bold"), *_field(note, "muted")]
        return [Line((*shorten(spans, width - width_of(_arrow(folded))), *_arrow(folded)))]
    outcome = _field(f"✗ {note}", "error") if state == "failed" else _field(note, "muted")
    return indent(wrap([(time, "accent"), *_field(title, "bold"), *outcome], width - 2), ("◷ ", "accent"), copied=True)
