"""Registering the line maps of a manual's drawings with those of a video's frames."""

import math

import numpy as np
from scipy import ndimage

from stepline._support.arrays import Floats

_SIDE = 24
# The crop extends this many standard deviations from the centre of the changing pixels.
_REACH = 2.2
_NOISE_SHARE = 0.2


def around_the_action(rows: Floats) -> Floats:
    """Crop square line maps [N, S * S] to the region in which they differ, and blur them.

    Applied to both the drawings and the frames, this removes their differences in margin and scale,
    provided that they have the same viewpoint.
    """
    side = math.isqrt(rows.shape[1])
    maps = rows.reshape(-1, side, side)
    activity = np.ptp(maps, axis=0)
    activity = np.maximum(activity - _NOISE_SHARE * activity.max(), 0) + 1e-9
    positions, axes = np.arange(side), []
    for weights in (activity.sum(axis=1), activity.sum(axis=0)):
        middle = np.average(positions, weights=weights)
        spread = np.sqrt(np.average((positions - middle) ** 2, weights=weights))
        axes.append(middle + spread * np.linspace(-_REACH, _REACH, _SIDE))
    grid = np.meshgrid(*axes, indexing="ij")
    cropped = np.stack([ndimage.map_coordinates(line_map, grid, order=1) for line_map in maps])
    return ndimage.gaussian_filter(cropped, (0, 1, 1)).reshape(len(rows), -1)
