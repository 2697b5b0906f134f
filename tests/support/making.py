"""Videos, pictures and an encoder for the tests."""

from contextlib import ExitStack
from fractions import Fraction
from functools import partial

import av
import numpy as np
from PIL import Image, ImageColor

from stepline._support.quality import EFFORTS
from stepline.media.transcoding import REPEATABLE_X264

HOSTILE = '</script><img src=x onerror="window.attacked=1"> {{ 7 * 7 }} &amp; 橋'
SHOTS = [("red", 2.3), ("lime", 4.1), ("blue", 1.2), ("yellow", 3.4)]
SHOT_TIMES = [(0.0, 2.3), (2.3, 6.4), (6.4, 7.6), (7.6, 11.0)]
SKIMMING = EFFORTS["balanced"]._replace(decoded_pixels=0, decoded_share=0.6)


def write_video(path, pictures, times=None, codec="libx264", rotation=0, aspect=None, **options):
    """Encode RGB arrays, at ten a second unless `times` says otherwise."""
    times = np.arange(len(pictures)) / 10 if times is None else times
    options |= REPEATABLE_X264 if codec == "libx264" else {}
    with av.open(path, "w") as file:
        stream = file.add_stream(codec, rate=10, options=options)
        stream.height, stream.width = pictures[0].shape[:2]
        stream.codec_context.time_base = Fraction(1, 10)
        if rotation:
            stream.set_display_rotation(rotation)
        if aspect:
            stream.codec_context.sample_aspect_ratio = aspect
        for picture, time in zip(pictures, times, strict=True):
            frame = av.VideoFrame.from_ndarray(picture, "rgb24")
            frame.pts, frame.time_base = round(time * 10), Fraction(1, 10)
            file.mux(stream.encode(frame))
        file.mux(stream.encode())
    return path


def flat(colour):
    return np.asarray(Image.new("RGB", (64, 48), colour))


def colour_video(path, shots, **options):
    pictures = [flat(colour) for colour, seconds in shots for _ in range(round(seconds * 10))]
    return write_video(path, pictures, **options)


def colour_pictures(folder, colours):
    folder.mkdir()
    for number, colour in enumerate(colours, 1):
        Image.fromarray(flat(colour)).save(folder / f"{number}.png")
    return folder


def intervals(timeline):
    return [sorted((span.start, span.end) for span in step.spans) for step in timeline.steps]


class ColourEncoder:
    """Puts a picture's mean colour and a colour's name in one space, and counts its work."""

    name = "colours"
    reads_text = True

    def __init__(self, identity="colours/1"):
        self.identity = identity
        self.encoded = 0

    def encode_pictures(self, pictures):
        return self._rows([np.asarray(picture).mean(axis=(0, 1)) for picture in pictures])

    def encode_texts(self, texts):
        return self._rows([ImageColor.getrgb(text) for text in texts])

    def _rows(self, colours):
        self.encoded += len(colours)
        corners = np.array(list(np.ndindex(2, 2, 2)))
        return np.exp(-4 * np.square(np.array(colours)[:, None] / 255 - corners).sum(axis=2))


class SharpColours(ColourEncoder):
    """With SigLIP's low cosines between a picture and its name."""

    def encode_pictures(self, pictures):
        rows = super().encode_pictures(pictures)
        return np.column_stack([0.2 * rows, np.zeros((len(rows), 1))])

    def encode_texts(self, texts):
        rows = super().encode_texts(
            [text.split()[-1] if text.strip() else "black" for text in texts]
        )
        return np.column_stack([0.2 * rows, np.ones((len(rows), 1))])


class ColourWords(ColourEncoder):
    def encode_texts(self, texts):
        return super().encode_texts(
            [text.split()[-1] if text.strip() else "black" for text in texts]
        )


def with_tracks(path, video, sound_codec="aac", subtitles=None, is_sound_first=False):
    """A copy of `video` with a tone in its third second, and a subtitle file's track."""
    with av.open(path, "w") as file, ExitStack() as inputs:
        sources = [inputs.enter_context(av.open(name)) for name in filter(None, [video, subtitles])]
        add_sound = partial(file.add_stream, sound_codec, 48_000, layout="mono")
        sound = add_sound() if is_sound_first else None
        streams = [file.add_stream_from_template(source.streams[0]) for source in sources]
        sound = sound or add_sound()
        sound.metadata["language"] = "deu"
        clock = np.arange(round(sources[0].duration * 0.048)) / 48_000
        tone = 0.5 * np.sin(2000 * clock) * (clock // 1 == 2)
        frame = av.AudioFrame.from_ndarray(tone.astype(np.float32)[None], "flt", "mono")
        frame.sample_rate, frame.pts = 48_000, 0
        for source, stream in zip(sources, streams, strict=True):
            for packet in source.demux():
                if packet.size:
                    packet.stream = stream
                    file.mux(packet)
        file.mux([*sound.encode(frame), *sound.encode()])
    return path
