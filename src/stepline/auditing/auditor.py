"""From timelines to an `Audit`."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from statistics import median

from stepline.auditing.results import Audit, AuditedCycle, AuditedStep, Result, Verdict
from stepline.auditing.sources import Source, Timelines, read_sources, shared_steps
from stepline.auditing.verdicts import CycleView, judge_steps, missing_place
from stepline.errors import InputError
from stepline.manual import Step
from stepline.manual.standard import contradiction, standard_of
from stepline.timeline import AlignedStep
from stepline.timeline.cycles import split_cycles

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
    steps = shared_steps(sources)
    return audit_sources(
        sources, {key: _printed(step, at) for at, (key, step) in enumerate(steps.items(), 1)}
    )


def audit_sources(sources: Sequence[Source], steps: Mapping[str, Step]) -> Audit:
    """Of timelines that are known to be of the manual whose `steps` these are, by origin."""
    views = [
        [
            CycleView.of(part, len(source.timeline.cycles) == 1)
            for part in split_cycles(source.timeline)
        ]
        for source in sources
    ]
    times: dict[tuple[str, ...], list[float]] = defaultdict(list)
    for seen in (seen for some in views for view in some for seen in view.steps):
        times[tuple(seen.step.origins)] += [seen.seconds] if seen.seconds else []
    medians = {key: median(some) for key, some in times.items() if len(some) >= _MIN_PEERS}
    cycles: list[AuditedCycle] = []
    for source, source_views in zip(sources, views, strict=True):
        usual = [
            step.example_seconds or medians.get(tuple(step.origins)) for step in source.timeline
        ]
        cycles += _cycles(source, source_views, usual, list(steps))
    return Audit(steps=list(steps.values()), cycles=cycles)


def _printed(step: AlignedStep, number: int) -> Step:
    return Step(number=number, text=step.text).model_copy(update=standard_of(step)._asdict())


def _cycles(
    source: Source, views: Sequence[CycleView], usual: list[float | None], origins: Sequence[str]
) -> Iterator[AuditedCycle]:
    indices = {
        origin: index for index, step in enumerate(source.timeline) for origin in step.origins
    }
    ended = None
    for number, view in enumerate(views, 1):
        judged, steps, (start, end) = judge_steps(view, usual), [], view.extent
        for step_number, origin in enumerate(origins, 1):
            step = judged[indices[origin]] if origin in indices else _dropped(view)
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
    """A person has said that it is no step of this video's manual, so its lack is no fault."""
    start, end = missing_place(view, 0)
    return AuditedStep(number=1, verdict=Verdict.SKIPPED, start=start, end=end)


def _result(steps: Sequence[AuditedStep]) -> Result:
    if any(step.is_fault for step in steps):
        return Result.FAIL
    return Result.REVIEW if any(step.verdict is Verdict.UNSURE for step in steps) else Result.PASS
