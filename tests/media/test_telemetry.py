import pytest

from stepline.media.captions import Passage
from stepline.media.telemetry import is_telemetry


def every(period_seconds, form, count):
    return [
        Passage(index * period_seconds, (index + 1) * period_seconds, form.format(index))
        for index in range(count)
    ]


@pytest.mark.parametrize(
    ("period_seconds", "form", "count"),
    [
        (1, "F/4, SS 250, ISO 200, EV -0.3, GPS (8.54, 47.37, 19), D {0}.2m", 4),
        (0.033, "FrameCnt: {0}, DiffTime: 33ms 2024-03-09 10:15:02.{0}", 300),
        (1, "$GPRMC,1015{0:02d},A,4722.1,N,00832.4,E,12.4,84.4,090324,,*{0:02X}", 60),
        (5, "Lat 47.37{0} Lon 8.54{0}", 6),
        (1, "10:15:{0:02d}", 30),
        (1, "{0} km/h", 30),
        (1, "高度 {0}.5米 速度 3.{0}米/秒", 30),
    ],
)
def test_readings(period_seconds, form, count):
    assert is_telemetry(every(period_seconds, form, count))


@pytest.mark.parametrize(
    ("period_seconds", "form", "count"),
    [(1, "Step {0}", 5), (3, "Step {0} of 20", 20), (4, "第{0}步", 12), (1, "Stir well", 30)],
)
def test_steps_that_are_counted_aloud(period_seconds, form, count):
    assert not is_telemetry(every(period_seconds, form, count))


def test_speech_that_is_full_of_measures():
    said = [
        "Cut the top to 600 x 400 x 18 mm",
        "Drill 4 holes of 3.5 mm near its corners",
        "Now sand with 80, 120 and 240 grit",
        "Oil it 2 or 3 times, and wait 24 hours",
    ]
    assert not is_telemetry(
        [Passage(3 * index, 3 * index + 3, text) for index, text in enumerate(said)]
    )
