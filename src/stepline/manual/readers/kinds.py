"""Which reader turns a file into blocks."""

from importlib import import_module
from itertools import chain
from pathlib import Path

from stepline.errors import InputError
from stepline.manual.structure.blocks import Block

# Each reader's module is imported when it is needed, because its library takes time to load.
_READERS = {
    (".txt", ".text", ""): ("plain_text", "text_blocks"),
    (".md", ".markdown"): ("web.markdown", "markdown_blocks"),
    (".html", ".htm", ".xhtml"): ("web.html", "html_blocks"),
    (".csv", ".tsv"): ("sheets", "csv_blocks"),
    (".docx",): ("office.word", "word_blocks"),
    (".odt",): ("office.open_document", "open_document_blocks"),
    (".pptx",): ("office.slides", "presentation_blocks"),
    (".xlsx", ".xlsm"): ("office.workbook", "workbook_blocks"),
}
DOCUMENT_SUFFIXES = frozenset({".pdf", ".json", *chain(*_READERS)} - {""})
_CONVERSIONS = {
    (".doc", ".rtf", ".docm", ".dotx"): ("Word", "docx"),
    (".ppt", ".pps", ".ppsx", ".odp"): ("PowerPoint", "pptx"),
    (".xls", ".ods"): ("Excel", "xlsx"),
}


def is_pdf(path: Path) -> bool:
    """By its name or by its first bytes."""
    with path.open("rb") as file:
        return path.suffix.lower() == ".pdf" or file.read(5) == b"%PDF-"


def document_blocks(path: Path) -> list[Block]:
    """The blocks of any document but a PDF."""
    suffix = path.suffix.lower()
    for suffixes, (module, reader) in _READERS.items():
        if suffix in suffixes:
            return getattr(import_module(f"{__package__}.{module}"), reader)(path)
    raise unreadable_kind(path)


def unreadable_kind(path: Path) -> InputError:
    """For a file whose suffix is none of `DOCUMENT_SUFFIXES`."""
    suffix = path.suffix.lower()
    for suffixes, (program, newer) in _CONVERSIONS.items():
        if suffix in suffixes:
            how = f"save it as .{newer} in {program} or LibreOffice"
            command = f"soffice --headless --convert-to {newer} FILE"
            return InputError(path, f"a {suffix} file cannot be read; {how}, or run: {command}")
    kinds = "a PDF, a .docx, .odt, .pptx, .xlsx, .csv, .html, .md, .txt or .json file or a folder"
    return InputError(path, f"a manual is {kinds}, not a {suffix} file")
