"""Random Markdown, sound and broken."""

FRAGMENTS = [
    *("\n", "\n", "\n", "\n\n", "\r\n", " ", "  ", "    ", "\t", "word ", "some more words ", "x" * 70),
    *("\n# ", "\n## ", "\n- ", "\n  - ", "\n1. ", "\n   12) ", "- [x] ", "\n> ", "> > - ", "\n---\n", "\n===\n"),
    *("**", "*", "_", "`", "~~", "[a](http://b/c)", "![a](b)", "<http://x>", "<br>", "[/]", "\\", "&#9;", "&#x202e;"),
    *("\n```python\n", "\n```\n", "\n  ~~~sh\n", "~~~", '"""', "def f(x): return 1\n", "line\n" * 30),
    *("\n\n| a | 名 |\n|:-:|--:|\n", "| 1 | 定时任务 |\n", "|", "|---|", "| a | b c d |\n" * 30),
    *(
        "定时任务终端",
        "，",
        "（模型）。",
        "é",
        "e\u0301",
        "👩\u200d👩\u200d👧",
        "❤\ufe0f",
        "\x1b[31m",
        "\x07",
        "\u2028",
    ),
]


def random_markdown(rng, size=40):
    return "".join(rng.choices(FRAGMENTS, k=rng.randint(1, size)))


def random_pieces(rng, text):
    cuts = sorted(rng.choices(range(len(text) + 1), k=rng.randint(1, 30)))
    return [text[start:end] for start, end in zip([0, *cuts], [*cuts, len(text)], strict=True)]
