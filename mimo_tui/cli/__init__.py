"""The command line: its arguments, one module for each way in, and the building of the objects."""

from mimo_tui.cli.arguments import main

__all__ = ["main"]
