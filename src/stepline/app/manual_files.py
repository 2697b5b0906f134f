"""What was dropped or pasted as the manual, made into one that `read_manual` takes."""

from pathlib import Path, PurePosixPath

from stepline._support.files import require_file
from stepline.errors import InputError
from stepline.manual.readers.folder import MANUAL_FILE_NAME
from stepline.manual.readers.kinds import DOCUMENT_SUFFIXES, is_pdf, unreadable_kind
from stepline.media.pictures import PICTURE_SUFFIXES

# These hold their pictures or have none, so they cannot use those that come with them.
_SELF_CONTAINED_SUFFIXES = {".txt", ".text", ".pdf", ".docx", ".odt", ".pptx"}


def suffix_for(pasted: str) -> str:
    """A sheet's cells have tabs between them. In a list, a tab only indents or follows a marker."""
    rows = [line.strip().split("\t") for line in pasted.strip().splitlines()[:2]]
    first = rows[0][0]
    is_marker = len(first) < 2 or (len(first) < 10 and first.endswith((".", ")", ":")))
    are_cells = all(row[1:] for row in rows) and (len(rows[0]) > 2 or not is_marker)
    return ".tsv" if are_cells else ".txt"


def lay_out(names: list[PurePosixPath]) -> tuple[PurePosixPath, list[PurePosixPath]]:
    """The manual's file or folder, and a place for each of the files with these `names`."""
    if (manual := _manual_among(names)) not in names:
        return manual, names
    # Where a web page's or a Markdown file's pictures are looked for by their names alone.
    is_page = manual.suffix.lower() in (".md", ".markdown", ".html", ".htm", ".xhtml")
    nearby = PurePosixPath(f"{manual.stem}_files" if is_page else "")
    return manual, [name if name == manual or name.parts[1:] else nearby / name for name in names]


def check_manual(path: Path) -> None:
    """Refuse what can be told at a glance, so that the job does not wait for its turn to fail."""
    if not path.is_dir():
        require_file(path)
        if path.suffix.lower() not in {"", *DOCUMENT_SUFFIXES} and not is_pdf(path):
            raise unreadable_kind(path)


def _manual_among(names: list[PurePosixPath]) -> PurePosixPath:
    """The one document nearest to the top, or else the folder of the pictures."""
    if len(names) == 1 and names[0].suffix.lower() not in PICTURE_SUFFIXES:
        return names[0]
    pictures = [name for name in names if name.suffix.lower() in PICTURE_SUFFIXES]
    captions = {name.with_suffix(".txt") for name in pictures}
    found = [name for name in names if name.suffix.lower() in DOCUMENT_SUFFIXES]
    found = [name for name in found if name not in captions]
    if not (found or pictures):
        raise InputError("Manual", "none of these files is a document or a picture")
    depth = min(len(name.parts) for name in found or pictures)
    top = [name for name in found or pictures if len(name.parts) == depth]
    if found:
        top = [name for name in top if name.name == MANUAL_FILE_NAME] or top
    first, *others = sorted({name if found else name.parent for name in top})
    if others:
        raise InputError("Manual", f"choose one, and not both {first} and {others[0]}")
    if found and pictures and first.suffix.lower() in _SELF_CONTAINED_SUFFIXES:
        raise InputError("Manual", f"choose either {first} or the pictures, but not both")
    return first
