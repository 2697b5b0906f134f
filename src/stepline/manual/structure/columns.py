"""What each column of a table holds: step numbers, instructions, cautions or something else."""

import re
from collections.abc import Sequence
from itertools import pairwise
from statistics import mean
from typing import NamedTuple

from stepline.manual.structure.blocks import Block, Kind, has_figure, join_sentences
from stepline.manual.structure.caution_words import caution_word
from stepline.manual.structure.instructions import instructs, sentences
from stepline.manual.structure.labels import Label, counts_in_tens, parse_label
from stepline.manual.structure.phrasing import SENTENCE_ENDS, is_name
from stepline.manual.structure.topics import Topic, topic_of

Cell = Sequence[Block]
Row = Sequence[Cell]

_AMOUNTS = (
    "qty|quantity|amount|count|pcs|menge|anzahl|stück|qté|quantité|cantidad|quantità|aantal"
    "|кол-во|количество|数量|個数|数|수량"
)
_AMOUNT_TITLE = re.compile(rf"\W*({_AMOUNTS})\W*", re.IGNORECASE)
_QUANTITY = re.compile(rf"\W*({_AMOUNTS}|price|cost|preis|prix|precio|цена)\W*", re.IGNORECASE)
_WORK = re.compile(
    r"\b(?:step|action|instruction|task|operation|procedure|activity|what to do|schritt|anweisung"
    r"|tätigkeit|arbeitsgang|étape|opération|paso|instrucción|шаг|действие)s?\b|作業|手順|步骤|操作",
    re.IGNORECASE,
)
_OTHER_TITLES = re.compile(
    r"\W*(?:#|n[or°º]?|op|seq|who|time.{0,8}|№|number|text|description|details|title|name"
    r"|picture|image|photo|beschreibung|bild)\W*",
    re.IGNORECASE,
)
_NAME_TITLE = re.compile(
    r"\b(?:name|description|bezeichnung|beschreibung|désignation|descripción|наименование)\b"
    r"|名称|品名",
    re.IGNORECASE,
)
_DETAIL_TITLE = re.compile(
    r"\b(?:notes?|remarks?|size|spec\w*|value|größe|bemerkung\w*|taille|размер)\b|備考|备注|规格",
    re.IGNORECASE,
)
_CODE_TITLE = re.compile(r"\b(?:id|n[or°º]|number|code|ref)\b|[#№]", re.IGNORECASE)
_KEY_POINTS = re.compile(r"key points?|safety|hazards?", re.IGNORECASE)
_OUTLINE_NUMBER = re.compile(r"(\d{1,2}\.)+(\d{1,2})\.?")
_MAX_TITLE_LETTERS, _MAX_ROWS_ABOVE_HEADER = 40, 15
# On average. Columns with less, such as who does a step and how long it takes, are left out.
_MIN_PROSE_LETTERS = 20


class Columns(NamedTuple):
    """The indices of a table's columns by what they hold.

    Attributes:
        first: The first that is not empty.
        words: Those that make up a step's text, with `title` and `cautions`.
        left_out: The titles of the others.
    """

    first: int
    number: int | None
    words: list[int]
    title: int | None
    cautions: list[int]
    left_out: list[str]
    are_parts: bool


def cell_text(cell: Cell) -> str:
    """All that a cell says."""
    return join_sentences([block.text for block in cell if block.kind is not Kind.ASIDE])


def cell_label(cell: Cell) -> Label | None:
    """The number that opens a cell, whether typed or automatic."""
    first = next((block for block in cell if block.text or block.is_item), None)
    text = cell_text(cell)
    if first and first.kind is Kind.NUMBERED and not first.says_step:
        return Label(first.number, "mark", text, "", first.label or str(first.number))
    if outline := _OUTLINE_NUMBER.fullmatch(text):
        return Label(int(outline[2]), "decimal", "", "", text.rstrip("."))
    return parse_label(text)


def find_header(rows: Sequence[Row]) -> int | None:
    """The index of the row of titles. A form may have its name and its date above it."""
    scores: dict[int, float] = {}
    for index, row in enumerate(rows[: min(_MAX_ROWS_ABOVE_HEADER, len(rows) - 1)]):
        if index and scores and any(map(cell_label, row[:1])):
            break
        titles = [text for text in map(cell_text, row) if text]
        is_plain = not any(map(has_figure, row)) and all(
            len(title) < _MAX_TITLE_LETTERS and not (title.endswith(".") and " " in title)
            for title in titles
        )
        if not (titles and is_plain) or any(map(cell_label, row)):
            continue
        known = sum(map(_is_known_title, titles))
        is_above_count = any(map(cell_label, rows[index + 1][:2]))
        is_first = not index and not any(map(instructs, titles))
        if known == len(titles) or (len(titles) > 1 and (known > 1 or is_above_count or is_first)):
            scores[index] = known + is_above_count + len(titles) / 100
    return max(scores, key=scores.__getitem__, default=None)


def _is_known_title(title: str) -> bool:
    is_work = _WORK.search(title) and not instructs(title)
    is_other = _QUANTITY.fullmatch(title) or _OTHER_TITLES.fullmatch(title)
    return bool(is_work or is_other or _names_cautions(title) or _names_supplies(title))


def supply_in(texts: Sequence[str], titles: Sequence[str]) -> str:
    """A row's name with its quantity and size, but no code or price. Empty if it has no name."""
    cells = [(title, text) for title, text in zip(titles, texts, strict=True) if text]
    cells = [(title, text) for title, text in cells if not _CODE_TITLE.search(title)]
    names = [text for title, text in cells if _names_supplies(title)]
    names += [text for title, text in cells if _NAME_TITLE.search(title)]
    details = [text for title, text in cells if _AMOUNT_TITLE.fullmatch(title)][:1]
    details += [text for title, text in cells if _DETAIL_TITLE.search(title) and is_name(text)]
    return f"{names[0]} ({', '.join(details)})" if names and details else "".join(names[:1])


def find_columns(titles: Sequence[str], rows: Sequence[Row]) -> Columns:
    """Read the columns from their cells, and from their `titles`, which may be empty."""
    columns = [[row[index] for row in rows] for index in range(len(titles))]
    filled = [index for index, cells in enumerate(columns) if any(map(_is_filled, cells))]
    number = next((at for at in filled[:3] if _counts(titles[at], columns[at], len(rows))), None)
    texts = {index: _texts(columns[index], index == number) for index in filled}
    texts = {index: found for index, found in texts.items() if found}
    cautions = [index for index in texts if _names_cautions(titles[index])]
    orders = {
        index: sum(any(map(instructs, sentences(text))) for text in found) / len(rows)
        for index, found in texts.items()
    }
    letters = {index: mean(map(len, found)) for index, found in texts.items()}
    main = max(
        [index for index in texts if index not in cautions] or texts,
        key=lambda index: (
            orders[index]
            + 0.5 * bool(_WORK.search(titles[index]))
            + min(letters[index] * len(texts[index]) / len(rows), 100) / 100
        ),
        default=None,
    )
    if main is None:
        return Columns(0, number, [], None, [], [], False)
    cautions = [index for index in cautions if index != main]
    title = next(
        (
            index
            for index in texts
            if index < main
            and letters[index] < min(letters[main], _MAX_TITLE_LETTERS)
            and len(set(texts[index])) > 0.75 * len(rows)
            and (orders[index] > 0.5 or not titles[index] or _names_title(titles[index]))
        ),
        None,
    )
    words = [
        index
        for index in texts
        if index in (main, title, *cautions)
        or (not _names_supplies(titles[index]) and _is_prose(texts[index], orders[index]))
    ]
    names_parts = any(_QUANTITY.fullmatch(each) or _names_supplies(each) for each in titles)
    are_parts = names_parts and orders[main] < 0.5 and not any(map(_WORK.search, titles))
    left_out = [titles[index] or texts[index][0] for index in texts if index not in words]
    left_out = [] if are_parts else left_out
    words.sort(key=lambda index: index in cautions)
    return Columns(filled[0], number, words, title, cautions, left_out, are_parts)


def _is_filled(cell: Cell) -> bool:
    return any(block.text or block.is_item for block in cell)


def _texts(cells: Sequence[Cell], has_numbers: bool) -> list[str]:
    if has_numbers:
        return [label.rest for label in map(cell_label, cells) if label and label.rest]
    return [text for text in map(cell_text, cells) if any(map(str.isalnum, text))]


def _counts(title: str, cells: Sequence[Cell], row_count: int) -> bool:
    """Whether a column numbers its rows, and holds no quantities."""
    labels = [label for label in map(cell_label, cells) if label]
    labels = [label for label in labels if label.style != "bare" or not label.rest[:1].islower()]
    numbers = [label.value for label in labels]
    if _QUANTITY.fullmatch(title) or 2 * len(numbers) < sum(map(_is_filled, cells)) or not numbers:
        return False
    # Cells that each hold a whole list do not number the rows.
    if any(sum(block.kind is Kind.NUMBERED for block in cell) > 1 for cell in cells):
        return False
    if len(numbers) == 1:
        return row_count <= 2
    rises = [0 < after - before <= 2 or after == 1 < before for before, after in pairwise(numbers)]
    is_permuted = sorted(numbers) == [*range(1, len(numbers) + 1)]
    is_named = bool(_WORK.search(title))
    return mean(rises) >= 0.75 or is_permuted or is_named or counts_in_tens(numbers)


def _is_prose(texts: Sequence[str], order_share: float) -> bool:
    are_sentences = mean(text.endswith(SENTENCE_ENDS) and " " in text for text in texts) > 0.5
    are_phrases = mean(text.count(" ") for text in texts) >= 1.5 and 2 * len(set(texts)) > len(
        texts
    )
    is_long = are_phrases or mean(map(len, texts)) >= _MIN_PROSE_LETTERS
    has_addresses = any("://" in text for text in texts)
    return (are_sentences or is_long or order_share > 0.5) and not has_addresses


def _names_title(title: str) -> bool:
    return bool(_WORK.search(title)) or title.casefold() in ("title", "name", "titel", "titre")


def _names_cautions(title: str) -> bool:
    is_topic = topic_of(title) in (Topic.SAFETY, Topic.NOTES)
    return bool(is_topic or caution_word(title) or _KEY_POINTS.search(title))


def _names_supplies(title: str) -> bool:
    topic = topic_of(title)
    return topic is not None and topic.is_supplies
