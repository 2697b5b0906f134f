"""Grey videos with tracks of sound and of subtitles, and sounds to put on them."""

import io
from contextlib import ExitStack

import av
import numpy as np

from tests.support.making import flat

RATE = 16_000
LAYOUTS = {1: "mono", 2: "stereo", 4: "4 channels", 6: "5.1"}


def subrip(cues, late_seconds=0):
    def clock(seconds):
        minutes, seconds = divmod(seconds + late_seconds, 60)
        return f"{minutes // 60:02.0f}:{minutes % 60:02.0f}:{seconds:06.3f}".replace(".", ",")

    return "".join(
        f"{number}\n{clock(start)} --> {clock(end)}\n{text}\n\n"
        for number, (start, end, text) in enumerate(cues, 1)
    )


def film(path, seconds, sounds=(), subtitles=(), codec="pcm_s16le", **metadata):
    """Each of `sounds` is a track's list of channels, and each of `subtitles` a file's text."""
    with av.open(path, "w") as file, ExitStack() as inputs:
        file.metadata.update(metadata)
        pictures = file.add_stream("libx264", 1)
        pictures.width, pictures.height = 64, 48
        sound_tracks = [
            file.add_stream(codec, RATE, layout=LAYOUTS[len(channels)]) for channels in sounds
        ]
        sources = [inputs.enter_context(av.open(io.BytesIO(text.encode()))) for text in subtitles]
        text_tracks = [file.add_stream_from_template(source.streams[0]) for source in sources]
        for _ in range(seconds):
            file.mux(pictures.encode(av.VideoFrame.from_ndarray(flat("grey"), "rgb24")))
        file.mux(pictures.encode())
        for channels, track in zip(sounds, sound_tracks, strict=True):
            samples = np.stack(channels, axis=1).astype(np.float32).reshape(1, -1)
            frame = av.AudioFrame.from_ndarray(samples, "flt", LAYOUTS[len(channels)])
            frame.sample_rate, frame.pts = RATE, 0
            file.mux([*track.encode(frame), *track.encode()])
        for source, track in zip(sources, text_tracks, strict=True):
            for packet in (packet for packet in source.demux() if packet.size):
                packet.stream = track
                file.mux(packet)
    return path


def syllables(seconds, spans, pitch_hz):
    """A buzz that comes and goes four times a second during `spans`, as a voice does."""
    clock = np.arange(seconds * RATE) / RATE
    buzz = sum(
        np.sin(2 * np.pi * pitch_hz * harmonic * clock) / harmonic for harmonic in range(1, 14)
    )
    is_on = sum((start <= clock) & (clock < end) for start, end in spans)
    return 0.1 * buzz * np.sin(4 * np.pi * clock) ** 2 * is_on


def hiss(seconds):
    return 0.2 * np.random.default_rng(0).normal(size=seconds * RATE)
