"""From evidence to each step's spans. The steps of a cycle are placed together."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np

from stepline._support.arrays import Floats
from stepline._support.progress import counted, progress_bar, progress_is_shown, showing_progress
from stepline.alignment import constants
from stepline.alignment.cues.subject import subject_fits
from stepline.alignment.decoding.pins import Pins, bin_at, pins_by_cycle
from stepline.alignment.evidence import Evidence
from stepline.alignment.outcome import Decoding
from stepline.timeline import Cycle

if TYPE_CHECKING:
    from stepline.alignment.model.network import AlignmentModel
    from stepline.alignment.model.presence import PresenceJudge


def decode(
    evidence: Evidence,
    pins: Pins,
    model: "AlignmentModel | None" = None,
    is_doubted: bool = False,
    cycles: Sequence[Cycle] = (),
    judge: "PresenceJudge | None" = None,
) -> Decoding:
    """Place all steps in each of the `cycles`, or once in the whole video.

    The `model` and the `judge` default to the shipped ones. A manual that `is_doubted` was called
    wrong before, and stays so unless a step is pinned.
    """
    # PyTorch takes seconds to import, and most commands never align.
    from stepline.alignment.model.network import shipped_model
    from stepline.alignment.model.presence import PresenceJudge
    from stepline.alignment.placing import place_cycle

    model, judge = model or shipped_model(evidence), judge or PresenceJudge.shipped()
    edges = evidence.bins.edges
    cycles = cycles or [Cycle(start=edges[0], end=edges[-1])]
    by_cycle = pins_by_cycle(pins, cycles)
    cycles = _around(cycles, by_cycle, edges)
    match = _match_probability(model, evidence, pins, cycles, is_doubted)
    middles, placed = (edges[:-1] + edges[1:]) / 2, []
    probabilities = np.zeros((evidence.step_count, len(middles)), np.float32)
    with (
        showing_progress(progress_is_shown() and len(cycles) >= constants.MANY_CYCLES),
        progress_bar(
            f"Placing the steps of {counted(len(cycles), 'cycle')}", len(cycles)
        ) as report,
    ):
        for cycle, cycle_pins in zip(cycles, by_cycle, strict=True):
            outcome, reading = place_cycle(model, judge, evidence, cycle, cycles, cycle_pins, match)
            inside = slice(*evidence.bins.indices(cycle.start, cycle.end))
            probabilities[:, inside] = reading.probabilities_at(middles[inside])
            placed.append(outcome)
            report(len(placed))
    gains = reading.pin_gains() * (len(cycles) == 1)
    gains[list(pins)] = 0
    suggested = int(gains.argmax()) if gains.max() > constants.MIN_PIN_GAIN else None
    return Decoding(placed, probabilities, suggested, match, evidence.example_seconds())


def _match_probability(
    model: "AlignmentModel",
    evidence: Evidence,
    pins: Pins,
    cycles: Sequence[Cycle],
    is_doubted: bool,
) -> float:
    # Whoever pins a step has seen it in the video.
    if any(pin.spans or pin.moments for pin in pins.values()):
        return 1.0
    longest = sorted(cycles, key=lambda cycle: -cycle.duration)[: constants.MATCHED_CYCLES]
    fits = (subject_fits(evidence.during(cycle.start, cycle.end)) for cycle in longest)
    match = max(map(model.match.probability, fits))
    return min(match, constants.MIN_MATCH_PROBABILITY) if is_doubted else match


def _around(cycles: Sequence[Cycle], pins: Sequence[Pins], edges: Floats) -> list[Cycle]:
    """The cycles, each grown to hold what is pinned in it. Its neighbours make room."""
    times = np.array([(cycle.start, cycle.end) for cycle in cycles])
    for index, cycle_pins in enumerate(pins):
        held = [*times[index]]
        for pin in cycle_pins.values():
            held += [time for span in pin.spans for time in span]
            beside = (moment for moment in pin.moments if not held[0] <= moment <= held[1])
            held += [time for moment in beside for time in edges[bin_at(moment, edges) :][:2]]
        start, end = times[index] = min(held), max(held)
        before, after = times[:index], times[index + 1 :]
        before[(before[:, 0] < start) & (start < before[:, 1]), 1] = start
        after[(after[:, 0] < end) & (end < after[:, 1]), 0] = end
    pairs = zip(cycles, times.tolist(), strict=True)
    return [cycle.model_copy(update={"start": start, "end": end}) for cycle, (start, end) in pairs]
