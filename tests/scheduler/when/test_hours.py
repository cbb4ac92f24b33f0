from datetime import datetime

import pytest

from mimo_tui.base.errors import BadInput
from mimo_tui.scheduler.when.hours import ActiveHours


@pytest.mark.parametrize(
    ("typed", "canonical"),
    [
        *((typed, "09:00-18:00") for typed in ("9-18", "9am-6pm", "9 AM to 6 PM", "９：００～１８：００", "9点到18点")),
        ("22:30–6", "22:30-06:00"),
        ("9-24", "09:00-00:00"),
        ("9:00-05:00", "09:00-05:00"),
    ],
)
def test_hours_as_people_write_them(typed, canonical):
    assert str(ActiveHours.parse(typed)) == canonical
    assert ActiveHours.parse(canonical) == ActiveHours.parse(typed)


@pytest.mark.parametrize("typed", ["", "9", "9-9", "9-25", "9:60-10", "13pm-2pm", "9-5", "1-5pm"])
def test_bad_or_ambiguous_hours_are_refused(typed):
    with pytest.raises(BadInput):
        ActiveHours.parse(typed)


@pytest.mark.parametrize(
    ("hours", "t", "opens"),
    [
        ("9-18", "01-04T13:59", "01-04T14:00"),
        ("9-18", "01-04T14:00", "01-04T14:00"),
        ("9-18", "01-04T23:00", "01-05T14:00"),
        ("22-6", "01-04T10:59", "01-04T10:59"),
        ("22-6", "01-04T11:00", "01-05T03:00"),
        ("02:30-04:00", "03-14T05:00", "03-14T07:00"),
        ("02:10-02:20", "03-14T05:00", "03-15T06:10"),
        ("01:10-01:20", "11-07T05:30", "11-07T06:10"),
    ],
)
def test_the_window_opens_by_the_zones_clock(hours, t, opens):
    window, t, opens = ActiveHours.parse(hours), *(datetime.fromisoformat(f"2027-{text}Z") for text in (t, opens))
    assert window.next_open(t, "America/New_York") == opens
    assert window.holds(t, "America/New_York") == (t == opens)
