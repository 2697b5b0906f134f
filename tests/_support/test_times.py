import pytest

from stepline._support.times import format_clock, parse_seconds


@pytest.mark.parametrize(
    "text", ["83.5", "1:23.5", " 01:23,5 ", "0:01:23.500", "1m23.5s", "1 min 23,5 s", "83.5S"]
)
def test_every_way_of_typing_a_time(text):
    assert parse_seconds(text) == 83.5


@pytest.mark.parametrize("text", ["", "-3", "1:75", "1:2:3:4", "nan", "1e9", "m", "1,234.5"])
def test_what_is_no_time(text):
    assert parse_seconds(text) is None


def test_clock():
    assert [format_clock(seconds) for seconds in (0, 59.96, 83.44, 3723)] == [
        "0:00.0",
        "1:00.0",
        "1:23.4",
        "1:02:03.0",
    ]
