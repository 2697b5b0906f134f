"""The one way from a video to features, for aligning, libraries and training alike."""

import sys
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import NamedTuple, Self

import numpy as np

from stepline._support.arrays import Floats, nearest_indices
from stepline._support.cache import Cache
from stepline._support.quality import EFFORTS
from stepline.features.cached import Frames, encode_clips
from stepline.features.encoders.pretrained import PretrainedEncoder
from stepline.features.extractor import Extractor
from stepline.features.frame_selection import WHOLE_VIDEO, Doubts, Focus, FrameSelection
from stepline.features.spec import Sampling
from stepline.media.sampler import Rate, Sampler
from stepline.media.sampling import Bins
from stepline.media.scan import ScannedVideo, scan_video

# A decoder needs the interpreter briefly for every frame. Python's usual 5 ms would stall it for as
# long as the models' code is being imported.
_SWITCH_INTERVAL_SECONDS = 5e-5
# With fewer key frames for each step, a first look would tell nothing.
_MIN_FIRST_FRAMES_PER_STEP = 1


class VideoFeatures(NamedTuple):
    """A video's T time bins, and for each extractor its `rows` [T, D]."""

    bins: Bins
    rows: list[Floats]

    def at_stride(self, seconds_per_row: float) -> Floats:
        """[N, D] the first extractor's rows, as trained models take a video."""
        duration = float(self.bins.edges[-1])
        return rows_at_stride(self.rows[0], self.bins.sample_times, duration, seconds_per_row)


class Watch:
    """The features of one video whose manual has `step_count` steps, or 0 if it has none.

    The extractors share one sampling, so that a frame is decoded once for all of them. A frame that
    an encoder has seen before, for whatever purpose, comes from the cache.
    """

    def __init__(
        self, video: ScannedVideo, extractors: Sequence[Extractor], step_count: int
    ) -> None:
        self.video, self._extractors = video, extractors
        self._sampling, self._cache = _shared_settings(extractors)
        self._effort = EFFORTS[self._sampling.quality]
        self._step_count = max(step_count, self._sampling.min_step_count)
        self._encoders = encoders = [extractor.encoder for extractor in extractors]
        devices = (one.device for one in encoders if isinstance(one, PretrainedEncoder))
        self._sampler = Sampler(video, self._cache, self._effort, next(devices, "cpu"))
        self._frames = Frames(video, self._cache, holds=self._sampling.is_selective)
        self._selection = FrameSelection(self._frames, self._step_count, encoders, self._effort)

    @classmethod
    @contextmanager
    def of(
        cls,
        path: Path,
        extractors: Sequence[Extractor],
        step_count: int,
        focus_of: Callable[[float], Focus] = lambda seconds: WHOLE_VIDEO,
    ) -> Iterator[Self]:
        """Scan a video, and go on to decode it for its first `features` while the models load.

        `focus_of` gives their focus for the video's length.
        """
        sampling, cache = _shared_settings(extractors)
        effort, count = EFFORTS[sampling.quality], max(step_count, sampling.min_step_count)

        def gap_of(seconds: float) -> float:
            return focus_of(seconds).gap_seconds(seconds, count)

        with ExitStack() as stack:
            with _loading_models(extractors) as load:
                watch = cls(scan_video(path, cache, effort, gap_of, load), extractors, step_count)
                sampler = stack.enter_context(watch._sampler)
                sampler.read_ahead(watch._rate(focus_of(watch.video.changes.duration_seconds)))
            yield watch

    def first_features(self, focus: Focus) -> VideoFeatures | None:
        """From key frames alone, so they need no decoding. None unless the video is skimmed."""
        bins = self._sampler.first_bins(self._rate(focus).gap_seconds)
        if bins is None or len(bins.sample_times) < _MIN_FIRST_FRAMES_PER_STEP * self._step_count:
            return None
        return self._normalised(bins, self._selection.first_rows(bins.sample_times))

    def features(self, focus: Focus = WHOLE_VIDEO, doubts: Doubts | None = None) -> VideoFeatures:
        """Only a selective sampling follows the `focus` and the `doubts`."""
        seconds, encoders = self.video.changes.duration_seconds, self._encoders
        if self._sampling.is_selective:
            bins = self._sampler.bins(self._rate(focus))
            bins = bins.between(*bins.indices(focus.between[0], min(focus.between[1], seconds)))
            cycle_count = float(np.ptp(bins.edges[[0, -1]].clip(*focus.task))) / focus.cycle_seconds
            rows = self._selection.rows(bins.sample_times, cycle_count, doubts)
            return self._normalised(bins, rows)
        stride = self._sampling.stride_seconds
        bins = even_bins(seconds, stride) if stride else self._sampler.bins(self._rate(WHOLE_VIDEO))
        if stride and isinstance(encoders[0], PretrainedEncoder) and encoders[0].reads_clips:
            rows = [encode_clips(self.video, bins.edges[:-1], stride, encoders[0], self._cache)]
        else:
            rows = self._frames.encode(bins.sample_times, encoders)
        return self._normalised(bins, rows)

    def _rate(self, focus: Focus) -> Rate:
        gap = focus.gap_seconds(self.video.changes.duration_seconds, self._step_count)
        starts, ends = zip(focus.between, focus.task, strict=True)
        return Rate(gap, (max(starts), min(ends)))

    def _normalised(self, bins: Bins, rows: list[Floats]) -> VideoFeatures:
        pairs = zip(self._extractors, rows, strict=True)
        return VideoFeatures(bins, [extractor.normalised(raw) for extractor, raw in pairs])


def scan(path: Path, extractors: Sequence[Extractor]) -> ScannedVideo:
    """Measure a video for `extract`. Unless the cache has that, the models load meanwhile."""
    sampling, cache = _shared_settings(extractors)
    with _loading_models(extractors) as load:
        return scan_video(path, cache, EFFORTS[sampling.quality], before_decoding=load)


def extract(
    video: ScannedVideo,
    extractors: Sequence[Extractor],
    step_count: int,
    focus: Focus = WHOLE_VIDEO,
) -> VideoFeatures:
    """The features of a single look, as `Watch` gives them."""
    return Watch(video, extractors, step_count).features(focus)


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
    return rows[nearest_indices(times, middles)]


@contextmanager
def _loading_models(extractors: Sequence[Extractor]) -> Iterator[Callable[[], None]]:
    """Yields a function that has them loaded beside the block, whose end waits for them.

    If a video's scan is in the cache, its features probably are too, and no model is needed.
    """

    def warm_up() -> None:
        for encoder in (extractor.encoder for extractor in extractors):
            if isinstance(encoder, PretrainedEncoder) and not encoder.reads_clips:
                encoder.warm_up()

    usual_interval, loader = sys.getswitchinterval(), threading.Thread(target=warm_up)
    sys.setswitchinterval(_SWITCH_INTERVAL_SECONDS)
    try:
        yield loader.start
    finally:
        if loader.is_alive():
            loader.join()
        sys.setswitchinterval(usual_interval)


def _shared_settings(extractors: Sequence[Extractor]) -> tuple[Sampling, Cache]:
    [sampling] = {extractor.spec.sampling for extractor in extractors}
    assert sampling is not None
    return sampling, extractors[0].cache
