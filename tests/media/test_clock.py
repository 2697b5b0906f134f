"""Joined recordings are one video on one clock."""

from fractions import Fraction

import av
import numpy as np
import pytest

from stepline._support.cache import Cache
from stepline._support.quality import EFFORTS
from stepline.media.clock import track_packets
from stepline.media.containers import open_media, origin_seconds
from stepline.media.scan import scan_video
from stepline.media.transcoding import PREVIEWS, transcode
from stepline.media.video import VideoReader, check_video
from tests.support.making import SKIMMING
from tests.support.recordings import beep_times, joined, number_of, played_frames, record

PARTS = [range(50), range(50, 90), range(90, 150)]
# Real frames fill a pack of a program stream. Smaller ones would share a timestamp.
PADDED = dict.fromkeys(["b", "minrate", "maxrate", "bufsize"], "400k")
FORMS = {
    "restarts.ts": {"first_seconds": [1, 1, 1]},
    "leaps on.ts": {"first_seconds": [1, 500, 4000]},
    # FFmpeg takes this for a counter that wrapped, and adds 26 hours.
    "leaps back.ts": {"first_seconds": [900, 1, 300]},
    "hevc.ts": {"first_seconds": [1, 1, 1], "codec": "libx265"},
    "disc.mpg": {
        "first_seconds": [1, 1, 1],
        "container": "vob",
        "sound": "mp2",
        "codec": "mpeg2video",
        "options": {"bf": "2", "sc_threshold": "1000000000", **PADDED},
    },
    "restarts.mkv": {
        "first_seconds": [0, 0, 0],
        "container": "matroska",
        "sound": "flac",
        "container_options": {"live": "1"},
    },
}


@pytest.mark.parametrize("effort", [EFFORTS["best"], SKIMMING], ids=["decoded", "skimmed"])
@pytest.mark.parametrize("name", FORMS)
def test_the_scan_and_the_pictures_follow_on_across_joins(tmp_path, caplog, name, effort):
    check_video(path := joined(tmp_path / name, PARTS, **FORMS[name]))
    video = scan_video(path, Cache(None), effort)
    assert video.changes.duration_seconds == pytest.approx(15, abs=0.05)
    assert video.changes.times == pytest.approx(np.arange(150) / 10, abs=0.03)
    assert video.is_skimmed == (effort is SKIMMING)
    for numbers in ([0, 49, 50, 75, 89, 90, 149], [135], [31, 72, 112], range(0, 150, 7)):
        pictures = video.pictures_at([number / 10 + 0.05 for number in numbers], 128)
        assert list(map(number_of, pictures)) == list(numbers)
    assert not caplog.text


def test_the_length_is_that_of_all_recordings(tmp_path):
    with VideoReader(joined(tmp_path / "a.ts", PARTS, [1, 1, 1])) as reader:
        assert reader.duration_seconds == pytest.approx(15, abs=0.05)


@pytest.mark.parametrize("first_seconds", [[1, 1, 1], [900, 1, 300]])
@pytest.mark.parametrize(("start", "beeps"), [(0, [1, 6, 10]), (5.5, [6, 10]), (9.5, [10])])
def test_the_sound_moves_with_its_picture(tmp_path, first_seconds, start, beeps):
    path = joined(tmp_path / "a.ts", PARTS, first_seconds)
    with open_media(path) as media:
        packets = track_packets(path, media, media.streams.audio[0], start)
        frames = [frame for packet in packets for frame in packet.decode()]
        loud = [frame.time for frame in frames if abs(frame.to_ndarray()).max() > 0.2]
        loud = np.array(loud) - origin_seconds(media)
    assert loud[np.diff(loud, prepend=-9) > 0.1] == pytest.approx(beeps, abs=0.04)


def test_a_still_screen_with_sound_is_no_join(tmp_path):
    whole = record(tmp_path / "a.mp4", range(200), options={"bf": "0"})
    with av.open(whole) as source, av.open(tmp_path / "b.ts", "w") as file:
        streams = [file.add_stream_from_template(stream) for stream in source.streams]
        for packet in source.demux():
            is_still = packet.size and 2 <= packet.pts * packet.time_base < Fraction(18)
            if packet.size and not (is_still and packet.stream.type == "video"):
                packet.stream = streams[packet.stream.index]
                file.mux(packet)
    video = scan_video(tmp_path / "b.ts", Cache(None))
    assert list(map(number_of, video.pictures_at([10, 18.55], 128))) == [19, 185]


def test_the_viewers_copy_is_on_that_clock(tmp_path):
    video = scan_video(joined(tmp_path / "a.ts", PARTS, [1, 1, 1]), Cache(None))
    transcode(video, tmp_path / "b.mp4", (0, video.changes.duration_seconds), PREVIEWS["mp4"])
    times, numbers = zip(*played_frames(tmp_path / "b.mp4"), strict=True)
    assert numbers == tuple(range(150))
    assert times == pytest.approx(np.arange(150) / 10, abs=0.03)
    assert beep_times(tmp_path / "b.mp4") == pytest.approx([1, 6, 10], abs=0.05)
