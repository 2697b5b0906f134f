from fractions import Fraction

import av
import numpy as np
import pytest

from stepline._support.cache import Cache
from stepline.errors import InputError
from stepline.media.scan import scan_video
from stepline.media.video import VideoReader, check_video
from tests.support.making import flat, write_video

# Frame n is a flat grey that gives n away.
COUNTING = [flat((4 * index,) * 3) for index in range(60)]


def frame_numbers(path, times):
    pictures = scan_video(path, Cache(None)).pictures_at(times, 64)
    return [round(np.asarray(picture).mean() / 4) for picture in pictures]


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("b-frames.mp4", {"g": "10", "bf": "3", "qp": "4"}),
        ("open-groups.mp4", {"g": "10", "qp": "4", "x264-params": "open-gop=1"}),
        ("one key frame.MKV", {"g": "999", "qp": "0"}),
        ("no index.ts", {"g": "10", "qp": "0"}),
        ("no timestamps.h264", {"g": "10", "qp": "0"}),
        ("vp9 é.webm", {"codec": "libvpx-vp9", "g": "10", "lossless": "1"}),
    ],
)
def test_the_frame_on_screen_is_returned_with_or_without_seeking(tmp_path, name, options):
    path = write_video(tmp_path / name, COUNTING, **options)
    assert frame_numbers(path, [0, 0.19, 0.2, 0.2, 3.0, 3.45, 5.5, 99]) == [
        0,
        1,
        2,
        2,
        30,
        34,
        55,
        59,
    ]
    assert scan_video(path, Cache(None)).changes.duration_seconds == pytest.approx(6)


@pytest.mark.parametrize("suffix", ["mp4", "mkv", "ts"])
def test_the_clock_starts_at_zero_and_follows_timestamps(tmp_path, suffix):
    times = 100 + np.array([0, 0.1, 0.2, 2.0, 2.1, 5.0])
    path = write_video(tmp_path / f"uneven.{suffix}", COUNTING[:6], times, qp="0")
    assert frame_numbers(path, [0, 1.9, 2.0, 4.9, 5.0]) == [0, 2, 3, 4, 5]


@pytest.mark.parametrize("degrees", [90, 180, -90])
def test_rotation_is_applied(tmp_path, degrees):
    upright = np.zeros((64, 32, 3), np.uint8)
    upright[:16, :16] = 255
    # The display matrix turns the stored picture anticlockwise.
    stored = np.ascontiguousarray(np.rot90(upright, -degrees // 90))
    path = write_video(tmp_path / "phone.mp4", [stored] * 3, rotation=degrees, qp="0")
    [picture] = scan_video(path, Cache(None)).pictures_at([0], 64)
    assert np.array_equal(np.asarray(picture) > 128, upright > 128)


def test_wide_pixels_are_made_square(tmp_path):
    path = write_video(tmp_path / "wide.mp4", COUNTING[:3], aspect=Fraction(2))
    [picture] = scan_video(path, Cache(None)).pictures_at([0], 999)
    assert picture.size == (128, 48)


def test_a_video_that_was_cut_off_is_read_as_far_as_it_goes(tmp_path, caplog):
    noise = np.random.default_rng(0).integers(0, 255, (60, 48, 64, 3), dtype=np.uint8)
    path = write_video(tmp_path / "cut.mkv", list(noise), qp="0")
    path.write_bytes(path.read_bytes()[: path.stat().st_size // 2])
    assert scan_video(path, Cache(None)).changes.duration_seconds == pytest.approx(3, abs=0.3)
    assert "cut.mkv: the pictures end at" in caplog.text


def test_the_last_picture_is_held_while_the_sound_goes_on(tmp_path):
    with av.open(tmp_path / "screen.mkv", "w") as file:
        video = file.add_stream("libx264", 10, width=64, height=48)
        sound = file.add_stream("aac", 8000, layout="mono")
        for picture in [*map(av.VideoFrame.from_ndarray, COUNTING[:10]), None]:
            file.mux(video.encode(picture))
        silence = av.AudioFrame.from_ndarray(np.zeros((1, 40000), np.int16), "s16", "mono")
        silence.sample_rate, silence.pts = 8000, 0
        file.mux(sound.encode(silence) + sound.encode())
    changes = scan_video(tmp_path / "screen.mkv", Cache(None)).changes
    assert changes.duration_seconds == pytest.approx(5, abs=0.2)
    assert frame_numbers(tmp_path / "screen.mkv", [4.0]) == [9]


def test_a_playlist_does_not_lead_to_another_file(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_video(tmp_path / "private.mp4", COUNTING[:3])
    (tmp_path / "list.mp4").write_text("ffconcat version 1.0\nfile private.mp4\n")
    with pytest.raises(InputError, match=r"list\.mp4: this is not a video"):
        check_video(tmp_path / "list.mp4")


def test_an_avi_with_b_frames_keeps_its_frames_in_order(tmp_path):
    video = write_video(tmp_path / "a.avi", [flat((8 * index,) * 3) for index in range(30)], bf="3")
    with VideoReader(video) as reader:
        assert [frame.start for frame in reader.frames()] == pytest.approx(np.arange(30) / 10)
