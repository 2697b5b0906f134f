import zlib

import numpy as np
import pytest

from stepline._support.cache import Cache
from stepline.alignment.cues.word_matches import match_words, words_of
from stepline.alignment.cues.words import Words
from stepline.media.captions import Passage


def embed(words):
    """Unrelated vectors, so that only the same word matches."""
    return np.stack(
        [np.random.default_rng(zlib.crc32(word.encode())).normal(size=384) for word in words]
    )


def heard(matches, step):
    """The times at which a word of this step is said."""
    return sorted(matches.times[matches.uses[step, matches.words] > 0].round(1).tolist())


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("Peel 2 Onions, then fry.", ["peel", "2", "onions", "then", "fry"]),
        ("Lösen Sie die Schraube", ["lösen", "sie", "die", "schraube"]),
        ("प्याज़ काटें।", ["प्याज़", "काटें"]),
        ("切洋葱, M4螺丝", ["切洋", "洋葱", "m4", "螺丝"]),
        ("加 盐", ["加", "盐"]),
        ("…!", []),
    ],
)
def test_words_are_found_in_any_script(text, words):
    assert [word for word, _ in words_of(text)] == words


def test_a_word_is_placed_at_its_own_time_in_a_passage():
    said = [Passage(10, 20, "onion and so on then salt"), Passage(30, 31, "Salt")]
    matches = match_words(said, ["Peel onion", None, "Add salt"], embed)
    assert [heard(matches, step) for step in range(3)] == [[11.0], [], [19.2, 30.5]]


def test_a_single_word_matches_itself():
    assert match_words([Passage(0, 2, "salt")], ["Salt"], embed).strengths.tolist() == [1]


def test_without_words_there_are_no_matches():
    assert match_words([Passage(0, 1, "salt")], [None, "!"], embed) is None
    assert match_words([Passage(0, 1, "?")], ["salt"], embed) is None


@pytest.mark.pretrained
@pytest.mark.parametrize(
    "sentences",
    [
        ["Jetzt kochen wir das Wasser", "und am Ende kommt noch Zucker dazu"],
        ["ahora hervimos el agua", "y al final un poco de azúcar"],
        ["现在我们把开水烧好", "最后再加一点白糖"],
    ],
)
def test_words_match_across_languages(sentences):
    said = [Passage(10 * index, 10 * index + 5, text) for index, text in enumerate(sentences)]
    matches = match_words(
        said, ["Boil water", "Sweeten with sugar"], Words("cpu", Cache(None)).embed
    )
    for step, passage in enumerate(said):
        strongest = (matches.strengths * matches.uses[step, matches.words]).argmax()
        assert passage.start <= matches.times[strongest] <= passage.end
