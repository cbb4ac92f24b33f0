"""The tools that every conversation has, apart from `cron`."""

from collections.abc import Sequence
from pathlib import Path

from mimo_tui.agent.tools.base import Tool
from mimo_tui.agent.tools.edit import edit_tool
from mimo_tui.agent.tools.fetch import fetch_tool
from mimo_tui.agent.tools.read import read_tool
from mimo_tui.agent.tools.search import search_tool
from mimo_tui.agent.tools.shell import shell_tool
from mimo_tui.agent.tools.write import write_tool


def builtin_tools(private: Sequence[Path]) -> list[Tool]:
    """Everything in the `private` folders, our own settings and data, counts as a secret."""
    real = [folder.resolve() for folder in private]
    return [shell_tool(), read_tool(real), search_tool(real), edit_tool(real), write_tool(real), fetch_tool()]
