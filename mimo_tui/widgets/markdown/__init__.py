"""Markdown as terminal lines: `split` cuts a text into small pieces as it arrives, and `layout` draws one piece."""


def warm_up() -> None:
    """Load the parser and the commonest lexers, which are imported late for the benchmark row "Start to first echo".

    Safe on any thread.
    """
    from mimo_tui.widgets.markdown.code import lexer_for
    from mimo_tui.widgets.markdown.inline import parser

    parser()
    for language in ("python", "bash", "json"):
        lexer_for(language)
