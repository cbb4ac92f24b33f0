"""The signs for kinds of task and outcomes of runs. Each differs in shape as well as in colour."""

from mimo_tui.views.tasks import TaskView
from mimo_tui.widgets.text.styled import Span

_KINDS = {"prompt": "◆", "command": "$", "reminder": "♪", "watch": "◉", "loop": "↻"}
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


def kind_sign(task: TaskView) -> Span:
    return f"{_KINDS[task.kind]} ", "primary" if task.state == "active" else "muted"


def outcome_words(status: str) -> str:
    return status.replace("_", " ")
