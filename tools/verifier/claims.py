"""Drawing claims that hold and claims that do not, to adapt the cross-encoder on."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from numpy.random import Generator
from scipy.special import softmax

from stepline.library.verifying.claims import Claim, Judgement, Reading
from stepline.library.verifying.wording import Quote, State, Wording
from tools.default_model.chance import one_of, weighted
from tools.verifier.procedures import Procedure

_KINDS = {"done": 0.6, "pending": 0.32, "not_begun": 0.03, "finished": 0.05}
_COSINE_TEMPERATURE = 0.08


class Sample(NamedTuple):
    """A claim with its `Judgement`, or a state alone with its `Reading`."""

    claim: Claim
    label: Judgement | Reading


def sentences_of(procedure: Procedure) -> list[str]:
    """All its states."""
    labels = procedure.labels
    steps = ([*step["done"], step["pending"], step["near_miss"]] for step in labels["steps"])
    return [labels["not_begun"], labels["finished"], *(text for some in steps for text in some)]


def draw_group(
    procedures: Sequence[Procedure], states: dict[str, State], random: Generator
) -> Iterator[Sample]:
    """A true claim, and false ones that differ from it in their state or in their step."""
    procedure, kind = one_of(random, procedures), weighted(random, _KINDS)
    wording, steps = _varied(procedure.wording, random), procedure.labels["steps"]
    if kind in ("done", "pending"):
        stop = int(random.integers(len(steps)))
        text = one_of(random, steps[stop]["done"]) if kind == "done" else steps[stop]["pending"]
    else:
        stop, text = (len(steps) - 1) * (kind == "finished"), procedure.labels[kind]
    quotes = wording.quotes(states[text])
    if not (own := [quote for quote in quotes if quote.stop == stop]):
        return
    truth = Judgement.DONE if kind in ("done", "finished") else Judgement.PENDING
    quote = own[-1] if random.random() < 0.15 else own[0]
    yield Sample(Claim.of(text, quote, wording), truth)

    if kind == "done" and random.random() < 0.7:
        miss = steps[stop]["near_miss"]
        same = (one for one in wording.quotes(states[miss]) if one[:2] == quote[:2])
        yield Sample(Claim.of(miss, next(same), wording), Judgement.UNRELATED)
    others = [quote for quote in quotes if quote.stop != stop]
    if others and random.random() < 0.8:
        yield Sample(Claim.of(text, _likely(others, random), wording), Judgement.UNRELATED)
    if random.random() < 0.3:
        yield from _in_other_work(states[text], procedure, procedures, random)
    if random.random() < 0.3:
        yield Sample(Claim(text), Reading[kind.upper()])


def draw_general(general: Sequence[dict[str, str]], random: Generator) -> Sample:
    """A remark such as "it is finished", or letters that mean nothing and so are no such remark."""
    line = one_of(random, general)
    text, reading = line["text"], Reading[f"ANY_{line['means'].upper()}"]
    if random.random() < 0.2:
        words = ("".join(random.permutation(list(word))) for word in text.split())
        text, reading = " ".join(words), Reading.DONE
    return Sample(Claim(text), reading)


def _varied(wording: Wording, random: Generator) -> Wording:
    """A narrated video may have no manual, and one with a manual may be silent."""
    kept = weighted(random, {"speech": 0.55, "both": 0.4, "steps": 0.05})
    if wording.said and kept == "speech":
        return replace(wording, written=[""] * len(wording.written))
    if kept == "steps":
        return replace(wording, said=[], said_stops=wording.said_stops[:0])
    return wording


def _in_other_work(
    state: State, own: Procedure, procedures: Sequence[Procedure], random: Generator
) -> Iterator[Sample]:
    """Of only a few other procedures, since among many one would really reach the state."""
    others = [other for _ in range(4) if (other := one_of(random, procedures)) is not own]
    if others:
        nearest = max(others, key=lambda one: (one.wording.written_rows @ state.meaning).max())
        wording = _varied(nearest.wording, random)
        quote = _likely(wording.quotes(state), random)
        yield Sample(Claim.of(state.text, quote, wording), Judgement.UNRELATED)


def _likely(quotes: Sequence[Quote], random: Generator) -> Quote:
    chances = softmax(np.array([quote.cosine for quote in quotes]) / _COSINE_TEMPERATURE)
    return quotes[random.choice(len(quotes), p=chances)]
