"""A terminal chat client whose agent works on a clock."""

__version__ = "0.2.0.dev0"
