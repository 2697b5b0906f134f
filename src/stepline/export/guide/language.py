"""What a guide's letters tell about how to set them."""

import re
import unicodedata

_KANA, _HANGUL = re.compile("[\u3041-\u30fa]"), re.compile("[\uac00-\ud7a3]")
_HAN = re.compile("[\u4e00-\u9fff]")


def cjk_language(text: str) -> str | None:
    """`ja`, `ko`, `zh-TW` or `zh-CN`. These share many letters, but draw them differently."""
    if _KANA.search(text):
        return "ja"
    if _HANGUL.search(text):
        return "ko"
    if not (han := "".join(_HAN.findall(text))):
        return None
    is_traditional = len(han.encode("big5", "ignore")) > len(han.encode("gb2312", "ignore"))
    return "zh-TW" if is_traditional else "zh-CN"


def runs_leftwards(text: str) -> bool:
    """Whether its first letter is of a script such as Arabic or Hebrew."""
    directions = map(unicodedata.bidirectional, text)
    return next((kind for kind in directions if kind in ("L", "R", "AL")), "L") != "L"
