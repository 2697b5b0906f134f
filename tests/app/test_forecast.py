import pytest

from stepline.app.forecast import Forecast, Workload

WORK = Workload(video_seconds=600, pixels=4e9, step_count=20, may_need_transcribing=False)
BARS = {
    "Decoding the video": 13,
    "Encoding step texts (siglip2)": 3,
    "Encoding 180 frames (dinov2-small)": 7,
    "Encoding 80 frames (siglip2)": 10,
    "Reading text in 6 frames": 2,
    "Encoding step texts (MiniLM)": 3,
}


def watch(bars, slowness=1):
    """At each tenth of each bar: the true time left, the estimate, and the share done."""
    forecast, now, total = Forecast(), 0, slowness * sum(bars.values())
    forecast.expect(WORK, now)
    for description, seconds in bars.items():
        for tenth in range(10):
            forecast.note(description, tenth / 10, now)
            yield total - now, forecast.left_seconds(now), forecast.done_share(now)
            now += slowness * seconds / 10


@pytest.mark.parametrize("slowness", [1, 5])
def test_the_estimate_follows_the_computers_pace(slowness):
    true, estimated, shares = zip(*watch(BARS, slowness), strict=True)
    assert estimated[20:50] == pytest.approx(true[20:50], rel=0.3)
    assert list(shares) == sorted(shares)
    assert shares[0] == 0 < 0.9 < shares[-1] < 1


def test_a_skimmed_videos_first_look_is_not_taken_for_its_last():
    forecast, activities, left = Forecast(), [], []
    forecast.expect(WORK._replace(pixels=4e10), 0)
    frames = "Encoding 60 frames (siglip2)"
    for description in ("Skimming the video", frames, "Decoding between key frames", frames):
        forecast.note(description, 0, 0)
        activities.append(forecast.activity.split()[0])
        left.append(forecast.left_seconds(0))
    assert activities == ["Reading", "Taking", "Reading", "Looking"]
    assert left == sorted(left, reverse=True)


def test_a_download_has_no_estimate_and_spoils_none():
    waited = [left for _, left, _ in watch({"Downloading google/siglip2": 500, **BARS})]
    assert waited[:10] == [None] * 10
    assert waited[10:] == pytest.approx([left for _, left, _ in watch(BARS)], abs=0.01)


def test_what_the_cache_holds_is_not_waited_for():
    _, left, _ = next(watch({"Reading text in 6 frames": 2}))
    assert left == 5


def test_there_is_no_estimate_until_the_manual_has_been_read():
    (forecast := Forecast()).note("Reading the pages", 0.5, 10)
    assert (forecast.activity, forecast.left_seconds(10)) == ("Reading the manual", None)
