from datetime import timedelta

import pytest

from mimo_tui.base.errors import BadInput
from mimo_tui.scheduler.when.durations import format_duration, parse_duration, rough_duration


@pytest.mark.parametrize(
    ("typed", "seconds", "exact", "rough"),
    [
        ("90s", 90, "1m30s", "1m 30s"),
        ("1.5H", 5400, "1h30m", "1h 30m"),
        (" 1 hour, 30 mins ", 5400, "1h30m", "1h 30m"),
        ("an hour", 3600, "1h", "1h"),
        ("twenty-five minutes", 1500, "25m", "25m"),
        ("半小时", 1800, "30m", "30m"),
        ("一百二十秒", 120, "2m", "2m"),
        ("2d18h5m", 237900, "2d18h5m", "2d 18h"),
        ("1d5m", 86700, "1d5m", "1d"),
        ("14d", 1209600, "2w", "14d"),
        ("500ms", 0.5, "500ms", "0s"),
    ],
)
def test_durations_are_read_and_written(typed, seconds, exact, rough):
    delta = timedelta(seconds=seconds)
    assert parse_duration(typed) == parse_duration(exact) == delta
    assert (format_duration(delta), rough_duration(delta)) == (exact, rough)


@pytest.mark.parametrize("typed", ["", "5", "0m", "-5m", "0.1ms", "m", "5x", "1h30", "1e9s", "11y", "9" * 30 + "s"])
def test_bad_durations_are_refused(typed):
    with pytest.raises(BadInput):
        parse_duration(typed)
