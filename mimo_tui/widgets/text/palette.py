"""Inks as styles, from the standard variables of any Textual theme."""

from collections.abc import Mapping

from rich.style import Style
from textual.color import Color
from textual.widget import Widget

_COLOURS = ("primary", "secondary", "accent", "success", "warning", "error")
_FAINT = 0.2
_LEGIBLE_CONTRAST = 0.35
_SYNTAX = {"keyword": "accent", "string": "success", "number": "warning", "function": "primary", "type": "secondary"}


class Palette(dict[str, Style]):
    """The style of each ink, worked out when first asked for."""

    def __init__(self, variables: Mapping[str, str], background: Color, *, colourless: bool, exact: bool) -> None:
        """`exact` is whether the terminal shows any colour, and not just the nearest of 256."""
        super().__init__()
        foreground = Color.parse(variables["foreground"])
        colours = {name: Color.parse(variables[name]) for name in _COLOURS}
        roles = {name: Style(color=_readable(variables, name, background).rich_color) for name in _COLOURS}
        roles |= {name: Style.parse(name) for name in ("bold", "italic", "strike", "reverse")}
        roles |= {token: roles[colour] for token, colour in _SYNTAX.items()}
        blends = background.ansi is None and foreground.ansi is None
        roles |= _tints(colours, foreground, background, exact) if blends else _attributes()
        if colourless or not blends:
            roles |= {"selected": Style(reverse=True), "match": Style(bold=True, underline=True)}
        roles |= {
            "heading": roles["primary"] + roles["bold"],
            "subheading": roles["accent"] + roles["bold"],
            "link": roles["primary"] + Style(underline=True),
            "literal": roles["accent"] + roles["code"],
            "quote": roles["italic"],
            "added": roles["success"] + roles["added"],
            "removed": roles["error"] + roles["removed"],
            "current": roles["warning"] + Style(reverse=True, bold=True),
            "badge": roles["primary"] + Style(reverse=True, bold=True),
        }
        self._roles = roles
        self._base = Style(color=(background + foreground).rich_color, bgcolor=background.rich_color)

    def __missing__(self, ink: str) -> Style:
        style = self[ink] = Style.chain(self._base, *(self._roles[role] for role in ink.split()))
        return style


def palette_for(widget: Widget) -> Palette:
    app = widget.app
    exact = app.is_headless or app.console.color_system == "truecolor"
    return Palette(app.theme_variables, widget.background_colors[1], colourless=app.no_color, exact=exact)


def _readable(variables: Mapping[str, str], name: str, background: Color) -> Color:
    """The theme's colour if it stands out, else its shade for text, unless only CSS can work that one out."""
    colour, shade = Color.parse(variables[name]), variables[f"text-{name}"]
    stands_out = abs(colour.brightness - background.brightness) > _LEGIBLE_CONTRAST
    return background + (colour if stands_out or shade.endswith("%") else Color.parse(shade))


def _tints(colours: Mapping[str, Color], foreground: Color, background: Color, exact: bool) -> dict[str, Style]:
    def ground(colour: Color, amount: float) -> Style:
        tint = background + colour.with_alpha(amount)
        # Among 256 colours there are faint greys but no faint hues: a hint of amber would come out blood red.
        return Style(bgcolor=(tint if exact or amount > _FAINT else tint.monochrome).rich_color)

    return {
        "muted": Style(color=background.blend(foreground, 0.65, 1).rich_color),
        "rule": Style(color=background.blend(foreground, 0.3, 1).rich_color),
        "code": ground(foreground, 0.06),
        "user": ground(colours["primary"], 0.13),
        "highlighted": ground(colours["primary"], 0.13),
        "added": ground(colours["success"], 0.12),
        "removed": ground(colours["error"], 0.12),
        "selected": ground(colours["primary"], 0.4) + Style(color=foreground.rich_color),
        "match": ground(colours["warning"], 0.35) + Style(color=foreground.rich_color),
    }


def _attributes() -> dict[str, Style]:
    """The terminal's own colours are unknown, so nothing can be blended with them."""
    grounds = dict.fromkeys(("code", "highlighted", "added", "removed"), Style())
    return {"muted": Style(dim=True), "rule": Style(dim=True), "user": Style(bold=True), **grounds}
