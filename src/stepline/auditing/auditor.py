"""From timelines to an `Audit`."""

from collections.abc import Iterator, Mapping, Sequence
from statistics import median

from stepline.auditing.results import Audit, AuditedCycle, AuditedStep, Result, Verdict
from stepline.auditing.sources import Source, Timelines, read_sources, shared_steps
from stepline.auditing.verdicts import CycleView, judge_steps, missing_place
from stepline.errors import InputError
from stepline.manual import Step
from stepline.manual.standard import contradiction, standard_of
from stepline.timeline.cycles import split_cycles
from stepline.timeline.lineup import SharedStep, line_up

# Without examples, a step's usual time is its median, once it was surely done this often.
_MIN_PEERS = 3


def audit(timelines: Timelines) -> Audit:
    """Say for each cycle what was done, skipped or rushed. No model is loaded.

    Timelines are read as they are now, with any corrections.

    Args:
        timelines: One or several of these: a `Timeline`, anything that `read_timeline` reads, or a
            folder with timelines anywhere below it.

    Raises:
        InputError: There is no timeline, one cannot be read, they are not all of one manual, or a
            step's least time is above its greatest.
    """
    return audit_strictly(read_sources(timelines))


def audit_strictly(sources: Sequence[Source]) -> Audit:
    """Raises `InputError` unless they are of one manual, whose standard can be met."""
    for source in sources:
        for step in source.timeline:
            if cause := contradiction(standard_of(step)):
                raise InputError(source.label, f"step {step.number}: {cause}")
    return audit_sources(sources, shared_steps(sources))


def audit_sources(sources: Sequence[Source], steps: Mapping[str, Step]) -> Audit:
    """Of timelines that are known to be of the manual whose `steps` these are, by origin.

    The steps that a person added to any of them are audited too.
    """
    shared = line_up([source.timeline for source in sources], list(steps))
    views = [
        [
            CycleView.of(part, len(source.timeline.cycles) == 1)
            for part in split_cycles(source.timeline)
        ]
        for source in sources
    ]
    medians = _medians(shared, views)
    cycles: list[AuditedCycle] = []
    for at, source in enumerate(sources):
        usual = [
            step.example_seconds or medians.get((at, index))
            for index, step in enumerate(source.timeline)
        ]
        cycles += _cycles(source, views[at], usual, [step.indices.get(at) for step in shared])
    printed = [steps[step.origin] if step.origin else _as_added(step, sources) for step in shared]
    return Audit(steps=[_printed(step, at) for at, step in enumerate(printed, 1)], cycles=cycles)


def _medians(
    shared: Sequence[SharedStep], views: Sequence[Sequence[CycleView]]
) -> dict[tuple[int, int], float]:
    """By a source's index, and the step's index there."""
    medians: dict[tuple[int, int], float] = {}
    for step in shared:
        seen = (view.steps[index] for at, index in step.indices.items() for view in views[at])
        if len(times := [one.seconds for one in seen if one.seconds]) >= _MIN_PEERS:
            medians |= dict.fromkeys(step.indices.items(), median(times))
    return medians


def _as_added(step: SharedStep, sources: Sequence[Source]) -> Step:
    """As the first video that has it gives it."""
    at, index = min(step.indices.items())
    return sources[at].timeline.steps[index]


def _printed(step: Step, number: int) -> Step:
    return Step(number=number, text=step.text).model_copy(update=standard_of(step)._asdict())


def _cycles(
    source: Source,
    views: Sequence[CycleView],
    usual: list[float | None],
    indices: Sequence[int | None],
) -> Iterator[AuditedCycle]:
    """`indices` say where its timeline has each of the audit's steps."""
    ended = None
    for number, view in enumerate(views, 1):
        judged, steps, (start, end) = judge_steps(view, usual), [], view.extent
        for step_number, index in enumerate(indices, 1):
            step = _dropped(view) if index is None else judged[index]
            steps.append(step.model_copy(update={"number": step_number}))
        yield AuditedCycle(
            video=source.timeline.video.path,
            name=source.name.as_posix(),
            group="/".join(source.name.parent.parts),
            cycle=number,
            start=start,
            end=end,
            idle_seconds=None if ended is None else round(max(start - ended, 0), 3),
            result=_result(steps),
            steps=steps,
        )
        ended = end


def _dropped(view: CycleView) -> AuditedStep:
    """It was dropped from this video's manual or added to another's, so its lack is no fault."""
    start, end = missing_place(view, 0)
    return AuditedStep(number=1, verdict=Verdict.SKIPPED, start=start, end=end)


def _result(steps: Sequence[AuditedStep]) -> Result:
    if any(step.is_fault for step in steps):
        return Result.FAIL
    return Result.REVIEW if any(step.verdict is Verdict.UNSURE for step in steps) else Result.PASS
