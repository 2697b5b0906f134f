"""A scanned video's time bins, at any rate that is asked for."""

import hashlib
import math
from dataclasses import replace
from typing import NamedTuple, Self

import numpy as np

from stepline._support.arrays import Floats, Mask
from stepline._support.cache import Cache
from stepline._support.quality import Effort
from stepline.media import held_pictures
from stepline.media.close_reading import CloseReading
from stepline.media.sampling import HARD_CUT_STRENGTH, Bins, divide_into_bins, even_times
from stepline.media.scan import ScannedVideo, warn_of_damage
from stepline.media.skimming import Packets, cheap_samples, frames_to_decode

# Part of the cache key: raise it when cuts are measured differently.
_VERSION = 2
_MAX_DISTANCE_GAPS = 0.7


class Rate(NamedTuple):
    """How far apart samples may lie. Outside the stretch `between`, no new frame is wanted."""

    gap_seconds: float
    between: tuple[float, float] = (0, math.inf)

    def covers(self, times: Floats) -> Mask:
        """[N] whether each of the `times` [N] is in that stretch."""
        return (self.between[0] <= times) & (times < self.between[1])


class _Plan(NamedTuple):
    """Of N frames, the `samples` [N], and those that are `wanted` [N] from the decoder."""

    samples: Mask
    wanted: Mask


class Sampler:
    """A skimmed video is decoded here: up to its samples, and up to its likely cuts.

    Each rate builds on those that were asked for before, whose samples and cuts it keeps.
    """

    def __init__(
        self, video: ScannedVideo, cache: Cache, effort: Effort, device_name: str = "cpu"
    ) -> None:
        self.video, self._cache, self._effort, self._device = video, cache, effort, device_name
        self._ahead: dict[Rate, CloseReading] = {}
        self._bins: dict[Rate, Bins] = {}
        self._times: Floats = np.empty(0)
        count = len(video.changes.times) * video.is_skimmed
        self._past, self._cuts = _Plan(*np.zeros((2, count), bool)), np.zeros(count)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        while self._ahead:
            self._ahead.popitem()[1].cancel()

    def read_ahead(self, rate: Rate) -> None:
        """Begin to decode for the first call of `bins`, which must be at this rate."""
        if packets := self.video.packets:
            plan = self._plan(packets, rate)
            if self._cache.load(*self._key(plan)) is None:
                self._ahead[rate] = self._reading(packets, plan)

    def first_bins(self, gap_seconds: float) -> Bins | None:
        """At about half this rate, from key frames, and with cuts that are only estimated.

        None unless the video is skimmed.
        """
        if (packets := self.video.packets) is None:
            return None
        keys = packets.keys[cheap_samples(packets, 2 * gap_seconds)[packets.keys]]
        return divide_into_bins(self.video.changes, packets.times[keys], np.empty(0))

    def bins(self, rate: Rate) -> Bins:
        """One for each sample, and one more for each shot that those would miss."""
        changes, packets = self.video.changes, self.video.packets
        if packets is None:
            grid = even_times(changes.duration_seconds, rate.gap_seconds)
            return divide_into_bins(changes, grid)
        if rate not in self._bins:
            plan = self._plan(packets, rate)
            self._cuts = np.maximum(self._cuts, self._measured_cuts(packets, plan, rate))
            self._past = _Plan(*np.logical_or(self._past, plan))
            times = np.union1d(self._times, packets.times[plan.samples])
            self._times = np.union1d(times, _in_pauses(times, changes.duration_seconds, rate))
            hard_cuts = np.flatnonzero(self._cuts > HARD_CUT_STRENGTH).tolist()
            spare_times = packets.times[list(map(packets.soon_after, hard_cuts))]
            changes = replace(changes, known_cuts=self._cuts)
            self._bins[rate] = divide_into_bins(changes, self._times, spare_times)
        return self._bins[rate]

    def _plan(self, packets: Packets, rate: Rate) -> _Plan:
        samples, is_inside = cheap_samples(packets, rate.gap_seconds), rate.covers(packets.times)
        # Key frames need no other, and are left to whoever wants their pictures.
        inner = samples & is_inside & ~self._past.samples
        inner[packets.keys] = False
        if (samples & is_inside).sum() > held_pictures.MAX_COUNT:
            inner[:] = False
        scores, is_open = self.video.changes.cut_strengths(), is_inside & ~self._past.wanted
        wanted = frames_to_decode(packets, inner, scores, is_open, self._effort.decoded_share)
        # The first bins divide the whole video, though only some of them may be looked at.
        return _Plan(samples & is_inside if self._bins else samples, wanted)

    def _measured_cuts(self, packets: Packets, plan: _Plan, rate: Rate) -> Floats:
        reading = self._ahead.pop(rate, None)
        if reading or (stored := self._cache.load(*self._key(plan))) is None:
            cuts, damaged = (reading or self._reading(packets, plan)).cut_strengths()
            self._cache.store(stored := {"cuts": cuts, "damaged": damaged}, *self._key(plan))
        warn_of_damage(self.video.path, stored["damaged"])
        return stored["cuts"]

    def _reading(self, packets: Packets, plan: _Plan) -> CloseReading:
        return CloseReading(self.video, packets, plan.wanted, plan.samples, self._device)

    def _key(self, plan: _Plan) -> tuple[str, int, str, str]:
        masks = hashlib.sha256(plan.wanted.tobytes() + plan.samples.tobytes())
        return "cuts", _VERSION, self.video.digest, masks.hexdigest()


def _in_pauses(sample_times: Floats, duration_seconds: float, rate: Rate) -> Floats:
    """More times where a screen recorder wrote no frames. The last one stays on screen there."""
    grid = even_times(duration_seconds, rate.gap_seconds)
    known = np.concatenate([[-np.inf], sample_times, [duration_seconds]])
    after = known.searchsorted(grid)
    distances = np.minimum(grid - known[after - 1], known[after] - grid)
    return grid[rate.covers(grid) & (distances > _MAX_DISTANCE_GAPS * rate.gap_seconds)]
