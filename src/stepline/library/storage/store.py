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
from stepline.library.storage.entry import Entry, Listing, Pictures, Speech, Vectors
from stepline.library.storage.header import Header, find_header, read_header
from stepline.library.storage.tables import INDEXES, Index, Tables, among, require_hard_links
from stepline.media.captions import Passage
from stepline.timeline import AlignedStep

_STEPS, _PASSAGES = TypeAdapter(list[AlignedStep]), TypeAdapter(list[Passage])
_LISTING_COLUMNS = [*Listing._fields, "near_path", "token"]
_LOCK_FILE_NAME = ".lock"
# Lists the tokens of a change in progress, so that the next writer can clean up after a crash.
_UNSETTLED_FILE_NAME = ".unsettled"
_MAX_INDEXED_FRAMES = 32


class Store:
    """An open library. Readers take no lock, and see each video whole or not at all."""

    def __init__(self, folder: Path) -> None:
        self.folder, self.header = folder, read_header(folder)
        self._tables = Tables(folder, self.header)

    @classmethod
    def open_or_create(cls, folder: Path, header: Header) -> Self:
        """Raises `InputError` if the library exists and its encoders differ from `header`'s."""
        folder.mkdir(parents=True, exist_ok=True)
        with FileLock(folder / _LOCK_FILE_NAME), _plain_errors(folder):
            if (stored := find_header(folder)) is None:
                Tables(folder, header).create()
                header.save(folder)
            else:
                stored.require_same(header.origins, folder)
        return cls(folder)

    def __len__(self) -> int:
        with _plain_errors(self.folder):
            return self._tables["videos"].count_rows()

    def listings(self, ids: Sequence[str] | None = None) -> list[Listing]:
        """The listings of all videos, or of those among `ids`, sorted by path."""
        return sorted(
            self._listed("id", ids).values(), key=lambda listing: (listing.path, listing.id)
        )

    def entries(self, ids: Sequence[str]) -> list[Entry]:
        """The entries for `ids` in that order, skipping videos that were removed meanwhile."""
        listed, width = self._listed("id", ids), self.header.sentence_encoder.width
        speeches = {
            row["token"]: Speech(
                _PASSAGES.validate_json(row["said"]),
                np.frombuffer(row["vectors"], np.float16).reshape(-1, width),
            )
            for row in self._rows("words", list(listed), ["token", "said", "vectors"])
        }
        entries = {
            listed[row["token"]].id: Entry(
                listed[row["token"]],
                _STEPS.validate_json(row["steps"]),
                Vectors.from_bytes(row["vectors"]),
                speeches.get(row["token"], Speech.none()),
            )
            for row in self._rows("contents", list(listed), ["token", "steps", "vectors"])
        }
        return [entries[video_id] for video_id in ids if video_id in entries]

    def pictures(self, video_id: str) -> Pictures:
        """A video's pictures. The lists are empty if it was removed meanwhile."""
        columns = ["take_pictures", "manual_pictures"]
        rows = self._rows("contents", list(self._listed("id", [video_id])), columns)
        return Pictures(*(rows[0][name] if rows else [] for name in columns))

    def nearest(self, index: Index, vector: Floats, count: int, exact: bool = False) -> list[str]:
        """The ids of the videos that hold the `count` nearest vectors, the nearest first."""
        with _plain_errors(self.folder):
            return self._ids(self._tables.nearest(index, vector, count, exact))

    def mentioning(self, text: str, count: int) -> list[str]:
        """The ids of up to `count` videos that have words of `text`, the best first."""
        with _plain_errors(self.folder):
            return self._ids(self._tables.mentioning(text, count)) if self._tables.has_words else []

    @property
    def is_outdated(self) -> bool:
        """Whether it has `outdated` videos, told quickly."""
        with _plain_errors(self.folder):
            return len(self) > (self._tables["words"].count_rows() if self._tables.has_words else 0)

    def outdated(self) -> list[Listing]:
        """The videos that were added before speech and words were indexed."""
        listed = self._listed("id", None)
        indexed = {row["token"] for row in self._rows("words", None, ["token"])}
        return sorted(listing for token, listing in listed.items() if token not in indexed)

    def put(self, videos: Sequence[tuple[Entry, Pictures]]) -> None:
        """Add videos with distinct ids. Each replaces any stored video with the same id."""
        new = {uuid.uuid4().hex: video for video in videos}
        with self._changing([entry.listing.id for entry, _ in videos], list(new)):
            contents = [
                {"token": token, "steps": _STEPS.dump_json(entry.steps).decode()}
                | {"vectors": entry.vectors.to_bytes()}
                | {"take_pictures": pictures.takes, "manual_pictures": pictures.manual}
                for token, (entry, pictures) in new.items()
            ]
            self._tables["contents"].add(self._tables.arrow("contents", contents))
            words = [{"token": token} | _words(entry) for token, (entry, _) in new.items()]
            self._tables["words"].add(self._tables.arrow("words", words))
            for index in INDEXES:
                rows = {token: _indexed(entry, index) for token, (entry, _) in new.items()}
                self._tables.add_vectors(index, rows)
            self._list({token: entry.listing for token, (entry, _) in new.items()})

    def move(self, video_id: str, path: Path) -> None:
        """Record where a video's file is now."""
        with self._changing([], []):
            listed = self._listed("id", [video_id])
            self._list({token: listing._replace(path=path) for token, listing in listed.items()})

    def remove(self, ids: Sequence[str]) -> None:
        """Remove videos, and erase their texts, pictures and vectors from the disk."""
        with self._changing(ids, [], erases=True):
            self._tables["videos"].delete(among("id", ids))

    @contextmanager
    def _changing(
        self, ids: Sequence[str], new_tokens: list[str], erases: bool = False
    ) -> Iterator[None]:
        unsettled = self.folder / _UNSETTLED_FILE_NAME
        with FileLock(self.folder / _LOCK_FILE_NAME), _plain_errors(self.folder):
            require_hard_links(self.folder)
            if not self._tables.has_words:
                self.header.save(self.folder)
                self._tables.add_words()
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
        """Write the listings. This single commit makes a change visible to readers."""
        rows = [
            listing._asdict()
            | {"token": token, "path": os.fsencode(listing.path)}
            | {"near_path": os.fsencode(_relative(listing.path, self.folder))}
            for token, listing in listings.items()
        ]
        merge = self._tables["videos"].merge_insert("id")
        merge.when_matched_update_all().when_not_matched_insert_all().execute(
            self._tables.arrow("videos", rows)
        )

    def _listed(self, column: str, values: Sequence[str] | None) -> dict[str, Listing]:
        """Listings by token. A video that moved with the library is found by its relative path."""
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

    def _ids(self, tokens: list[str]) -> list[str]:
        """In the order in which their tokens first come."""
        listed = self._listed("token", tokens := list(dict.fromkeys(tokens)))
        return [listed[token].id for token in tokens if token in listed]

    def _rows(
        self, table: str, tokens: list[str] | None, columns: list[str]
    ) -> list[dict[str, Any]]:
        with _plain_errors(self.folder):
            if tokens == [] or (table == "words" and not self._tables.has_words):
                return []
            return self._tables.select(table, columns, among("token", tokens) if tokens else None)


def _relative(path: Path, folder: Path) -> str:
    folder = folder.resolve()
    # On Windows no relative path leads to another drive.
    return os.path.relpath(path, folder) if path.anchor == folder.anchor else str(path)


def _words(entry: Entry) -> dict[str, Any]:
    passages, rows = entry.speech
    texts = [*map(entry.written_text, range(len(entry.steps))), *(one.text for one in passages)]
    said = _PASSAGES.dump_json(passages).decode()
    return {"text": "\n".join(texts), "said": said, "vectors": rows.astype(np.float16).tobytes()}


def _indexed(entry: Entry, index: Index) -> Floats:
    """[N, D] a video's vectors for an index: its sentences, or its frames and pictures."""
    vectors = entry.vectors
    if index == "sentences":
        written = vectors.sentences[vectors.sentences.any(axis=1)]
        return np.concatenate([written, entry.speech.rows]) if entry.speech.passages else written
    frames, pictures = vectors.frames[0].astype(np.float32), vectors.pictures[0]
    # Farthest-point sampling, so that something shown only briefly is still indexed.
    chosen, similarity = [0], frames @ frames[0]
    while len(chosen) < _MAX_INDEXED_FRAMES and similarity.min() < 0.99:
        chosen.append(int(similarity.argmin()))
        similarity = np.maximum(similarity, frames @ frames[chosen[-1]])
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
