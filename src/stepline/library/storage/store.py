"""Reading and changing a library so that a kill, a full disk or a second writer loses nothing."""

import os
import uuid
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, Self

import numpy as np
from filelock import FileLock
from pydantic import TypeAdapter

from stepline._support.arrays import Floats
from stepline._support.files import write_text
from stepline.errors import SteplineError
from stepline.library.storage.entry import Entry, Listing, Pictures, Vectors
from stepline.library.storage.header import Header, find_header, other_encoder, read_header
from stepline.library.storage.tables import INDEXES, Index, Tables, among, require_hard_links
from stepline.timeline import AlignedStep

_STEPS = TypeAdapter(list[AlignedStep])
_LISTING_COLUMNS = [*Listing._fields, "near_path", "token"]
_LOCK_FILE_NAME = ".lock"
# The tokens of a change that is under way. The next writer clears up after one that was stopped.
_UNSETTLED_FILE_NAME = ".unsettled"
_MAX_INDEXED_FRAMES = 32


class Store:
    """An open library. Readers take no lock, and see each video whole or not at all."""

    def __init__(self, folder: Path) -> None:
        self.folder, self.header = folder, read_header(folder)
        self._tables = Tables(folder, self.header)

    @classmethod
    def open_or_create(cls, folder: Path, header: Header) -> Self:
        """Raises `InputError` if the library exists with other encoders than `header`'s."""
        folder.mkdir(parents=True, exist_ok=True)
        with FileLock(folder / _LOCK_FILE_NAME), _plain_errors(folder):
            if (stored := find_header(folder)) is None:
                Tables(folder, header).create()
                header.save(folder)
            elif [own.identity for own in stored.origins] != [
                own.identity for own in header.origins
            ]:
                names = (" and ".join(map(str, own.origins)) for own in (stored, header))
                raise other_encoder(folder, *names)
        return cls(folder)

    def __len__(self) -> int:
        with _plain_errors(self.folder):
            return self._tables["videos"].count_rows()

    def listings(self, ids: Sequence[str] | None = None) -> list[Listing]:
        """Of all videos, or of those among `ids`, by path."""
        return sorted(self._listed("id", ids).values(), key=lambda own: (own.path, own.id))

    def entries(self, ids: Sequence[str]) -> list[Entry]:
        """In the order of `ids`, without any that has been removed meanwhile."""
        listed = self._listed("id", ids)
        entries = {
            listed[row["token"]].id: Entry(
                listed[row["token"]],
                _STEPS.validate_json(row["steps"]),
                Vectors.from_bytes(row["vectors"]),
            )
            for row in self._contents(list(listed), ["token", "steps", "vectors"])
        }
        return [entries[own] for own in ids if own in entries]

    def pictures(self, video_id: str) -> Pictures:
        """Empty lists if the video has been removed meanwhile."""
        columns = ["take_pictures", "manual_pictures"]
        rows = self._contents(list(self._listed("id", [video_id])), columns)
        return Pictures(*(rows[0][name] if rows else [] for name in columns))

    def nearest(self, index: Index, vector: Floats, count: int, exact: bool = False) -> list[str]:
        """The videos of the `count` nearest vectors, the nearest first."""
        with _plain_errors(self.folder):
            tokens = list(dict.fromkeys(self._tables.nearest(index, vector, count, exact)))
        listed = self._listed("token", tokens)
        return [listed[token].id for token in tokens if token in listed]

    def put(self, videos: Sequence[tuple[Entry, Pictures]]) -> None:
        """Add distinct videos, each in the place of an earlier one with its id."""
        new = {uuid.uuid4().hex: video for video in videos}
        with self._changing([entry.listing.id for entry, _ in videos], list(new)):
            contents = [
                {"token": token, "steps": _STEPS.dump_json(entry.steps).decode()}
                | {"vectors": entry.vectors.to_bytes()}
                | {"take_pictures": pictures.takes, "manual_pictures": pictures.manual}
                for token, (entry, pictures) in new.items()
            ]
            self._tables["contents"].add(self._tables.arrow("contents", contents))
            for index in INDEXES:
                rows = {token: _indexed(entry.vectors, index) for token, (entry, _) in new.items()}
                self._tables.add_vectors(index, rows)
            self._list({token: entry.listing for token, (entry, _) in new.items()})

    def move(self, video_id: str, path: Path) -> None:
        """Record where a video's file is now."""
        with self._changing([], []):
            listed = self._listed("id", [video_id])
            self._list({token: own._replace(path=path) for token, own in listed.items()})

    def remove(self, ids: Sequence[str]) -> None:
        """Their texts, pictures and vectors are taken off the disk."""
        with self._changing(ids, [], erases=True):
            self._tables["videos"].delete(among("id", ids))

    @contextmanager
    def _changing(
        self, ids: Sequence[str], new_tokens: list[str], erases: bool = False
    ) -> Iterator[None]:
        unsettled = self.folder / _UNSETTLED_FILE_NAME
        with FileLock(self.folder / _LOCK_FILE_NAME), _plain_errors(self.folder):
            require_hard_links(self.folder)
            earlier = unsettled.read_text().split() if unsettled.exists() else []
            tokens = [*earlier, *self._listed("id", ids), *new_tokens]
            write_text(unsettled, "\n".join(tokens))
            yield
            if dead := sorted(set(tokens) - self._listed("token", tokens).keys()):
                self._tables.delete(dead)
            # The change that was stopped may have been a removal.
            if erases or earlier:
                self._tables.erase_deleted()
            unsettled.unlink()
            self._tables.keep_up()

    def _list(self, listings: dict[str, Listing]) -> None:
        """The one commit that makes a change count."""
        rows = [
            own._asdict()
            | {"token": token, "path": os.fsencode(own.path)}
            | {"near_path": os.fsencode(_relative(own.path, self.folder))}
            for token, own in listings.items()
        ]
        merge = self._tables["videos"].merge_insert("id")
        merge.when_matched_update_all().when_not_matched_insert_all().execute(
            self._tables.arrow("videos", rows)
        )

    def _listed(self, column: str, values: Sequence[str] | None) -> dict[str, Listing]:
        """By token. A video that was moved along with the library is found beside it."""
        if values is not None and not values:
            return {}
        with _plain_errors(self.folder):
            where = None if values is None else among(column, values)
            rows = self._tables.select("videos", _LISTING_COLUMNS, where)
        listed = {}
        for row in rows:
            token, near = row.pop("token"), self.folder / os.fsdecode(row.pop("near_path"))
            stored = Listing(path=Path(os.fsdecode(row.pop("path"))), **row)
            beside = stored._replace(path=near.resolve()) if stored.is_missing else stored
            listed[token] = stored if beside.is_missing else beside
        return listed

    def _contents(self, tokens: list[str], columns: list[str]) -> list[dict[str, Any]]:
        with _plain_errors(self.folder):
            return (
                self._tables.select("contents", columns, among("token", tokens)) if tokens else []
            )


def _relative(path: Path, folder: Path) -> str:
    folder = folder.resolve()
    # On Windows no relative path leads to another drive.
    return os.path.relpath(path, folder) if path.anchor == folder.anchor else str(path)


def _indexed(vectors: Vectors, index: Index) -> Floats:
    """[N, D] what finds the video: its texts, or its manual's pictures and its distinct frames."""
    if index == "sentences":
        return vectors.sentences[vectors.sentences.any(axis=1)]
    frames, pictures = vectors.frames[0].astype(np.float32), vectors.pictures[0]
    # Each next frame is the one least like those chosen, so a brief sight is not left out.
    chosen, likeness = [0], frames @ frames[0]
    while len(chosen) < _MAX_INDEXED_FRAMES and likeness.min() < 0.99:
        chosen.append(int(likeness.argmin()))
        likeness = np.maximum(likeness, frames @ frames[chosen[-1]])
    return np.concatenate([frames[chosen], pictures[pictures.any(axis=1)]])


@contextmanager
def _plain_errors(folder: Path) -> Iterator[None]:
    """LanceDB reports a full disk and a damaged table with these general types."""
    try:
        yield
    except SteplineError:
        raise
    except (RuntimeError, ValueError, OSError) as error:
        cause = str(error).partition(", /")[0]
        raise SteplineError(f"{folder}: the library cannot be read or written ({cause})") from error
