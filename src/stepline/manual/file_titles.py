"""A title from the name of a manual's or a video's file, where that name says something."""

import re
import unicodedata
from pathlib import Path

# What cameras, programs and people call a file when its subject is not in the name.
_PLAIN_NAMES = """
    a at build capture chapters clip copy dji doc document download draft dsc dscn en example export
    file film final frames gh gopr guide gx image images img index input instruction instructions
    list main manual mov movie mp mvi new out output page pasted photos pictures procedure pxl
    readme recipe recording result sample scan screen screencast slides step steps take temp
    test text timeline tmp truth untitled upload v vid video whatsapp
"""
_PLAIN_WORDS = frozenset(_PLAIN_NAMES.split())
_CODE = re.compile(r"[0-9a-f-]{12,}", re.IGNORECASE)


def title_from_name(path: Path | None) -> str | None:
    """`Garden bench` for `garden-bench.pdf`. None for `manual.pdf` and `IMG_0042.mp4`."""
    if path is None:
        return None
    stem = unicodedata.normalize("NFC", path.name if path.is_dir() else path.stem)
    # A name with spaces was typed as it should be read, with its hyphens.
    title = " ".join(re.sub("_" if " " in stem else r"_|(?<!\d)-|-(?!\d)", " ", stem).split())
    if not names_a_subject(stem) or not title.isprintable():
        return None
    return title[0].upper() + title[1:] if title.split()[0].islower() else title


def names_a_subject(name: str) -> bool:
    """False for a name such as `Untitled`, `IMG_0042.MOV` or a hash."""
    words = re.findall(r"[^\W\d_]+", name.casefold())
    return not (_PLAIN_WORDS.issuperset(words) or _CODE.fullmatch(name))
