"""`library.json`: the format's version, and the encoders of all of a library's vectors."""

from pathlib import Path

from pydantic import BaseModel, ConfigDict, Field

from stepline._support import documents
from stepline._support.files import write_text
from stepline.errors import InputError
from stepline.features.spec import Origin

LIBRARY_FORMAT = "stepline.library/1"
HEADER_FILE_NAME = "library.json"


class Header(BaseModel):
    """The first picture encoder's vectors are the indexed ones."""

    model_config = ConfigDict(frozen=True)

    picture_encoders: list[Origin] = Field(min_length=1)
    sentence_encoder: Origin

    @property
    def origins(self) -> list[Origin]:
        return [*self.picture_encoders, self.sentence_encoder]

    def save(self, folder: Path) -> None:
        document = {"format": LIBRARY_FORMAT, **self.model_dump(mode="json")}
        write_text(folder / HEADER_FILE_NAME, documents.to_json(document))


def find_header(folder: Path) -> Header | None:
    """None where no video has been added yet."""
    path = folder / HEADER_FILE_NAME
    return documents.read_versioned(Header, path, LIBRARY_FORMAT) if path.exists() else None


def read_header(folder: Path) -> Header:
    """Raises `InputError` unless `folder` is a library."""
    if header := find_header(folder):
        return header
    found = f"it has no {HEADER_FILE_NAME}" if folder.is_dir() else "there is no such folder"
    raise InputError(folder, f"expected a library from `stepline library add`, but {found}")


def other_encoder(folder: Path, stored: str, given: str) -> InputError:
    """The error for vectors that cannot be compared with the library's."""
    return InputError(folder, f"this library was made with {stored}, and cannot use {given}")
