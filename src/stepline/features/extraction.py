"""The one way from a video to features, for aligning, libraries and training alike."""

import threading
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from stepline._support.arrays import Floats
from stepline._support.cache import Cache
from stepline._support.quality import EFFORTS
from stepline.features.cached import Frames, encode_clips
from stepline.features.encoders.pretrained import PretrainedEncoder
from stepline.features.extractor import Extractor
from stepline.features.frame_selection import WHOLE_VIDEO, Focus, encode_selectively
from stepline.features.spec import Sampling
from stepline.media.sampling import Bins, sampling_period_seconds
from stepline.media.scan import ScannedVideo, scan_video

# A scan that is in the cache is quicker, and then the features probably are too.
_SLOW_SCAN_SECONDS = 0.5


class VideoFeatures(NamedTuple):
    """A video's T time bins, and for each extractor its `rows` [T, D]."""

    bins: Bins
    rows: list[Floats]

    def at_stride(self, seconds_per_row: float) -> Floats:
        """[N, D] the first extractor's rows, as trained models take a video."""
        duration = float(self.bins.edges[-1])
        return rows_at_stride(self.rows[0], self.bins.sample_times, duration, seconds_per_row)


def scan(path: Path, extractors: Sequence[Extractor]) -> ScannedVideo:
    """Measure a video for `extract`. If that takes a while, the models load meanwhile."""
    sampling, cache = _shared_settings(extractors)

    def warm_up() -> None:
        for encoder in (extractor.encoder for extractor in extractors):
            if isinstance(encoder, PretrainedEncoder) and not encoder.reads_clips:
                encoder.warm_up()

    loader = threading.Timer(_SLOW_SCAN_SECONDS, warm_up)
    loader.start()
    try:
        return scan_video(path, cache, EFFORTS[sampling.quality])
    finally:
        loader.cancel()
        loader.join()


def extract(
    video: ScannedVideo,
    extractors: Sequence[Extractor],
    step_count: int,
    focus: Focus = WHOLE_VIDEO,
) -> VideoFeatures:
    """The features of a video whose manual has `step_count` steps, or 0 if it has none.

    Only a selective sampling follows the `focus`.

    The extractors share one sampling, so that a frame is decoded once for all of them. A frame that
    an encoder has seen before, for whatever purpose, comes from the cache.
    """
    sampling, cache = _shared_settings(extractors)
    encoders = [extractor.encoder for extractor in extractors]
    step_count, effort = max(step_count, sampling.min_step_count), EFFORTS[sampling.quality]
    duration, stride = video.changes.duration_seconds, sampling.stride_seconds
    if sampling.is_selective:
        bins, rows = encode_selectively(Frames(video, cache), step_count, encoders, effort, focus)
    else:
        period = sampling_period_seconds(duration, step_count, effort.frames_per_step)
        bins = even_bins(duration, stride) if stride else video.bins(period)
        if stride and isinstance(encoders[0], PretrainedEncoder) and encoders[0].reads_clips:
            rows = [encode_clips(video, bins.edges[:-1], stride, encoders[0], cache)]
        else:
            rows = Frames(video, cache, held_count=0).encode(bins.sample_times, encoders)
    pairs = zip(extractors, rows, strict=True)
    return VideoFeatures(bins, [extractor.normalised(raw) for extractor, raw in pairs])


def even_bins(duration_seconds: float, stride_seconds: float) -> Bins:
    """Bins of one stride each, sampled in the middle. The last one ends with the video."""
    starts = np.arange(max(round(duration_seconds / stride_seconds), 1)) * float(stride_seconds)
    no_cuts = np.zeros(len(starts) + 1)
    return Bins(starts + stride_seconds / 2, np.append(starts, duration_seconds), no_cuts, no_cuts)


def rows_at_stride(
    rows: Floats, times: Floats, duration_seconds: float, seconds_per_row: float
) -> Floats:
    """[N, D] of the `rows` [T, D] at `times` [T], the one nearest to the middle of each stride."""
    middles = even_bins(duration_seconds, seconds_per_row).sample_times
    return rows[np.searchsorted((times[:-1] + times[1:]) / 2, middles)]


def _shared_settings(extractors: Sequence[Extractor]) -> tuple[Sampling, Cache]:
    [sampling] = {extractor.spec.sampling for extractor in extractors}
    assert sampling is not None
    return sampling, extractors[0].cache
