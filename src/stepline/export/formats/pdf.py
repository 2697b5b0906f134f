"""The guide as a PDF."""

import json
import unicodedata
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from stepline._support.progress import announce
from stepline.errors import InputError
from stepline.export.formats.target import Target
from stepline.export.guide.content import Guide, GuideStep, make_guide
from stepline.export.guide.typesetting import MissingGlyphsError, is_private, typeset
from stepline.manual.shortening import shortened

# A manual's drawing has fine detail, so it may be taller than a still.
_PICTURE_ROOM_CM = {"manual": (8.3, 9.0), "video": (8.3, 5.4)}
_MAX_QUOTED_LETTERS, _MAX_FOOTER_LETTERS = 8, 80


def write_pdf(target: Target) -> None:
    guide = make_guide(target.timeline, target.video, target.notes)
    announce("Setting the pages")
    with TemporaryDirectory(prefix="stepline-") as name:
        folder = Path(name)
        for step in guide.steps:
            for picture in step.pictures:
                (folder / picture.file_name(step.source.number)).write_bytes(picture.jpeg)
        target.write(target.path, _pdf(guide, folder, target))


def _pdf(guide: Guide, folder: Path, target: Target) -> bytes:
    """A symbol that no font has is printed as its name, with a note. Such a letter is an error."""
    content = _content(guide)
    symbols = list(filter(is_private, dict.fromkeys(json.dumps(content, ensure_ascii=False))))
    try:
        pdf = typeset(_spelt_out(content, symbols), guide.language, folder)
    except MissingGlyphsError as error:
        if letters := [cluster for cluster in error.clusters if cluster[0].isalpha()]:
            raise InputError(target.source or target.path, _missing_font(letters)) from error
        symbols += error.clusters
        pdf = typeset(_spelt_out(content, symbols), guide.language, folder)
    if symbols:
        names = ", ".join(map(_symbol_name, symbols))
        target.notes.append(f"No font on this computer has some symbols. The PDF says {names}.")
    return pdf


def _missing_font(letters: list[str]) -> str:
    script = unicodedata.name(letters[0][0], "these").split()[0].capitalize()
    if unicodedata.east_asian_width(letters[0][0]) in "WH":
        font = "for Chinese, Japanese and Korean, such as Noto Sans CJK"
    else:
        font = f"for {script} letters"
    return (
        f"no font on this computer has {' '.join(letters[:_MAX_QUOTED_LETTERS])}; "
        f"install a font {font}, or export the guide in another format"
    )


def _content(guide: Guide) -> dict[str, object]:
    language, _, region = guide.language.partition("-")
    return guide._asdict() | {
        "steps": list(map(_step_content, guide.steps)),
        "footer": shortened(guide.title, _MAX_FOOTER_LETTERS),
        "language": language,
        "region": region or None,
    }


def _step_content(step: GuideStep) -> dict[str, object]:
    pictures = [
        {
            "file": picture.file_name(step.source.number),
            "width_cm": picture.printed_width_cm(*_PICTURE_ROOM_CM[picture.origin]),
            "description": step.description(picture),
        }
        for picture in step.pictures
    ]
    names = ("name", "short_title", "new_section", "level", "when", "is_unchecked")
    return (
        {name: getattr(step, name) for name in names}
        | step.words._asdict()
        | {"pictures": pictures}
    )


def _spelt_out(content: Any, symbols: list[str]) -> Any:
    """With each symbol's name in its place, in every text."""
    if isinstance(content, dict):
        return {key: _spelt_out(value, symbols) for key, value in content.items()}
    if isinstance(content, list):
        return [_spelt_out(value, symbols) for value in content]
    if isinstance(content, str):
        for symbol in sorted(symbols, key=len, reverse=True):
            content = content.replace(symbol, _symbol_name(symbol))
    return content


def _symbol_name(symbol: str) -> str:
    """`[screwdriver]`, or `[U+F0B7]` for one that has no name."""
    sign = symbol.lstrip()[:1] or symbol[0]
    return f"[{unicodedata.name(sign, '').lower() or f'U+{ord(sign):04X}'}]"
