"""Showing what a watch with no prompt has found."""

from mimo_tui.base.text import clip
from mimo_tui.runs.actions.base import ActionKind
from mimo_tui.scheduler.records import OUTPUT_KEPT

DIFFERENCE = ActionKind(
    "difference",
    "show",
    "watch",
    alert="reminder",
    perform=lambda fire, _: fire.show(clip(fire.news, OUTPUT_KEPT), is_diff=True),
)
