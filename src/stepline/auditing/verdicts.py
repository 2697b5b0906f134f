"""Judging the steps of one cycle. Whatever is in doubt is `unsure`, and counts for nothing else."""

from collections.abc import Sequence
from itertools import pairwise
from statistics import median
from typing import NamedTuple

from stepline.auditing.limits import Limits
from stepline.auditing.results import AuditedStep, Doubt, Mark, Verdict
from stepline.manual.standard import standard_of
from stepline.timeline import AlignedStep, Span, Timeline
from stepline.timeline.cycles import is_in_doubt
from stepline.timeline.steps import MIN_FOUND_CONFIDENCE

# A cycle that lies within this share of its length from the video's edge may go on beyond it.
_EDGE_SHARE = 0.1
# So much is shown on either side of the moment at which a step is missing.
_CONTEXT_SECONDS = 4.0
_MIN_PACE_STEPS = 3
# A span of this confidence is no part of its neighbour, even if its step is in doubt.
_SURE_PLACE = 0.85


class Seen(NamedTuple):
    """A step with the `spans` that it was surely done in, in order. In `doubt` it has none."""

    step: AlignedStep
    spans: list[Span]
    doubt: Doubt | None

    @property
    def seconds(self) -> float | None:
        """None if it was not surely done, or if it stands for several of the manual's steps."""
        if not self.spans or len(self.step.origins) > 1:
            return None
        ends = [0.0, *(span.end for span in self.spans)]
        # Where a step's own spans overlap, the time counts once.
        parts = (span.end - max(span.start, *ends[: at + 1]) for at, span in enumerate(self.spans))
        return round(sum(max(part, 0) for part in parts), 3)


class CycleView(NamedTuple):
    """One cycle's `steps`, and whether the recording may have missed its start or its end."""

    part: Timeline
    steps: list[Seen]
    may_lack_start: bool
    may_lack_end: bool

    @classmethod
    def of(cls, part: Timeline, is_alone: bool) -> "CycleView":
        """A video that shows one cycle alone is taken as a whole take, unless much is missing."""
        steps, [cycle] = [_seen(step, part.mismatch) for step in part], part.cycles
        # In a shift, what is guessed before the first sure step may be of steps that are cut off.
        done = [
            at for at, seen in enumerate(steps) if (seen.step.spans if is_alone else seen.spans)
        ]
        start, end = _extent(part, steps)
        reach, least_missing = _EDGE_SHARE * cycle.duration, 2 if is_alone else 0
        missing = range(min(done, default=0)), range(max(done, default=len(steps)) + 1, len(steps))
        is_at_edge = start <= reach, end >= part.video.duration - reach
        lacks = [
            at_edge and len(indices) >= least_missing
            for at_edge, indices in zip(is_at_edge, missing, strict=True)
        ]
        for index in (index for side in (0, 1) if lacks[side] for index in missing[side]):
            if "times" not in (step := steps[index].step).edited:
                steps[index] = Seen(step, [], Doubt.CUT_OFF if not step.spans else Doubt.EVIDENCE)
        return cls(part, steps, lacks[0], lacks[1])

    @property
    def extent(self) -> tuple[float, float]:
        """The cycle's times. A single take runs from its first step to its last."""
        return _extent(self.part, self.steps)


def judge_steps(view: CycleView, usual_seconds: Sequence[float | None]) -> list[AuditedStep]:
    """For each of the timeline's steps, which usually takes that long."""
    ratios = [
        seen.seconds / usual if seen.seconds and usual else None
        for seen, usual in zip(view.steps, usual_seconds, strict=True)
    ]
    moved, judged = _out_of_order(view.steps), []
    for index, (seen, usual) in enumerate(zip(view.steps, usual_seconds, strict=True)):
        others = [ratio for at, ratio in enumerate(ratios) if ratio and at != index]
        standard = standard_of(seen.step)
        limits = Limits.of(standard, usual, median(others) if len(others) >= _MIN_PACE_STEPS else 1)
        doubt = seen.doubt or _doubt_of_time(view, index, limits)
        if index in moved and not doubt and not _is_surely_placed(seen):
            doubt = Doubt.EVIDENCE
        if doubt or not seen.spans:
            verdict = Verdict.UNSURE if doubt else Verdict.SKIPPED
            is_fault = not doubt and not standard.optional
            judged.append(_audited(view, index, verdict=verdict, doubt=doubt, is_fault=is_fault))
            continue
        applies = {
            Mark.RUSHED: bool(seen.seconds and seen.seconds < limits.least),
            Mark.SLOW: bool(seen.seconds and seen.seconds > limits.most),
            Mark.REPEATED: _is_repeated(seen, view.steps),
            Mark.OUT_OF_ORDER: index in moved,
        }
        faults = [Mark.RUSHED, Mark.OUT_OF_ORDER, *[Mark.SLOW] * limits.is_most_set]
        marks = [mark for mark in Mark if applies[mark]]
        fields = {
            "seconds": seen.seconds,
            "marks": marks,
            "is_fault": any(map(applies.get, faults)),
        }
        judged.append(_audited(view, index, verdict=Verdict.DONE, **fields))
    return judged


def _seen(step: AlignedStep, is_mismatch: bool) -> Seen:
    is_set = "times" in step.edited
    if is_in_doubt(step) or (is_mismatch and not is_set):
        return Seen(step, [], Doubt.EVIDENCE)
    sure = [span for span in step.spans if is_set or span.confidence >= MIN_FOUND_CONFIDENCE]
    return Seen(step, sorted(sure or step.spans[:1], key=lambda span: span.start), None)


def _is_surely_placed(seen: Seen) -> bool:
    """Steps that look alike get each other's place, so it takes more to accuse one of its order."""
    return "times" in seen.step.edited or any(span.confidence >= _SURE_PLACE for span in seen.spans)


def _extent(part: Timeline, steps: Sequence[Seen]) -> tuple[float, float]:
    [cycle], spans = part.cycles, [span for seen in steps for span in seen.spans or seen.step.spans]
    if spans and (cycle.start, cycle.end, cycle.edited) == (0, part.video.duration, False):
        return min(span.start for span in spans), max(span.end for span in spans)
    return cycle.start, cycle.end


def _doubt_of_time(view: CycleView, index: int, limits: Limits) -> Doubt | None:
    """Of a step whose time would count against it, but may not be its true time."""
    seen, (start, end) = view.steps[index], view.extent
    if not (seconds := seen.seconds) or limits.least <= seconds <= limits.most:
        return None
    is_short = seconds < limits.least
    is_first, is_last = seen.spans[0].start <= start, seen.spans[-1].end >= end
    if "times" in seen.step.edited:
        return None
    if is_short and ((is_first and view.may_lack_start) or (is_last and view.may_lack_end)):
        return Doubt.CUT_OFF
    if all(span.confidence == 1 for span in seen.spans):
        return None
    if limits.is_close_call(seconds):
        return Doubt.TIME
    beside = [
        one for one in view.steps[max(index - 1, 0) : index + 2] if one.doubt is Doubt.EVIDENCE
    ]
    if not is_short:
        # A neighbour that was not found may have been done in this step's time.
        return (
            Doubt.TIME if limits.is_most_set and any(not one.step.spans for one in beside) else None
        )
    # Time that was only guessed to be a neighbour's may be this step's, as may its own weak spans.
    guessed = [
        span for one in beside for span in one.step.spans[:1] if span.confidence < _SURE_PLACE
    ]
    guessed += [span for span in seen.step.spans if span not in seen.spans]
    return Doubt.TIME if seconds + sum(span.duration for span in guessed) >= limits.least else None


def _is_repeated(seen: Seen, steps: Sequence[Seen]) -> bool:
    """A pause in the middle of a step does not make it two."""
    middles = [
        (span.start + span.end) / 2 for one in steps if one is not seen for span in one.spans
    ]
    gaps = [(early.end, late.start) for early, late in pairwise(seen.spans)]
    return any(start <= middle <= end for start, end in gaps for middle in middles)


def _out_of_order(steps: Sequence[Seen]) -> set[int]:
    """The indices of the fewest steps without which the rest, at some span each, are in order."""
    bound = {
        index
        for index, seen in enumerate(steps)
        if seen.spans and not standard_of(seen.step).any_order
    }
    runs: list[tuple[float, list[int]]] = [(0, [])]
    for index in sorted(bound):
        earlier = list(runs)
        for span in steps[index].spans:
            longest = max((run for start, run in earlier if start <= span.start), key=len)
            runs.append((span.start, [*longest, index]))
    longest = max((run for _, run in runs), key=len)
    return bound - set(longest)


def _audited(view: CycleView, index: int, **findings: object) -> AuditedStep:
    step, spans, _ = view.steps[index]
    start, end = (
        (step.spans[0].start, step.spans[0].end) if step.spans else missing_place(view, index)
    )
    return AuditedStep.model_validate(
        findings
        | {"number": step.number, "start": start, "end": end}
        | {"spans": sorted((span.start, span.end) for span in spans or step.spans)}
        | {"confidence": step.spans[0].confidence if step.spans else None}
    )


def missing_place(view: CycleView, index: int) -> tuple[float, float]:
    """Around the time between the steps that come before and after this index."""
    before = [seen.step.spans[0].end for seen in view.steps[:index] if seen.step.spans]
    after = [seen.step.spans[0].start for seen in view.steps[index:] if seen.step.spans]
    first, last = sorted([[view.extent[0], *before][-1], [*after, view.extent[1]][0]])
    return max(first - _CONTEXT_SECONDS, 0), min(last + _CONTEXT_SECONDS, view.part.video.duration)
