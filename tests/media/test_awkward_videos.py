import os
from fractions import Fraction

import av
import numpy as np
import pytest
from PIL import Image, ImageDraw

import stepline
from benchmarks.awkward_videos import RATE, WRITERS, write
from stepline._support.cache import Cache
from stepline.media.scan import scan_video
from tests.support.making import SHOT_TIMES, SKIMMING, ColourEncoder, colour_video, intervals
from tests.support.recordings import joined, record, trimmed

COLOURS = [(200, 40, 40), (40, 200, 40), (40, 40, 200), (200, 200, 40)]
MANUAL = stepline.Manual(
    steps=[
        stepline.Step(number=number, text=name)
        for number, name in enumerate(["red", "lime", "blue", "yellow"], 1)
    ]
)


def shot(colour):
    """A grey corner tells which way is up."""
    picture = Image.new("RGB", (128, 96), colour)
    ImageDraw.Draw(picture).rectangle((0, 0, 31, 23), fill=(128, 128, 128))
    return picture


@pytest.mark.parametrize("name", WRITERS)
def test_an_awkward_file_gives_the_pictures_and_spans_of_a_clean_one(tmp_path, name, caplog):
    shots = list(map(shot, COLOURS))
    counts = [round(RATE * (end - start)) for start, end in SHOT_TIMES]
    pictures = [picture for picture, count in zip(shots, counts, strict=True) for _ in range(count)]
    WRITERS[name](path := tmp_path / f"é {name}", pictures)

    timeline = stepline.align(path, MANUAL, encoders=[ColourEncoder()])
    np.testing.assert_allclose(np.squeeze(intervals(timeline)), SHOT_TIMES, atol=0.25)
    seen = scan_video(path, Cache.open()).contents_at([1, 5, 7, 9], 128)
    for found, shown in zip(seen, shots, strict=True):
        assert found.width / found.height == pytest.approx(4 / 3, abs=0.08)
        assert np.abs(np.asarray(found.resize(shown.size), int) - shown).mean() < 6
    warning = {"corrupt packets.mp4": "damaged data between 3.", "cut off.mkv": "of 22.0 s"}
    assert warning[name] in caplog.text if name in warning else not caplog.text


@pytest.mark.skipif(not hasattr(os, "sched_getscheduler"), reason="needs Linux's scheduler")
def test_writing_av1_does_not_give_the_tests_real_time_priority(tmp_path):
    WRITERS["AV1.mkv"](tmp_path / "a.mkv", [shot(COLOURS[0])])
    assert os.sched_getscheduler(0) != os.SCHED_FIFO


def _mirrored(path, pictures):
    stored = [np.ascontiguousarray(picture.swapaxes(0, 1)) for picture in pictures]
    record(path, stored, prepare=lambda _, stream: stream.set_display_rotation(90, vflip=True))


def _interlaced(path, pictures):
    """Each frame's second field is already the next picture, so a cut falls inside a frame."""
    frames = [picture.copy() for picture in pictures]
    for frame, following in zip(frames, pictures[1:], strict=False):
        frame[1::2] = following[1::2]
    record(path, frames, field_order="tff")


RECORDERS = {
    "mirrored.mp4": _mirrored,
    "interlaced.mts": _interlaced,
    "trimmed.mp4": lambda path, pictures: trimmed(
        path, [*pictures[-33:], *pictures, *pictures[:20]], [(3.3, 14.3)]
    ),
    "clock restarts.ts": lambda path, pictures: joined(
        path, [pictures[:50], pictures[50:]], [1, 1]
    ),
}


@pytest.mark.parametrize("name", RECORDERS)
def test_align_gives_a_recordings_steps_times_and_stills(tmp_path, name):
    shots = [np.asarray(shot(colour)) for colour in COLOURS]
    counts = [round(RATE * (end - start)) for start, end in SHOT_TIMES]
    RECORDERS[name](tmp_path / name, list(np.repeat(shots, counts, axis=0)))
    timeline = stepline.align(tmp_path / name, MANUAL, encoders=[ColourEncoder()])
    np.testing.assert_allclose(np.squeeze(intervals(timeline)), SHOT_TIMES, atol=0.13)
    stills = stepline.export_timeline(timeline, "stills", tmp_path / "stills").paths
    for still, shown in zip(stills, shots, strict=True):
        assert np.abs(np.asarray(Image.open(still), int) - shown).mean() < 6


def test_film_rate_does_not_drift_over_ninety_minutes(tmp_path):
    rate, path = Fraction(24000, 1001), tmp_path / "long.mp4"
    write(
        tmp_path / "two.mp4", [shot(colour) for colour in COLOURS[:2] for _ in range(20)], rate=rate
    )
    count, cut = 129_480, 129_000
    with av.open(tmp_path / "two.mp4") as source, av.open(path, "w") as file:
        stream = file.add_stream_from_template(source.streams.video[0])
        packets = [packet for packet in source.demux() if packet.size]
        for index in range(count):
            old = packets[index % 20 + 20 * (index >= cut)]
            shift = (index // 20 - (index >= cut)) * 20 * old.duration
            packet = av.Packet(bytes(old))
            packet.pts, packet.dts, packet.duration = old.pts + shift, old.dts + shift, old.duration
            packet.time_base = old.time_base
            packet.is_keyframe = old.is_keyframe
            packet.stream = stream
            file.mux(packet)
    video = scan_video(path, Cache(None), SKIMMING)
    assert video.changes.duration_seconds == pytest.approx(float(count / rate), abs=0.01)
    before, after = video.pictures_at([float(cut / rate) - 0.02, float(cut / rate)], 8)
    np.testing.assert_allclose(
        [picture.getpixel((7, 5)) for picture in (before, after)], COLOURS[:2], atol=6
    )


def test_a_video_may_have_fewer_frames_than_steps(tmp_path):
    path = colour_video(tmp_path / "blink.mp4", [("lime", 0.1), ("yellow", 0.1)])
    timeline = stepline.align(path, MANUAL, encoders=[ColourEncoder()])
    assert len(timeline.steps) == 4
    assert all(0 <= start < end <= 0.2 for spans in intervals(timeline) for start, end in spans)
    assert timeline.steps[1].spans[0].start == 0
