"""Whether a timeline's times belong to a video file. That goes by content, not name or length."""

from pathlib import Path

from stepline._support.cache import Cache
from stepline.errors import InputError
from stepline.timeline import Video

_LENGTH_TOLERANCE_SECONDS, _LENGTH_TOLERANCE_SHARE = 1.0, 0.02


def is_same_video(named: Video, path: Path, cache: Cache) -> bool:
    """Compare by hash. Without one, compare with the named file, or by name if that is gone."""
    if named.sha256 is not None:
        return named.sha256 == cache.digest(path)
    if named.path is None:
        return True
    if named.path.is_file():
        return named.path.samefile(path) or cache.digest(named.path) == cache.digest(path)
    return named.path.name == path.name


def require_same_video(named: Video, path: Path, cache: Cache) -> None:
    """Raise `InputError` unless `is_same_video`."""
    if not is_same_video(named, path, cache):
        is_replaced = named.path is None or named.path.resolve() == path.resolve()
        other = "an earlier file of this name" if is_replaced else named.path
        raise InputError(
            path,
            f"the timeline was made for another video ({other}). If this is the same footage, "
            'put its path into the timeline and delete the "sha256" there',
        )


def is_same_length(seconds: float, claimed_seconds: float) -> bool:
    """Whether a video's length is close enough to the one that a timeline gives."""
    tolerance_seconds = _LENGTH_TOLERANCE_SECONDS + _LENGTH_TOLERANCE_SHARE * seconds
    return abs(seconds - claimed_seconds) <= tolerance_seconds


def require_same_length(video: Path, seconds: float, claimed_seconds: float) -> None:
    """Raise `InputError` if a timeline was made for another cut of the video."""
    if not is_same_length(seconds, claimed_seconds):
        raise InputError(
            video, f"this lasts {seconds:.1f} s, but the timeline's video {claimed_seconds:.1f} s"
        )
