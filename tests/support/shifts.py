"""Timelines of shifts that are written down, and videos of coloured shifts."""

from stepline import Cycle, Span, Step, Timeline, Video
from stepline.timeline import aligned_step
from tests.support.making import colour_video

COLOURS = ["red", "lime", "blue", "yellow", "magenta"]
GAP_SECONDS = 30


def shift(*cycles, steps=("Wet", "Rub", "Rinse", "Dry"), video=None, gap=GAP_SECONDS):
    """Each cycle is a list of (step number, seconds) or (step number, seconds, confidence).

    There is a gap before and after each. A step is its text, or a dictionary of its fields.
    """
    spans, times, now = [[] for _ in steps], [], gap
    for number, takes in enumerate(cycles, 1):
        start = now
        for step, seconds, *confidence in takes:
            span = Span(
                start=now, end=now + seconds, confidence=[*confidence, 0.9][0], cycle=number
            )
            spans[step - 1].append(span)
            now += seconds
        times.append(Cycle(start=start, end=now))
        now += gap
    fields = [{"text": step} if isinstance(step, str) else step for step in steps]
    placed = [
        aligned_step(Step(number=number, **given), some)
        for number, (given, some) in enumerate(zip(fields, spans, strict=True), 1)
    ]
    return Timeline(
        video=Video(path=video, duration=now),
        steps=placed,
        cycles=times[: len(times) * (len(times) > 1)],
    )


def in_order(*seconds):
    """A cycle that takes these times for its steps. It skips those with none."""
    return [(number, time) for number, time in enumerate(seconds, 1) if time]


def with_fields(timeline, number, **fields):
    steps = list(timeline.steps)
    steps[number - 1] = steps[number - 1].model_copy(update=fields)
    return timeline.model_copy(update={"steps": steps})


def colour_shift(path, cycles, gap=3, **options):
    """A video of cycles as for `shift`, in which each step is a colour and the gaps are black."""
    shots = [("black", gap)]
    for takes in cycles:
        shots += [
            *((COLOURS[number - 1], seconds) for number, seconds, *_ in takes),
            ("black", gap),
        ]
    path.parent.mkdir(parents=True, exist_ok=True)
    return colour_video(path, shots, **options)
