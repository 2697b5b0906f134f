"""An exported video tells neither where nor by whom it was filmed."""

import io

import av
import pytest
from av.stream import Disposition
from PIL import Image

from tests.export.videos import BOTH, assert_plays, codecs, export, with_subtitles
from tests.support.recordings import record


@BOTH
@pytest.mark.parametrize(
    "reading",
    ["F/2.8, SS 120.5, ISO 100, EV 0, GPS (8.5417, 47.376{}, 12), H 3.0m", "N47.376{}1 E8.54170"],
)
@pytest.mark.parametrize("count", [2, 5])
def test_a_drones_subtitles_are_left_out(tmp_path, to, reading, count):
    video = with_subtitles(tmp_path, "a.mkv", [reading.format(at) for at in range(count)])
    path, notes = export(video, to, count)
    assert codecs(path) == ["h264", "flac"]
    assert b"47.376" not in path.read_bytes()
    assert "subtitle track 1 holds a camera's readings or position, and is left out" in notes


def photo():
    picture, file = Image.new("RGB", (32, 32), "red"), io.BytesIO()
    exif = picture.getexif()
    exif[315] = "Ada Secret"
    picture.save(file, "JPEG", exif=exif, comment="Secret place")
    return file.getvalue()


@pytest.mark.parametrize("to", ["mp4", "mkv", "clips", "stills"])
@pytest.mark.parametrize("name", ["a.mov", "a.mp4", "a.mkv"])
def test_the_place_and_the_owner_are_left_out(tmp_path, name, to):
    def prepare(file, stream):
        file.metadata.update(title="Shelf", artist="Ada Secret", location="+47.3769+008.5417/")
        file.metadata["com.apple.quicktime.location.ISO6709"] = "+47.3769+008.5417/"
        file.metadata.update(comment="Secret", creation_time="2021-03-04T05:06:07Z")
        stream.metadata.update(handler_name="Secret's camera", owner="Secret", language="jpn")
        if name == "a.mkv":
            file.add_attachment("route.gpx", "application/gpx+xml", b"Secret route")
            file.add_attachment("cover.jpg", "image/jpeg", photo())
            file.add_attachment("a.ttf", "font/ttf", b"the glyphs")
        elif name == "a.mp4":
            cover = file.add_stream("mjpeg", pix_fmt="yuvj420p", width=32, height=32)
            cover.disposition = Disposition.attached_pic
            packet = av.Packet(photo())
            packet.stream, packet.pts, packet.dts = cover, 0, 0
            file.mux(packet)

    options = {"movflags": "use_metadata_tags"} if name == "a.mov" else {}
    video = record(tmp_path / name, range(20), prepare=prepare, container_options=options)
    assert b"Secret" in video.read_bytes()
    path, notes = export(video, to, 2)
    assert not [word for word in (b"Secret", b"47.3769", b"Exif") if word in path.read_bytes()]
    if to == "stills":
        return
    with av.open(path) as file:
        tags = {key.lower(): text for key, text in file.metadata.items()}
        assert not {"location", "creation_time"} & set(tags)
        if to != "clips":
            assert (tags["title"], file.streams[0].language) == ("Shelf", "jpn")
            assert "a place, a time or a person are left out: artist, " in notes
            assert "location" in notes
        if to == "mp4" and name != "a.mov":
            cover = next(file.decode(video=1)).to_image()
            assert cover.getpixel((9, 9)) == pytest.approx((255, 0, 0), abs=4)
    assert (b"the glyphs" in path.read_bytes()) == (name == "a.mkv" and to == "mkv")


@pytest.mark.parametrize("to", ["mp4", "mkv", "clips"])
@pytest.mark.parametrize("name", ["a.mts", "a.mp4"])
def test_a_camcorders_position_inside_its_frames_is_left_out(tmp_path, name, to):
    message = bytes.fromhex("17ee8c60f84d11d98cd60800200c9a66") + b"MDPM Secret place"
    unit = b"\0\0\1\6\5" + bytes([len(message)]) + message + b"\x80"
    plain = record(tmp_path / "plain.ts", range(20), sound=None)
    with av.open(plain) as source, av.open(tmp_path / name, "w") as file:
        stream = file.add_stream_from_template(source.streams[0])
        for old in (packet for packet in source.demux() if packet.size):
            # After the six bytes that delimit the frame.
            packet = av.Packet(bytes(old)[:6] + unit + bytes(old)[6:])
            packet.pts, packet.dts, packet.time_base = old.pts, old.dts, old.time_base
            packet.stream, packet.is_keyframe = stream, old.is_keyframe
            file.mux(packet)
    assert b"Secret" in (tmp_path / name).read_bytes()
    path, notes = export(tmp_path / name, to, 2)
    assert b"Secret" not in path.read_bytes()
    if to != "clips":
        assert notes == "The camcorder's record of the date and the place is left out."
        assert_plays(path, range(20))


@BOTH
def test_a_data_track_is_left_out(tmp_path, to):
    def prepare(file, _):
        packet = av.Packet(b"Secret place")
        packet.stream, packet.pts, packet.dts = file.add_data_stream("klv"), 0, 0
        file.mux(packet)

    path, notes = export(record(tmp_path / "a.ts", range(20), sound=None, prepare=prepare), to, 2)
    assert b"Secret" not in path.read_bytes()
    assert notes == "The data track 1 is left out; it may hold a position."
