"""The few videos that are worth a close look: by vectors and by full-text search together."""

from collections import Counter
from collections.abc import Iterable, Sequence

from stepline.library.clues import Clue
from stepline.library.storage.entry import Entry
from stepline.library.storage.store import Store

_CANDIDATE_COUNT = 32
_HIT_COUNT, _MENTION_COUNT = 256, 64
# In rank fusion: a video that is fairly near to both halves beats one that is nearest to one.
_RANK_OFFSET = 10


def candidates(store: Store, clues: Sequence[Clue]) -> list[Entry]:
    """The likeliest first, or all of a small library's. Without clues, the first by path."""
    if not clues or is_small(store):
        return store.entries([listing.id for listing in store.listings()[:_CANDIDATE_COUNT]])
    rankings = []
    for clue in clues:
        if clue.embeddings[0] is not None:
            rankings.append(store.nearest("pictures", clue.embeddings[0], _HIT_COUNT))
        if clue.text is not None and clue.meaning is not None:
            rankings.append(store.nearest("sentences", clue.meaning, _HIT_COUNT))
            rankings.append(store.mentioning(clue.text, _MENTION_COUNT))
    if len(texts := [clue.text for clue in clues if clue.text]) > 1:
        rankings.append(store.mentioning(" ".join(texts), _MENTION_COUNT))
    return store.entries(fused(rankings)[:_CANDIDATE_COUNT])


def fused(rankings: Iterable[list[str]]) -> list[str]:
    """One ranking from several, by reciprocal rank fusion."""
    votes: Counter[str] = Counter()
    for ranking in rankings:
        votes.update({name: 1 / (_RANK_OFFSET + rank) for rank, name in enumerate(ranking)})
    return [name for name, _ in votes.most_common()]


def is_small(store: Store) -> bool:
    """Whether all its videos are candidates."""
    return len(store) <= _CANDIDATE_COUNT
