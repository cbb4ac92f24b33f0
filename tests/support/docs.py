"""The examples in the manual."""

import re
from pathlib import Path

ROOT = Path(__file__).parents[2]


def examples(page, section=""):
    """Each line of a page's `sh` and `chat` fences as (language, line), in order; of one section if it is named."""
    text = (ROOT / page).read_text(encoding="utf-8")
    if section:
        text = text.split(f"\n## {section}\n")[1].split("\n## ")[0]
    fences = re.findall(r"^```(sh|chat)\n(.*?)^```", text, re.MULTILINE | re.DOTALL)
    return [(language, line) for language, body in fences for line in body.replace("\\\n", "").splitlines() if line]
