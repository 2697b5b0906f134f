"""The tuning questions, put to libraries of the tuning videos."""

from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np

from stepline._support.arrays import Floats
from stepline.library.clues import Clue
from stepline.library.encoders import EncoderChoice, Encoders
from stepline.library.matching import Matcher
from stepline.library.retrieval import candidates
from stepline.library.storage.store import Store
from stepline.library.verifying.claims import Claim
from stepline.library.verifying.cross_encoder import CrossEncoder
from stepline.library.verifying.scorer import Scorer
from stepline.library.verifying.verifier import Quotes, Verifier
from stepline.library.verifying.wording import State, Wording
from tools.default_model.chance import one_of
from tools.verifier.adapting import quick_precision
from tools.verifier.libraries import Blind, Question, Quiz, built, question, quizzes
from tools.verifier.other_work import other_work
from tools.verifier.procedures import LABELS, read_labels, tuning_videos
from tools.verifier.scoring import Asked, name_of


class RememberingVerifier(Verifier):
    """Fitting asks the same questions again and again."""

    def __init__(self, cross_encoder: CrossEncoder, scorer: Scorer) -> None:
        super().__init__(cross_encoder, scorer)
        self._quotes: dict[tuple[str, int], Quotes] = {}
        self.judgements: dict[Claim, Floats] = {}

    def quotes(self, state: State, wordings: Sequence[Wording]) -> Quotes:
        if (key := (state.text, id(wordings))) not in self._quotes:
            self._quotes[key] = super().quotes(state, wordings)
        return self._quotes[key]

    def judge(self, claims: Sequence[Claim]) -> Floats:
        new = [claim for claim in claims if claim not in self.judgements]
        with quick_precision():
            self.judgements.update(zip(new, super().judge(new), strict=True))
        return np.array([self.judgements[claim] for claim in claims])


def tuning_questions(data: Path, work: Path, verifier: Verifier) -> Iterator[Asked]:
    """To libraries with true steps, with drafts and of other work, which are built in `work`."""
    clues: dict[str | None, Clue] = {}
    for quiz in quizzes(tuning_videos(data), LABELS):
        questions = [*quiz.questions, *([] if quiz.replaced else _about_whole_works(quiz))]
        for is_drafted in (False, True):
            store = Store(built(quiz, work, is_drafted).path)
            yield from _asked(store, questions, [[] for _ in questions], verifier, clues)
    quiz, names = other_work()
    yield from _asked(Store(built(quiz, work, False).path), quiz.questions, names, verifier, clues)


def _asked(
    store: Store,
    questions: Sequence[Question],
    names: Sequence[list[str]],
    verifier: Verifier,
    clues: dict[str | None, Clue],
) -> Iterator[Asked]:
    """Each is put to the videos with its `names`, or else to those that the indexes find."""
    encoders = Encoders(store.folder, EncoderChoice([Blind()], None, None, "cpu"))
    encoders.verifier = verifier
    halves = {half for one in questions for half in (one.start, one.goal) if half}
    if texts := sorted(halves - clues.keys()):
        clues |= zip(texts, Clue.of(texts, encoders), strict=True)
    # Every video has one route. Its wording is worked out once for all questions.
    whole = Matcher(store.entries([one.id for one in store.listings()]), verifier, store.pictures)
    places = {name_of(route): at for at, route in enumerate(whole.routes)}
    for one, own in zip(questions, names, strict=True):
        asked = Asked(one, whole, (clues.get(one.start), clues.get(one.goal)))
        found = [] if own else candidates(store, [clue for _, clue in asked.named()])
        chosen = [places[name] for name in own or [entry.listing.path.stem for entry in found]]
        matcher = Matcher([whole.routes[at].entry for at in chosen], verifier, store.pictures)
        matcher.wordings = [whole.wordings[at] for at in chosen]
        yield asked._replace(matcher=matcher)


def _about_whole_works(quiz: Quiz) -> Iterator[Question]:
    """From "I only have the mince" or to "the burgers are ready", which the others seldom say."""
    random = np.random.default_rng(0)
    labelled = [one for one in read_labels(LABELS / "cooking.jsonl") if one["name"] in quiz.videos]
    for index, labels in enumerate(labelled):
        name, count = labels["name"], len(labels["steps"])
        step = int(random.integers(1, count))
        done = labels["steps"][step - 1]["done"][0]
        if index % 3 == 0:
            yield question(quiz.videos, "whole", labels["not_begun"], done, name, [1, step])
        else:
            yield question(quiz.videos, "whole", done, labels["finished"], name, [step + 1, count])
        if index % 3 == 1:
            other = one_of(random, [one for one in labelled if one is not labels])
            yield question(quiz.videos, "other work", done, other["finished"], name, None)
