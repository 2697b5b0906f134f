"""`library.json`: the format's version, and how all of a library's vectors are made."""

from collections.abc import Sequence
from pathlib import Path

from pydantic import BaseModel, ConfigDict, Field

from stepline._support import documents
from stepline._support.files import write_text
from stepline._support.quality import Quality
from stepline.errors import InputError
from stepline.features.spec import FeatureSpec, Origin

LIBRARY_FORMAT = "stepline.library/3"
HEADER_FILE_NAME = "library.json"


class Header(BaseModel):
    """A library's encoders. The first picture encoder's vectors are the indexed ones."""

    model_config = ConfigDict(frozen=True)

    picture_encoders: list[Origin] = Field(min_length=1)
    sentence_encoder: Origin

    @property
    def origins(self) -> list[Origin]:
        return [*self.picture_encoders, self.sentence_encoder]

    @property
    def quality(self) -> Quality:
        """That at which videos are sampled and encoded."""
        sampling = self.picture_encoders[0].sampling
        return sampling.quality if sampling else "balanced"

    def require_same(self, specs: Sequence[FeatureSpec], folder: Path) -> None:
        """Raise `InputError` unless vectors by `specs` can be compared with the library's."""
        stored = self.origins
        if len(stored) != len(specs) or not all(map(Origin.same_features_as, stored, specs)):
            names = [[spec.model_name for spec in side] for side in (stored, specs)]
            if names[0] == names[1]:
                names = [[str(spec) for spec in side] for side in (stored, specs)]
            made_with, given = map(" and ".join, names)
            cause = f"this library was made with {made_with}, and cannot use {given}"
            raise InputError(folder, cause)

    def save(self, folder: Path) -> None:
        document = {"format": LIBRARY_FORMAT, **self.model_dump(mode="json")}
        write_text(folder / HEADER_FILE_NAME, documents.to_json(document))


def find_header(folder: Path) -> Header | None:
    """None where no video has been added yet."""
    if not (path := folder / HEADER_FILE_NAME).exists():
        return None
    header, version = documents.read_with_version(Header, path, LIBRARY_FORMAT)
    if version == 1:
        pictures = [origin.as_in_version_1_library(True) for origin in header.picture_encoders]
        sentences = header.sentence_encoder.as_in_version_1_library(False)
        return Header(picture_encoders=pictures, sentence_encoder=sentences)
    samplings = {origin.sampling for origin in header.picture_encoders}
    if len(samplings) > 1 or None in samplings:
        raise InputError(path, 'its picture encoders must all have the same "sampling"')
    return header


def read_header(folder: Path) -> Header:
    """Raises `InputError` unless `folder` is a library."""
    if header := find_header(folder):
        return header
    found = f"it has no {HEADER_FILE_NAME}" if folder.is_dir() else "there is no such folder"
    raise InputError(folder, f"expected a library from `stepline library add`, but {found}")
