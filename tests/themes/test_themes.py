import pytest
from textual.color import Color

from mimo_tui.themes.builtin import DARK, LIGHT
from mimo_tui.themes.loader import load_themes


def luminance(colour):
    linear = [c / 12.92 if c <= 0.04045 else ((c + 0.055) / 1.055) ** 2.4 for c in Color.parse(colour).normalized]
    return 0.2126 * linear[0] + 0.7152 * linear[1] + 0.0722 * linear[2]


@pytest.mark.parametrize("theme", [DARK, LIGHT], ids=["dark", "light"])
@pytest.mark.parametrize("ink", ["foreground", "primary", "secondary", "accent", "success", "warning", "error"])
def test_our_colours_meet_the_wcag_contrast_for_text(theme, ink):
    for ground in (theme.background, theme.surface):
        low, high = sorted([luminance(getattr(theme, ink)), luminance(ground)])
        assert (high + 0.05) / (low + 0.05) >= 4.5


def test_a_theme_takes_its_name_from_the_file_and_the_rest_from_ours(tmp_path):
    (tmp_path / "dusk.TOML").write_bytes(b'\xef\xbb\xbfPrimary = " #FF0000 "\r\n')
    [theme], problems = load_themes(tmp_path)
    assert (theme.name, theme.primary, theme.background, problems) == ("dusk", "#FF0000", DARK.background, [])


def test_a_pale_background_makes_a_light_theme(tmp_path):
    (tmp_path / "a.toml").write_text('name = "snow"\nbackground = "white"')
    [theme], _ = load_themes(tmp_path)
    assert (theme.name, theme.dark, theme.foreground) == ("snow", False, LIGHT.foreground)
    assert Color.parse(theme.surface).brightness > 0.9


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('primary = "red"\nerror = #f00', "line 2"),
        ('primry = "red"', "unknown key primry. Did you mean primary?"),
        ('primary = "ornge"', "primary: ornge is not a colour. Did you mean orange?"),
        ("primary = 5", "primary: 5 is not a colour."),
        ('primary = "transparent"', "not a solid colour"),
        ('primary = "red"\ndark = "no"', "dark must be true or false"),
        ('primary = "red"\nname = 3', "name must be text"),
        ('primary = "red"\nname = "a"', "already has a theme called a"),
        ("", "no colours"),
    ],
)
def test_a_bad_file_is_reported_and_skipped(tmp_path, text, message):
    (tmp_path / "a.toml").write_text('primary = "red"')
    (tmp_path / "bad.toml").write_text(text)
    themes, [problem] = load_themes(tmp_path)
    assert [theme.name for theme in themes] == ["a"]
    assert "bad.toml" in problem and message in problem


def test_a_missing_folder_has_no_themes(tmp_path):
    assert load_themes(tmp_path / "none") == ([], [])
