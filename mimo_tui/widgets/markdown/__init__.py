"""Markdown as terminal lines: `split` cuts a text into small pieces as it arrives, and `layout` draws one piece."""


def warm_up() -> None:
    """Load the parser and the commonest lexers, so that the first reply need not. Safe on any thread."""
    from mimo_tui.widgets.markdown.code import lexer_for
    from mimo_tui.widgets.markdown.inline import parser

    parser()
    for language in ("python", "bash", "json"):
        lexer_for(language)
