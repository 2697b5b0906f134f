"""Whether two routes are about the same work, by the rare words that they share."""

from collections import Counter
from collections.abc import Callable, Sequence

import numpy as np

from stepline._support.arrays import Floats, unit_rows
from stepline.library.verifying.wording import Wording, union


def kinship_of(wordings: Sequence[Wording], rarities: Callable[[str], dict[str, float]]) -> Floats:
    """[R, R] cosines by tf-idf. `rarities` gives those of a text's words in English, by stem.

    Sentence vectors would not do: theirs find any two recipes alike.
    """
    weights = rarities(" ".join(sorted(union(frozenset(one.words) for one in wordings))))
    columns = {name: at for at, name in enumerate(weights)}
    counts = np.zeros((len(wordings), len(columns)))
    for row, wording in zip(counts, wordings, strict=True):
        for name, count in wording.stem_counts.items():
            row[columns[name]] = count
    # Takes of one manual count as one text, or its words would seem common.
    manuals = [tuple(one.written) if any(one.written) else at for at, one in enumerate(wordings)]
    takes = Counter(manuals)
    text_counts = np.array([1 / takes[manual] for manual in manuals]) @ (counts > 0)
    rows = unit_rows(counts * list(weights.values()) * np.log((len(takes) + 1) / text_counts))
    return rows @ rows.T
