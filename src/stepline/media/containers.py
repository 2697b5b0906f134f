"""Opening a media file so that it can lead nowhere else."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import av
from av.container import InputContainer


@contextmanager
def open_media(path: Path) -> Iterator[InputContainer]:
    """With no protocol allowed, a playlist cannot lead to other files or to the network."""
    with (
        path.open("rb") as file,
        av.open(
            file, "r", options={"protocol_whitelist": "none"}, metadata_errors="replace"
        ) as media,
    ):
        yield media


def origin_seconds(media: InputContainer) -> float:
    """The timestamp at which a player's clock shows zero."""
    return (media.start_time or 0) / av.time_base
