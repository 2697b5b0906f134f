"""A folder of episodes, whose manifest is checked whenever it is read."""

import hashlib
import json
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

from pydantic import BaseModel, TypeAdapter, ValidationError

from stepline._support import documents
from stepline._support.files import require_file
from stepline._support.outputs import write_output
from stepline.errors import InputError
from stepline.research.cvspp.building import EpisodeSet, Summary
from stepline.research.cvspp.episodes import Episode, EpisodeSettings
from stepline.research.cvspp.quarantine import QUARANTINE_FILE_NAME, quarantine_csv, read_decisions
from stepline.research.datasets.annotated import SPLITS, Split

EPISODES_FORMAT = "stepline.episodes/1"
MANIFEST_FILE_NAME = "manifest.json"

_EPISODE = TypeAdapter(Episode)
_ADVICE = "; `stepline data episodes` builds the set again"


class _Manifest(BaseModel):
    source: str
    settings: EpisodeSettings
    summary: Summary
    cleared_keys: list[str]
    sha256: dict[Split, str]


def require_room(folder: Path) -> None:
    """Raise `InputError` if writing episodes would overwrite an unrelated file."""
    marks = {MANIFEST_FILE_NAME: b'"stepline.episodes/'} | {
        f"{split}.jsonl": b'"footage"' for split in SPLITS
    }
    is_ours = {
        folder / name: mark in (folder / name).read_bytes()
        for name, mark in marks.items()
        if (folder / name).exists()
    }
    # If one file is from an episode set, the others are taken to be its damaged files.
    if is_ours and not any(is_ours.values()):
        raise InputError(
            next(iter(is_ours)), "new episodes would overwrite this; choose another -o"
        )


def write_episodes(built: EpisodeSet, folder: Path) -> None:
    """Write the quarantine with its decisions, a file for each split, and last the manifest."""
    quarantine = folder / QUARANTINE_FILE_NAME
    write_output(quarantine, quarantine_csv(built.cases, read_decisions(quarantine)))
    for split in SPLITS:
        write_output(folder / f"{split}.jsonl", _lines(built.episodes[split]))
    manifest = _Manifest(
        source=built.source,
        settings=built.settings,
        summary=built.summary,
        cleared_keys=built.cleared_keys,
        sha256={split: episodes_digest(built.episodes[split]) for split in SPLITS},
    )
    content = {"format": EPISODES_FORMAT, **manifest.model_dump(mode="json", exclude_none=True)}
    document = content | {"manifest_sha256": _checksum(content)}
    write_output(folder / MANIFEST_FILE_NAME, documents.to_json(document))


def read_episodes(folder: Path, splits: Sequence[Split]) -> EpisodeSet:
    """Read the episodes of `splits`. Other files are not opened, so the test file may be absent.

    Raises:
        InputError: The manifest or an episode is not as it was written.
    """
    path = folder / MANIFEST_FILE_NAME
    manifest = documents.read_versioned(_Manifest, path, EPISODES_FORMAT)
    content = documents.read_json(path)
    if content.pop("manifest_sha256", None) != _checksum(content):
        raise InputError(path, f"the manifest is damaged or was edited{_ADVICE}")
    episodes = {}
    for split in splits:
        require_file(file := folder / f"{split}.jsonl")
        # Git may have changed the line ends.
        data = file.read_bytes().replace(b"\r\n", b"\n")
        if hashlib.sha256(data).hexdigest() != manifest.sha256.get(split):
            raise InputError(file, f"this does not have the hash that the manifest gives{_ADVICE}")
        try:
            episodes[split] = [_EPISODE.validate_json(line) for line in data.splitlines()]
        except ValidationError as error:
            raise InputError(file, f"a line is no episode{_ADVICE}") from error
    return EpisodeSet(
        manifest.source,
        manifest.settings,
        manifest.summary,
        episodes,
        manifest.cleared_keys,
        Counter(),
    )


def episodes_digest(episodes: Sequence[Episode]) -> str:
    """The SHA-256 of their file."""
    return hashlib.sha256(_lines(episodes).encode()).hexdigest()


def _lines(episodes: Sequence[Episode]) -> str:
    return "".join(json.dumps(_named(episode)) + "\n" for episode in episodes)


def _named(value: object) -> object:
    """Convert named tuples to dicts, as JSON would write them as lists."""
    if not isinstance(value, tuple):
        return value
    parts = [_named(part) for part in value]
    return dict(zip(value._fields, parts, strict=True)) if hasattr(value, "_fields") else parts


def _checksum(content: object) -> str:
    return hashlib.sha256(json.dumps(content, sort_keys=True).encode()).hexdigest()
