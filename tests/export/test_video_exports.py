"""`mp4`, `mkv`, `clips` and `stills` of videos as cameras and editors leave them."""

import struct
from fractions import Fraction

import av
import numpy as np
import pytest
from PIL import Image

import stepline
from stepline._support.cache import Cache
from stepline.media.scan import scan_video
from tests.export.videos import BOTH, assert_plays, codecs, export, with_subtitles
from tests.support.planted import true_timeline
from tests.support.recordings import beep_times, joined, number_of, played_frames, record, trimmed

CODECS = {
    "H.264": {},
    "no B-frames": {"options": {"bf": "0"}},
    "open groups": {"options": {"x264-params": "open-gop=1:b-adapt=0"}},
    # As many B-frames in a row as x264 has, since their number limits FFmpeg's error at an edit.
    "HEVC": {"codec": "libx265", "options": {"bf": "3"}},
    "MPEG-4": {"codec": "mpeg4", "options": {"qmax": "3", "sc_threshold": "1000000000"}},
}
CUTS = {
    "start": [(1.3, 8)],
    "end": [(0, 5.2)],
    "both": [(3.8, 6.6)],
    "middle": [(0.5, 2.7), (5.1, 8)],
}


@BOTH
def test_chapters_begin_on_their_frames_despite_the_sounds_priming(tmp_path, to):
    path, notes = export(record(tmp_path / "a.mp4", range(30), beep_seconds=2), to, 3)
    assert_plays(path, range(30))
    assert beep_times(path) == pytest.approx([2], abs=0.005)
    assert list(map(number_of, scan_video(path, Cache(None)).pictures_at([0.99, 1], 128))) == [
        9,
        10,
    ]
    assert not notes


@BOTH
@pytest.mark.parametrize("cut", CUTS)
@pytest.mark.parametrize("codec", CODECS)
def test_what_was_trimmed_off_does_not_come_back(tmp_path, codec, cut, to):
    beep_seconds = CUTS[cut][-1][0] + 1
    video = trimmed(
        tmp_path / "a.mp4", range(80), CUTS[cut], beep_seconds=beep_seconds, **CODECS[codec]
    )
    numbers = [at for start, end in CUTS[cut] for at in range(round(10 * start), round(10 * end))]
    path, _ = export(video, to, len(numbers) / 10)
    # Among B-frames, FFmpeg begins a second edit up to two frames late. The steps are on its clock.
    changes = scan_video(video, Cache(None)).changes
    assert changes.duration_seconds == pytest.approx(len(numbers) / 10, abs=0.21)
    assert_plays(path, numbers, expected_times=changes.times if cut == "middle" else None)
    expected = numbers.index(round(10 * beep_seconds)) / 10
    assert beep_times(path) == pytest.approx([expected], abs=0.025)
    with av.open(path) as file:
        assert file.duration / 1e6 == pytest.approx(changes.duration_seconds, abs=0.06)


@pytest.mark.parametrize("codec", ["H.264", "HEVC"])
def test_only_the_frames_next_to_a_cut_are_encoded_again(tmp_path, codec):
    video = trimmed(tmp_path / "a.mp4", range(80), [(1.3, 8)], **CODECS[codec])
    path, notes = export(video, "mkv", 6.7)
    assert notes == "The video was trimmed, so the frames next to a cut are encoded again."
    with av.open(video) as old, av.open(path) as new:
        before = [frame.to_ndarray() for frame in old.decode(video=0)]
        assert np.array_equal([frame.to_ndarray() for frame in new.decode(video=0)][7:], before[7:])
        # A player that has seen the new frames can seek to the copied ones, and back.
        for seconds, first in ((0, 0), (5, 47), (0, 0), (3, 27)):
            new.seek(seconds * av.time_base)
            frame = next(new.decode(video=0))
            assert number_of(frame.to_image()) == 13 + first
    assert "stay hidden in the file" in export(video, "mp4", 6.7)[1]


@pytest.mark.parametrize(
    ("name", "codec", "tag", "expected"),
    [
        ("a.mov", "libx265", "hvc1", "hvc1"),
        ("a.mp4", "libx265", "hev1", "hev1"),
        ("a.mp4", "libx264", "avc3", "avc3"),
        ("a.mkv", "libx265", None, "hvc1"),
        ("a.mov", "mpeg4", "XVID", "mp4v"),
    ],
)
def test_the_codecs_tag_is_kept_where_mp4_has_it(tmp_path, name, codec, tag, expected):
    def prepare(_, stream):
        if tag:
            stream.codec_context.codec_tag = tag

    video = record(tmp_path / name, range(20), codec=codec, sound=None, prepare=prepare)
    path, notes = export(video, "mp4", 2)
    with av.open(path) as file:
        assert (file.streams.video[0].codec_context.codec_tag, notes) == (expected, "")
    assert_plays(path, range(20))


def with_boxes(path, boxes):
    """Adds boxes to the description of the picture, in an MP4 whose header is at its end."""
    data = bytearray(path.read_bytes())
    added = b"".join(
        struct.pack(">I4s", 8 + len(body), name) + body for name, body in boxes.items()
    )
    position = data.rindex(b"moov")
    for name in (b"moov", b"trak", b"mdia", b"minf", b"stbl", b"stsd", b"hvc1"):
        position = data.index(name, position)
        [size] = struct.unpack_from(">I", data, position - 4)
        struct.pack_into(">I", data, position - 4, size + len(added))
    data[position - 4 + size : position - 4 + size] = added
    path.write_bytes(data)
    return path


@BOTH
@pytest.mark.parametrize("first_seconds", [0, -0.5], ids=["whole", "trimmed"])
def test_colours_hdr_data_and_the_pixels_shape_are_kept(tmp_path, to, first_seconds):
    def prepare(_, stream):
        context = stream.codec_context
        context.codec_tag, context.pix_fmt = "hvc1", "yuv420p10le"
        context.color_trc, context.color_primaries, context.colorspace = 18, 9, 9
        stream.set_display_rotation(90)

    def described(path):
        with av.open(path) as file:
            frames = list(file.decode(video=0))
            return file.streams.video[0].sample_aspect_ratio, {
                (
                    *(frame.format.name, frame.color_trc, frame.color_primaries, frame.colorspace),
                    frame.rotation,
                    bytes(frame.side_data["CONTENT_LIGHT_LEVEL"]),
                    "MASTERING_DISPLAY_METADATA" in frame.side_data,
                )
                for frame in frames
            }

    video = record(tmp_path / "a.mp4", range(30), first_seconds, "libx265", prepare=prepare)
    dolby_vision = bytes([1, 0, 8 << 1, 3 << 3 | 5, 4 << 4]) + bytes(19)
    primaries = (13250, 34500, 7500, 3000, 34000, 16000, 15635, 16450)
    boxes = {
        b"clli": struct.pack(">HH", 1000, 400),
        b"mdcv": struct.pack(">8H2I", *primaries, 10**7, 50),
        b"dvvC": dolby_vision,
        b"pasp": struct.pack(">II", 4, 3),
    }
    path, _ = export(with_boxes(video, boxes), to, 2.5)
    expected = ("yuv420p10le", 18, 9, 9, 90, struct.pack("II", 1000, 400), True)
    assert described(path) == described(video) == (Fraction(4, 3), {expected})
    assert dolby_vision in path.read_bytes()


@BOTH
def test_a_sound_that_cannot_be_decoded_is_dropped(tmp_path, to):
    def prepare(file, _):
        spatial = file.add_stream("pcm_s16le", 48_000, layout="mono")
        silence = av.AudioFrame.from_ndarray(np.zeros((1, 4800), np.int16), "s16", "mono")
        silence.sample_rate, silence.pts = 48_000, 0
        file.mux(spatial.encode(silence))

    video = record(tmp_path / "a.mov", range(20), beep_seconds=1, prepare=prepare)
    video.write_bytes(video.read_bytes().replace(b"sowt", b"zzzz"))
    path, notes = export(video, to, 2)
    assert codecs(path) == ["h264", "aac"]
    assert notes == "The unknown sound track 2 cannot go into this file, and is left out."
    assert beep_times(path) == pytest.approx([1], abs=0.01)


@BOTH
@pytest.mark.parametrize(
    ("name", "sound"), [("a.avi", "pcm_alaw"), ("a.mov", "pcm_mulaw"), ("a.mov", "adpcm_ima_qt")]
)
def test_a_sound_that_does_not_fit_is_converted(tmp_path, to, name, sound):
    video = record(tmp_path / name, range(30), **CODECS["MPEG-4"], sound=sound, beep_seconds=2)
    path, notes = export(video, to, 3)
    assert codecs(path) == ["mpeg4", "aac"]
    assert notes.endswith(
        f"{sound} sound track 1 cannot be copied into this file, and is converted to AAC."
    )
    assert_plays(path, range(30))
    assert beep_times(path) == pytest.approx([2], abs=0.01)


@BOTH
@pytest.mark.parametrize(
    ("name", "settings", "is_copied"),
    [
        ("b-frames.avi", {"sound": "mp3"}, (False, False)),
        ("plain.avi", {"sound": "pcm_s16le", **CODECS["MPEG-4"]}, (True, True)),
        ("raw.h264", {"sound": None}, (False, False)),
        ("a.webm", {"codec": "libvpx", "sound": "libopus"}, (False, True)),
        ("a.wmv", {"codec": "wmv2", "sound": None}, (False, False)),
        ("a.mpg", {"codec": "mpeg2video", "sound": None, "options": {"bf": "2"}}, (True, True)),
    ],
)
def test_a_picture_is_encoded_again_only_if_it_must_be(tmp_path, to, name, settings, is_copied):
    video = record(tmp_path / name, range(30), **settings)
    path, notes = export(video, to, 3)
    assert ("converted to H.264" not in notes) == is_copied[to == "mkv"]
    assert_plays(path, range(30), 0.03)


@BOTH
def test_a_converted_sound_is_trimmed_with_its_picture(tmp_path, to):
    video = record(tmp_path / "a.mov", range(50), -1.3, sound="pcm_mulaw", beep_seconds=3)
    path, _ = export(video, to, 3.7)
    assert_plays(path, range(13, 50))
    assert beep_times(path) == pytest.approx([1.7], abs=0.01)


@BOTH
def test_a_copy_that_fails_midway_is_made_again_by_encoding(tmp_path, to):
    # Most of these frames share a pack with others, and have no timestamp.
    video = record(tmp_path / "a.mpg", range(30), sound="mp2", beep_seconds=2, format="vob")
    path, notes = export(video, to, 3)
    assert "converted to H.264" in notes
    # The first frame is on screen from zero, while the sound is primed.
    times = [0, *scan_video(video, Cache(None)).changes.times[1:]]
    assert_plays(path, range(30), expected_times=times)


def test_a_recording_that_begins_between_key_frames(tmp_path):
    data = record(tmp_path / "a.ts", range(60), sound=None).read_bytes()
    (tmp_path / "a.ts").write_bytes(data[: 188 * 3] + data[188 * 12 :])
    video = scan_video(tmp_path / "a.ts", Cache(None))
    for to in ("mp4", "mkv"):
        times, numbers = zip(*played_frames(export(video.path, to, 5)[0]), strict=True)
        assert numbers == tuple(range(20, 60))
        assert times == pytest.approx(video.changes.times, abs=0.002)


@BOTH
@pytest.mark.parametrize(
    ("name", "first_seconds", "settings"),
    [
        ("a.ts", [1, 1], {}),
        ("a.ts", [900, 1], {}),
        ("a.ts", [1, 1], {"sound": "pcm_bluray", "container_options": {"mpegts_m2ts_mode": "1"}}),
        ("a.mkv", [0, 0], {"container": "matroska", "sound": "flac"}),
    ],
)
def test_joined_recordings_become_one_video(tmp_path, to, name, first_seconds, settings):
    video = joined(tmp_path / name, [range(40), range(40, 70)], first_seconds, **settings)
    path, notes = export(video, to, 7)
    assert "H.264" not in notes
    assert_plays(path, range(70), 0.03)
    assert beep_times(path) == pytest.approx([1, 5], abs=0.04)


def test_stills_and_clips_of_joined_recordings(tmp_path):
    video = joined(tmp_path / "a.ts", [range(40), range(40, 90)], [1, 1])
    timeline = true_timeline([[(3.53, 5.53)], [(7.03, 9)]], 9, video)
    timeline.steps[1] = timeline.steps[1].model_copy(update={"still": 7.55})
    stills = stepline.export_timeline(timeline, "stills", tmp_path / "stills").paths
    assert number_of(Image.open(stills[1])) == 75
    clips = stepline.export_timeline(timeline, "clips", tmp_path / "clips").paths
    numbers = [[number for _, number in played_frames(clip)] for clip in clips]
    assert numbers == [list(range(35, 56)), list(range(70, 90))]
    # The second recording's beep is 5 s into the video.
    assert beep_times(clips[0]) == pytest.approx([5 - 3.53], abs=0.05)


def cues(path):
    with av.open(path) as file:
        return [
            (
                packet.pts * packet.time_base,
                packet.duration * packet.time_base,
                part.dialogue.decode(),
            )
            for packet in file.demux(subtitles=0)
            if packet.size
            for part in packet.decode()
        ]


def test_subtitles_are_copied_or_converted(tmp_path):
    texts = ["Fit the dowels", "Schraube\nlösen", "橋"]
    expected = [(at, 0.5, text) for at, text in enumerate(texts)]
    video = with_subtitles(tmp_path, "a.mkv", texts)
    copied, notes = export(video, "mkv", 3)
    assert (cues(copied), notes) == (expected, "")
    converted, notes = export(video, "mp4", 3)
    assert (cues(converted), codecs(converted)) == (expected, ["h264", "mov_text", "flac"])
    assert "subtitle track 1 cannot be copied into this file, and is converted" in notes
    (tmp_path / "again").mkdir()
    assert cues(export(converted.rename(tmp_path / "again/b.mp4"), "mkv", 3)[0]) == expected
