"""Setting the PDF guide with Typst, in the fonts that this computer has."""

import json
import re
import unicodedata
from collections.abc import Mapping, Sequence
from importlib.resources import files
from pathlib import Path

import typst

from stepline.errors import SteplineError

# Each character is set in the first font that has it. These are of Linux, Windows and macOS.
_SANS_FAMILIES = (
    "Noto Sans",
    "Segoe UI",
    "Helvetica Neue",
    "Liberation Sans",
    "Arial",
    "DejaVu Sans",
)
# It comes with Typst, and has Latin, Greek, Cyrillic and Hebrew letters.
_BUILT_IN_FAMILY = "Libertinus Serif"
_CJK_FAMILIES = {
    "zh-CN": ("Noto Sans CJK SC", "Microsoft YaHei", "PingFang SC", "Hiragino Sans GB"),
    "zh-TW": ("Noto Sans CJK TC", "Microsoft JhengHei", "PingFang TC", "Heiti TC"),
    "ja": ("Noto Sans CJK JP", "Yu Gothic", "Meiryo", "Hiragino Sans"),
    "ko": ("Noto Sans CJK KR", "Malgun Gothic", "Apple SD Gothic Neo"),
}
# macOS has such a font. It claims every character, and draws each as a box.
_BOX_FAMILY = re.compile("last ?resort", re.IGNORECASE)
_MISSING_GLYPH = re.compile(r'the text `"(.+)"` could not be displayed')


class MissingGlyphsError(SteplineError):
    """No font has these `clusters`, each of which is a character with any marks on it."""

    def __init__(self, clusters: list[str]) -> None:
        super().__init__(f"no font on this computer has {' '.join(clusters)}")
        self.clusters = clusters


def typeset(content: Mapping[str, object], language: str, folder: Path) -> bytes:
    """The PDF of `templates/guide.typ`, whose pictures are in `folder`.

    The `content` reaches the template as data, so that none of it is read as markup.
    """
    template = files("stepline.export") / "templates/guide.typ"
    (main := folder / "guide.typ").write_bytes(template.read_bytes())
    fonts = typst.Fonts()
    inputs = {"guide": content, "fonts": _in_order(fonts.families(), language)}
    try:
        return typst.compile(
            str(main),
            font_paths=fonts,
            sys_inputs={name: json.dumps(value) for name, value in inputs.items()},
            # Only under such a standard is a missing glyph reported, and not drawn as a box.
            pdf_standards="ua-1",
        )
    except typst.TypstError as error:
        if missing := dict.fromkeys(map(_unescaped, _MISSING_GLYPH.findall(error.diagnostic))):
            raise MissingGlyphsError(list(missing)) from error
        raise SteplineError(f"the PDF guide cannot be set: {error.message}") from error


def is_private(character: str) -> bool:
    """Whether it has no agreed meaning. A font's glyph for it would be the wrong one."""
    return unicodedata.category(character) == "Co" or "\ufdd0" <= character <= "\ufdef"


def _in_order(families: Sequence[str], language: str) -> list[str]:
    cjk = _CJK_FAMILIES.get(language, ())
    preferred = [name for name in (*_SANS_FAMILIES, *cjk, _BUILT_IN_FAMILY) if name in families]
    others = [name for name in families if name not in preferred and not _BOX_FAMILY.search(name)]
    return preferred + sorted(others, key=lambda name: ("Sans" not in name, "Mono" in name))


def _unescaped(text: str) -> str:
    return re.sub(r"\\u\{([0-9a-f]+)\}", lambda match: chr(int(match[1], 16)), text)
