"""Checking the finder's cycles against the model, which knows the steps one by one.

The finder leans on changes of scene. It can therefore take two cycles by one person for one, other
work for a cycle, and a step or a cycle that looks unlike the rest for other work.
"""

from collections.abc import Iterator, Sequence
from functools import cache, partial
from itertools import pairwise
from statistics import median

import numpy as np

from stepline._support.arrays import Floats, unit_rows
from stepline._support.progress import progress_bar, progress_is_shown, showing_progress
from stepline.alignment import constants
from stepline.alignment.cycles.looks import look_for_cycles
from stepline.alignment.cycles.network import PHASES, CycleFinder
from stepline.alignment.cycles.opinions import Opinion
from stepline.alignment.evidence import Evidence
from stepline.alignment.model.network import AlignmentModel
from stepline.timeline import Cycle


class Checks:
    """For one video's `evidence`."""

    def __init__(self, evidence: Evidence, finder: CycleFinder, model: AlignmentModel) -> None:
        self._evidence, self._finder = evidence, finder
        self._read = cache(partial(Opinion.of, model, evidence))
        self._clear_agreement = constants.CLEAR_AGREEMENTS[not evidence.examples]

    def checked(self, cycles: Sequence[Cycle]) -> list[Cycle]:
        """The cycles divided, dropped, joined, added to and grown where the model says so."""
        if len(cycles) < 2:
            return list(cycles)
        if not self._are_several(cycles):
            return [_both(cycles[0], cycles[-1])]
        with (
            showing_progress(progress_is_shown() and len(cycles) >= constants.MANY_CYCLES),
            progress_bar("Checking the cycles", len(cycles)) as report,
        ):
            parts = []
            for done, cycle in enumerate(cycles):
                parts += self._parts(cycle)
                report(done)
            parts = self._joined(self._without_other_work(parts))
            return self._grown(sorted([*parts, *self._missed(parts)], key=lambda one: one.start))

    def _found(self, cycle: Cycle) -> float:
        return self._read(cycle).found

    def _are_several(self, cycles: Sequence[Cycle]) -> bool:
        whole = _both(cycles[0], cycles[-1])
        share = sum(cycle.duration for cycle in cycles) / whole.duration
        if share < constants.MIN_CHECKED_SHARE:
            return True
        if max(map(self._found, cycles)) < constants.MIN_CYCLE_SHARE:
            return False
        found, new_starts, *_ = self._read(whole)
        if len(cycles) == 2 and new_starts < constants.MIN_NEW_CYCLES[not self._evidence.examples]:
            return False
        # The parts of one take are each read worse than the whole.
        return new_starts > constants.LIKELY or any(self._found(cycle) > found for cycle in cycles)

    def _parts(self, cycle: Cycle) -> list[Cycle]:
        """Of a cycle in which the model expects a new start, read alone."""
        seen, whole = self._evidence.during(cycle.start, cycle.end), self._read(cycle)
        if whole.new_starts < min(constants.MIN_NEW_CYCLES) or len(seen.bins.edges) < 4 * PHASES:
            return [cycle]
        parts, is_too_coarse = look_for_cycles(seen, self._finder)
        if len(parts) > 1 and not is_too_coarse and self._are_several(parts):
            return parts
        halves = look_for_cycles(seen, self._finder, 2).cycles
        least = constants.MIN_HALF_SHARE * max(whole.found, constants.LIKELY)
        return halves if min(map(self._found, halves)) > least else [cycle]

    def _without_other_work(self, cycles: list[Cycle]) -> list[Cycle]:
        """Where the cues are clear, they hardly agree with the steps that are read into it.

        Nor do they in a part of a cycle that is read alone, so each is also read with a neighbour.
        """
        agreements = [self._read(cycle).agreement(cycle) for cycle in cycles]
        if (clear := np.quantile(agreements, 0.8, method="higher")) < self._clear_agreement:
            return cycles
        least, kept = constants.MIN_AGREEMENT_SHARE * clear, []
        for index, cycle in enumerate(cycles):
            near = cycles[max(index - 1, 0) : index + 2]
            contexts = [cycle, *(_both(cycle, one) for one in near if _are_near(cycle, one))]
            if any(self._read(context).agreement(cycle) >= least for context in contexts):
                kept.append(cycle)
        return kept

    def _joined(self, cycles: list[Cycle]) -> list[Cycle]:
        kept: list[Cycle] = []
        for cycle in cycles:
            while kept and self._are_one(kept[-1], cycle):
                cycle = _both(kept.pop(), cycle)
            kept.append(cycle)
        return kept

    def _are_one(self, early: Cycle, late: Cycle) -> bool:
        """Whether one carries on after a break, or is only a few steps that are done again."""
        are_whole = [self._found(cycle) > constants.WHOLE_CYCLE_SHARE for cycle in (early, late)]
        has_break = late.start - early.end > constants.SAME_PLACE * _both(early, late).duration
        # Well apart from a whole cycle, a few steps are a cycle that was given up.
        if all(are_whole) or (any(are_whole) and has_break) or not _are_near(early, late):
            return False
        together = self._read(_both(early, late))
        if min(map(together.agreement, (early, late))) < self._clear_agreement:
            return False
        shown = [together.shown(cycle) for cycle in (early, late)]
        places = (np.arange(len(shown[0])) + 0.5) / len(shown[0])
        first, second = (some @ places / (some.sum() + 1e-6) for some in shown)
        # The video's start leaves a cycle's last steps and its end the first ones, and both of
        # those go back in the manual.
        shared = np.minimum(*shown).mean()
        return shared < constants.MAX_SHARED_STEPS_SHARE and first < second + constants.SAME_PLACE

    def _missed(self, cycles: Sequence[Cycle]) -> Iterator[Cycle]:
        """Those in the gaps that the model reads not much worse than the others."""
        share = constants.MIN_MISSED_SHARE
        least_seconds = constants.MIN_MISSED_LENGTH * median(cycle.duration for cycle in cycles)
        least_found = max(share * median(map(self._found, cycles)), constants.MIN_MISSED_FOUND)
        usual = median(self._read(cycle).agreement(cycle) for cycle in cycles)
        for start, end in (gap for gap in self._gaps(cycles) if gap[1] - gap[0] > least_seconds):
            for cycle in look_for_cycles(self._evidence.during(start, end), self._finder).cycles:
                opinion = self._read(cycle)
                if opinion.found > least_found and opinion.agreement(cycle) > share * max(usual, 1):
                    yield cycle

    def _grown(self, cycles: list[Cycle]) -> list[Cycle]:
        """Movement at a gap's edge goes to the cycle beside it, if a step is found there."""
        for index, gap in enumerate(self._gaps(cycles)):
            sides = (at for at in (index - 1, index) if 0 <= at < len(cycles))
            grown = {at: self._into(gap, cycles[at], is_forward=at < index) for at in sides}
            gains = {
                at: self._found(cycle) - self._found(cycles[at]) for at, cycle in grown.items()
            }
            if (
                gains[best := max(gains, key=gains.__getitem__)]
                > constants.MIN_GROWTH_GAIN / self._evidence.step_count
            ):
                cycles[best] = grown[best]
        return cycles

    def _into(self, gap: tuple[float, float], cycle: Cycle, is_forward: bool) -> Cycle:
        """The cycle with as much of the gap as is near, and goes on changing."""
        reach = constants.MAX_GROWTH_SHARE * cycle.duration
        start, end = max(gap[0], cycle.start - reach), min(gap[1], cycle.end + reach)
        if end - start < cycle.duration / constants.CYCLE_BINS:
            return cycle
        inside, beside = (
            self._evidence.during(cycle.start, cycle.end),
            self._evidence.during(start, end),
        )
        order = 1 if is_forward else -1
        is_still = _changes(beside)[::order] < constants.MAX_STILL_SHARE * _changes(inside).mean()
        if not (moving := int(np.append(is_still, True).argmax())):
            return cycle
        edge = round(float(beside.bins.edges[::order][moving + 1]), 6)
        return cycle.model_copy(
            update={"end": min(edge, end)} if is_forward else {"start": max(edge, start)}
        )

    def _gaps(self, cycles: Sequence[Cycle]) -> list[tuple[float, float]]:
        """Before each cycle, and after the last."""
        first, last = self._evidence.bins.edges[[0, -1]].tolist()
        times = [first, *(time for cycle in cycles for time in (cycle.start, cycle.end)), last]
        return list(pairwise(times))[::2]


def _changes(evidence: Evidence) -> Floats:
    """[T - 1] how far each bin's embeddings are from the next one's."""
    steps = [
        np.linalg.norm(np.diff(unit_rows(rows), axis=0), axis=1) for rows in evidence.embeddings
    ]
    return np.mean(steps, axis=0)


def _both(one: Cycle, other: Cycle) -> Cycle:
    return Cycle(start=min(one.start, other.start), end=max(one.end, other.end))


def _are_near(one: Cycle, other: Cycle) -> bool:
    """Whether two different cycles can be read together, without being lost in their gap."""
    busy = one.duration + other.duration
    return one != other and busy > constants.LEAST_TASK_SHARE * _both(one, other).duration
