"""Building a library's answers, with a picture for each step."""

from stepline.library.results import Answer, PlannedStep
from stepline.library.storage.entry import Entry, Pictures
from stepline.library.windows import Window


def window_answer(window: Window, pictures: Pictures) -> Answer:
    """The answer for a window, with one step for each of its takes."""
    entry = window.entry
    frames = dict(enumerate(pictures.takes))
    drawings = dict(enumerate(pictures.manual))
    steps = [
        PlannedStep(
            number=entry.steps[step].number,
            text=entry.steps[step].text,
            start=span.start,
            end=span.end,
            picture=frames.get(take),
            manual_picture=drawings.get(step) or None,
        )
        for take, (step, span) in enumerate(
            entry.takes[window.first : window.last + 1], window.first
        )
    ]
    return Answer(
        video=entry.listing.path,
        start=steps[0].start,
        end=max(step.end for step in steps),
        confidence=min(window.confidence, 1.0),
        steps=steps,
    )


def illustrated(answer: Answer, entry: Entry, pictures: Pictures) -> Answer:
    """A trained planner's answer, with the stored frame that is nearest to each of its steps."""
    frames = list(zip(entry.takes, pictures.takes, strict=False))

    def nearest(step: PlannedStep) -> bytes | None:
        distances = [abs(span.start + span.end - step.start - step.end) for (_, span), _ in frames]
        return frames[distances.index(min(distances))][1] if frames else None

    steps = [step.model_copy(update={"picture": nearest(step)}) for step in answer.steps]
    return answer.model_copy(update={"steps": steps})
