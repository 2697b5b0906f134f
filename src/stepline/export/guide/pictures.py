"""A guide's pictures: the manual's, and frames of the video."""

from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Literal, NamedTuple, Self

from PIL import Image

from stepline._support.cache import Cache
from stepline._support.progress import progress_bar
from stepline.errors import InputError
from stepline.manual import Step
from stepline.manual.core import picture_stem
from stepline.media.pictures import jpeg_bytes, load_picture
from stepline.media.scan import scan_video

_MAX_SIDE_PX = 1100
# On paper, a small picture is enlarged to no fewer than 72 pixels an inch.
_MAX_CM_PER_PX = 2.54 / 72

Origin = Literal["manual", "video"]


class Picture(NamedTuple):
    """Its `place` among a step's pictures of the same origin counts from 1."""

    origin: Origin
    place: int
    jpeg: bytes
    width_px: int
    height_px: int

    @classmethod
    def of(cls, picture: Image.Image, origin: Origin, place: int = 1) -> Self:
        return cls(origin, place, jpeg_bytes(picture), *picture.size)

    def file_name(self, step_number: int) -> str:
        """Such as `03-2-manual.jpg`."""
        return f"{picture_stem(step_number, self.place)}-{self.origin}.jpg"

    def printed_width_cm(self, room_width_cm: float, room_height_cm: float) -> float:
        scales = room_width_cm / self.width_px, room_height_cm / self.height_px, _MAX_CM_PER_PX
        return self.width_px * min(scales)


def manual_pictures(step: Step, notes: list[str]) -> Iterator[Picture]:
    """One that cannot be read is left out, with a note."""
    for place, image in enumerate(step.images, 1):
        try:
            yield Picture.of(load_picture(image, _MAX_SIDE_PX), "manual", place)
        except InputError as error:
            which = f"Picture {place}" if step.more_images else "The picture"
            notes.append(f"{which} of step {step.number} is left out: {error}.")


def video_pictures(video: Path, times: Iterable[float]) -> dict[float, Picture]:
    """By their time in seconds."""
    frames = frames_at(video, times, _MAX_SIDE_PX)
    return {seconds: Picture.of(frame, "video") for seconds, frame in frames}


def frames_at(
    video: Path, times: Iterable[float], max_side_px: int
) -> Iterator[tuple[float, Image.Image]]:
    """Each different time with its frame, in the video's order."""
    if not (ordered := sorted(set(times))):
        return
    frames = scan_video(video, Cache.open()).pictures_at(ordered, max_side_px)
    with progress_bar("Taking stills", len(ordered)) as report:
        for done, pair in enumerate(zip(ordered, frames, strict=False), 1):
            yield pair
            report(done)
