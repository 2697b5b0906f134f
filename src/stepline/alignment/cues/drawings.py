"""Laying a manual's line maps over a video's."""

import math

import numpy as np
from scipy import ndimage

from stepline._support.arrays import Floats

_SIDE = 24
# The window reaches this many standard deviations from the middle of the activity.
_REACH = 2.2
_NOISE_SHARE = 0.2


def around_the_action(rows: Floats) -> Floats:
    """Square maps [N, S * S], cropped to where they differ from one another and blurred.

    Done to both sides, this removes their differences in margins and scale, if they share a view.
    """
    side = math.isqrt(rows.shape[1])
    maps = rows.reshape(-1, side, side)
    activity = np.ptp(maps, axis=0)
    activity = np.maximum(activity - _NOISE_SHARE * activity.max(), 0) + 1e-9
    places, axes = np.arange(side), []
    for weights in (activity.sum(axis=1), activity.sum(axis=0)):
        middle = np.average(places, weights=weights)
        spread = np.sqrt(np.average((places - middle) ** 2, weights=weights))
        axes.append(middle + spread * np.linspace(-_REACH, _REACH, _SIDE))
    grid = np.meshgrid(*axes, indexing="ij")
    cropped = np.stack([ndimage.map_coordinates(own, grid, order=1) for own in maps])
    return ndimage.gaussian_filter(cropped, (0, 1, 1)).reshape(len(rows), -1)
