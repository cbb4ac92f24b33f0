"""A terminal chat client whose agent works on a clock."""

__version__ = "0.1.0"
