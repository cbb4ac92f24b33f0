"""What makes a task due, one module for each kind."""

from mimo_tui.runs.triggers.after import AfterTask
from mimo_tui.runs.triggers.base import Trigger
from mimo_tui.runs.triggers.clock import OnTime

TRIGGERS: list[type[Trigger]] = [OnTime, AfterTask]
