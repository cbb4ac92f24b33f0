"""What a task does when it fires, one module for each kind."""

from mimo_tui.runs.actions.command import COMMAND
from mimo_tui.runs.actions.difference import DIFFERENCE
from mimo_tui.runs.actions.prompt import PROMPT
from mimo_tui.runs.actions.reminder import REMINDER

ACTIONS = {action.name: action for action in (PROMPT, COMMAND, REMINDER, DIFFERENCE)}
