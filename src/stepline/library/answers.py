"""Building a library's answers, with a picture for each step."""

from collections.abc import Callable, Sequence

from stepline.library.results import Answer, MissingStep, Part, PlannedStep
from stepline.library.storage.entry import Entry, Pictures
from stepline.library.windows import Lack, Leg


def answer_of(
    legs: Sequence[Leg],
    pictures_of: Callable[[str], Pictures],
    confidence: float,
    lacks: Lack | None = None,
) -> Answer:
    """With one step for each take. `pictures_of` takes a video's id."""
    steps, parts, missing = [], [], []
    for route, first, end in legs:
        entry, stops = route.entry, route.stops[first:end]
        pictures = pictures_of(entry.listing.id)
        shown = [_planned_step(entry, take, pictures) for _, take in stops if take is not None]
        start, finish = route.window(first, end)
        parts.append(Part(video=entry.listing.path, start=start, end=finish, step_count=len(shown)))
        steps += shown
        absent = (entry.steps[step] for step, take in stops if take is None)
        missing += [MissingStep(number=step.number, text=step.text) for step in absent]
    return Answer(
        **parts[0].model_dump(exclude={"step_count"}),
        confidence=min(confidence, 1.0),
        steps=steps,
        parts=parts,
        missing=missing,
        lacks=lacks,
    )


def _planned_step(entry: Entry, take: int, pictures: Pictures) -> PlannedStep:
    """The `pictures` are empty if the video was removed meanwhile."""
    step, span = entry.takes[take]
    return PlannedStep(
        number=entry.steps[step].number,
        text=entry.steps[step].text,
        start=span.start,
        end=span.end,
        video=entry.listing.path,
        picture=dict(enumerate(pictures.takes)).get(take),
        manual_picture=dict(enumerate(pictures.manual)).get(step) or None,
    )


def illustrated(answer: Answer, entry: Entry, pictures: Pictures) -> Answer:
    """A trained planner's answer, with the stored frame that is nearest to each of its steps."""
    frames = list(zip(entry.takes, pictures.takes, strict=False))

    def nearest(step: PlannedStep) -> bytes | None:
        distances = [abs(span.start + span.end - step.start - step.end) for (_, span), _ in frames]
        return frames[distances.index(min(distances))][1] if frames else None

    steps = [step.model_copy(update={"picture": nearest(step)}) for step in answer.steps]
    return answer.model_copy(update={"steps": steps})
