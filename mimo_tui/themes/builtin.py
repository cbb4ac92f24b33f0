"""Our own themes: amber on charcoal, and burnt orange on paper.

Text and grounds keep close to grey: a terminal with 256 colours would turn a warmer black red, and cream yellow.
"""

from textual.theme import Theme

DARK = Theme(
    name="mimo-dark",
    primary="#f29545",
    secondary="#6cb5ad",
    accent="#c39be0",
    success="#8fbf6a",
    warning="#ebc04f",
    error="#f0655c",
    foreground="#e9e1d6",
    background="#191715",
    surface="#221f1c",
    panel="#302b27",
    variables={
        "border-blurred": "#453e38",
        "block-cursor-foreground": "#191715",
        "scrollbar": "#453e38",
        "scrollbar-background": "#191715",
    },
)

LIGHT = Theme(
    name="mimo-light",
    primary="#ad4a0c",
    secondary="#1a756f",
    accent="#8250ad",
    success="#387320",
    warning="#8a5e00",
    error="#c42f2a",
    foreground="#2f2a26",
    background="#fcf9f3",
    surface="#efedea",
    panel="#e2dfda",
    dark=False,
    variables={
        "border-blurred": "#cbc6bf",
        "block-cursor-foreground": "#fcf9f3",
        "scrollbar": "#cbc6bf",
        "scrollbar-background": "#fcf9f3",
    },
)
