"""Showing the task's text as it is."""

from mimo_tui.runs.actions.base import ActionKind

REMINDER = ActionKind(
    "reminder",
    "show",
    "reminder",
    only_reminds=True,
    alert="reminder",
    perform=lambda fire, _: fire.show(fire.task.text),
)
