import time
from datetime import UTC, datetime, timedelta
from importlib.resources import files

import pytest

from mimo_tui.base.errors import BadInput
from mimo_tui.scheduler.when.zones import find_zone, local_zone, show_full, show_time, zone

NOW = datetime(2027, 1, 4, 2, tzinfo=UTC)


@pytest.mark.parametrize(
    "setting",
    [
        *("", "UTC", "UTC0", "Asia/Shanghai", ":Asia/Shanghai", "CST-8", "UTC+8", "GMT-3", "IST-5:30", "<+0545>-5:45"),
        *("EST5EDT", "CET-1CEST,M3.5.0,M10.5.0/3", "AEST-10AEDT,M10.1.0,M4.1.0/3", ":/etc/localtime"),
    ],
)
def test_the_local_zone_agrees_with_the_c_library(setting, monkeypatch):
    monkeypatch.setenv("TZ", setting)
    time.tzset()
    for t in (NOW, NOW.replace(month=7)):
        assert t.astimezone(zone(local_zone())).utcoffset() == t.astimezone().utcoffset()


@pytest.mark.parametrize("place", ["copy", "zoneinfo/Etc/UTC", "zoneinfo/Europe/Paris"])
def test_a_zone_file_counts_for_its_contents_not_its_name(place, tmp_path, monkeypatch):
    path = tmp_path / place
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(files("tzdata").joinpath("zoneinfo/Europe/Paris").read_bytes())
    monkeypatch.setenv("TZ", str(path))
    assert show_full(NOW.replace(month=7), local_zone()) == "Sun 2027-07-04 04:00 CEST"
    assert (local_zone() == "Europe/Paris") == place.endswith("Paris")


@pytest.mark.parametrize("setting", ["Mars/Olympus", "CST", "/no/such/file", "a,b", "Asia", __file__])
def test_an_unreadable_local_zone_is_not_taken_for_utc(setting, monkeypatch):
    monkeypatch.setenv("TZ", setting)
    with pytest.raises(BadInput, match="Set TZ"):
        local_zone()


@pytest.mark.parametrize(
    ("typed", "name", "hours"),
    [
        (" Local ", "Asia/Tokyo", 9),
        ("america/new york", "America/New_York", -5),
        ("ＡＳＩＡ／Shanghai", "Asia/Shanghai", 8),
        ("utc", "UTC", 0),
        ("UTC+8", "UTC+08:00", 8),
        ("GMT -3", "UTC-03:00", -3),
        ("+05:30", "UTC+05:30", 5.5),
    ],
)
def test_zones_as_people_write_them(typed, name, hours):
    assert find_zone(typed, "Asia/Tokyo") == find_zone(name, "UTC") == name
    assert NOW.astimezone(zone(name)).utcoffset() == timedelta(hours=hours)


@pytest.mark.parametrize(
    ("typed", "hint"),
    [
        ("CST", "Asia/Shanghai or America/Chicago"),
        ("est", "America/New_York"),
        ("Tokyo", "Did you mean Asia/Tokyo"),
        *((typed, "Unknown time zone") for typed in ("", "UTC+25", "../../etc/passwd", "Asia", "a\0b")),
    ],
)
def test_an_unknown_or_ambiguous_zone_is_refused(typed, hint):
    with pytest.raises(BadInput, match=hint):
        find_zone(typed, "UTC")


@pytest.mark.parametrize(
    ("hours", "shown"),
    [
        (4, "14:00"),
        (14, "Tue 00:00"),
        (-24, "Sun 10:00"),
        (7 * 24, "11 Jan 10:00"),
        (-7 * 24, "28 Dec 2026 10:00"),
    ],
)
def test_short_times(hours, shown):
    assert show_time(NOW + timedelta(hours=hours), NOW, "Asia/Shanghai") == shown


def test_seconds_are_shown_when_asked_for_or_present():
    assert show_time(NOW, NOW, "UTC", seconds=True) == "02:00:00"
    assert show_full(NOW, "Asia/Shanghai") == "Mon 2027-01-04 10:00 CST"
    assert show_full(NOW.replace(second=5), "UTC") == "Mon 2027-01-04 02:00:05 UTC"
