"""The signs for kinds of task and outcomes of runs. Each differs in shape as well as in colour."""

from mimo_tui.widgets.text.styled import Span

KINDS = {"prompt": "◆", "command": "$", "reminder": "♪", "watch": "◉", "loop": "↻"}
TONES = {"plain": "", "busy": "secondary bold", "attention": "warning bold", "muted": "muted"}

OUTCOMES: dict[str, Span] = {
    "quiet": ("·", "success"),
    "skipped": ("-", "muted"),
    "ok": ("✓", "success"),
    "queued": ("…", "secondary"),
    "running": ("▸", "secondary"),
    "interrupted": ("!", "warning"),
    "needs_approval": ("?", "warning"),
    "failed": ("✗", "error"),
}
"""From the least to the most worth seeing."""


def outcome_words(status: str) -> str:
    return status.replace("_", " ")
