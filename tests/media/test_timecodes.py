import pytest

from stepline.media.captions import Passage
from stepline.media.timecodes import subtitle_origin_seconds
from tests.media.films import film

HOUR = 3600


@pytest.mark.parametrize(
    ("starts", "duration_seconds", "timecode", "origin"),
    [
        ([3, 20, 50], 60, None, 0),
        ([HOUR + 3, HOUR + 50], 60, None, HOUR),
        ([10 * HOUR + 3, 10 * HOUR + 50], 60, None, 10 * HOUR),
        pytest.param([0, HOUR + 3, HOUR + 50], 60, None, HOUR, id="a title at zero"),
        pytest.param([HOUR - 1, HOUR + 50], 60, None, HOUR, id="a cue across the hour"),
        pytest.param(range(HOUR, 2 * HOUR + 900, 60), HOUR + 900, None, HOUR, id="a long film"),
        pytest.param([HOUR + 3, HOUR + 50], 2 * HOUR, None, 0, id="late words in a long film"),
        pytest.param([3, 70, 900, *range(HOUR, HOUR + 60, 5)], 60, None, 0, id="a trimmed film"),
        pytest.param([HOUR + 900, HOUR + 950], 60, None, 0, id="of another film"),
        ([HOUR + 3, HOUR + 20], 60, "00:59:50:00", HOUR - 10),
        ([14 * HOUR + 1205, 14 * HOUR + 1230], 60, "14:20:00;00", 14 * HOUR + 1200),
        pytest.param([3, 20, 50], 60, "01:00:00:00", 0, id="from zero despite a time code"),
        pytest.param([13, 20, 65], 60, "00:00:10:00", 0, id="a camera's counter"),
    ],
)
def test_the_origin(tmp_path, starts, duration_seconds, timecode, origin):
    video = film(tmp_path / "a.mkv", 1, **({"timecode": timecode} if timecode else {}))
    passages = [Passage(start, start + 2, "Stir") for start in starts]
    assert subtitle_origin_seconds(passages, video, duration_seconds) == origin
