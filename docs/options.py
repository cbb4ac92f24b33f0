"""Writes the table of options in tasks.md from their declarations: `make docs`."""

import re
from pathlib import Path

from mimo_tui.commands.options import TASK_OPTIONS

PAGE = Path(__file__).with_name("tasks.md")


def row(option):
    spelling = f"{option.flag} {option.value}".strip().replace("|", r"\|")
    meaning = re.sub(r"(?<![`\w])(--[a-z-]+|WHEN)", r"`\1`", f"{option.help[0].upper()}{option.help[1:]}.")
    return f"| `{spelling}` | {meaning} {option.more}".rstrip() + " |\n"


def page():
    table = "".join(map(row, TASK_OPTIONS))
    return re.sub(
        r"(\| Option \| Meaning \|\n.*\n)(?:\|.*\n)+", lambda found: found[1] + table, PAGE.read_text("utf-8")
    )


if __name__ == "__main__":
    PAGE.write_text(page(), "utf-8")
