"""Charades-Ego (Sigurdsson et al., 2018): each script is filmed in first and third person."""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping
from pathlib import Path

from pydantic import BaseModel, Field, FiniteFloat, field_validator

from stepline._support.files import read_text
from stepline.errors import InputError
from stepline.research.datasets.annotated import SPLITS_BY_NAME, Action, AnnotatedVideo, Split
from stepline.research.datasets.folder import DataFolder
from stepline.research.datasets.labelling import (
    Name,
    by_start,
    labelled_video,
    numbering_repeats,
    read_rows,
)

_TABLE = re.compile(r"CharadesEgo_v(\d)_(?:egocentric_)?(train|test)(?:_only1st|_only3rd)?\.csv")


class _Row(BaseModel):
    id: Name
    actions: list[tuple[str, FiniteFloat, FiniteFloat]]
    length: FiniteFloat | None = Field(ge=0)

    @field_validator("actions", mode="before")
    @classmethod
    def _split(cls, field: object) -> object:
        if not isinstance(field, str):
            return field
        return [action.split() for action in field.split(";") if action.strip()]

    @field_validator("length", mode="before")
    @classmethod
    def _blank_is_none(cls, field: object) -> object:
        return field or None


def read_charades_ego(folder: DataFolder) -> Iterator[AnnotatedVideo]:
    """The tables of the newest version in the folder. Both videos of a pair share a manual."""
    return numbering_repeats(_videos(folder))


def _videos(folder: DataFolder) -> Iterator[AnnotatedVideo]:
    tables = _tables(folder)
    classes = _read_classes(folder.require("Charades_v1_classes.txt"))
    # The `only1st` and `only3rd` tables repeat the rows of the whole one.
    videos = {
        (row.id, split): (_actions(row, classes, path), row.length)
        for split, path in tables
        for row in read_rows(_Row, path, has_header=True)
    }
    labels: dict[str, set[str]] = defaultdict(set)
    for (name, _), (actions, _) in videos.items():
        labels[name.removesuffix("EGO")] |= {action.label for action in actions}
    for (name, split), (actions, length) in videos.items():
        if actions:
            pair = name.removesuffix("EGO")
            manual = sorted(labels[pair])
            yield labelled_video(
                name, split, actions, manual_id=pair, manual=manual, duration_seconds=length
            )


def _tables(folder: DataFolder) -> list[tuple[Split, Path]]:
    found = [(match, path) for path in folder.files if (match := _TABLE.fullmatch(path.name))]
    if not found:
        cause = "there is no table such as CharadesEgo_v1_train.csv in this folder or below it"
        raise InputError(folder.path, cause)
    newest = max(match[1] for match, _ in found)
    return [(SPLITS_BY_NAME[match[2]], path) for match, path in found if match[1] == newest]


def _read_classes(path: Path) -> dict[str, str]:
    classes = {}
    for number, line in enumerate(read_text(path).splitlines(), 1):
        if match := re.fullmatch(r"(c\d+)\s+(.+)", line.strip()):
            classes[match[1]] = match[2]
        elif line.strip():
            raise InputError(path, f'line {number}: expected a class, as in "c006 Closing a door"')
    return classes


def _actions(row: _Row, classes: Mapping[str, str], path: Path) -> list[Action]:
    if unknown := [code for code, _, _ in row.actions if code not in classes]:
        raise InputError(path, f"{row.id} has {unknown[0]}, which Charades_v1_classes.txt lacks")
    return by_start(Action(classes[code], start, end) for code, start, end in row.actions)
