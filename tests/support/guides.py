"""A timeline with everything that a guide shows."""

from stepline import Span, Step, Timeline, Video
from stepline.timeline import aligned_step
from tests.support.making import colour_pictures, colour_video

GUIDE_FORMATS = ["site", "pdf", "html", "docx", "markdown"]


def bench_timeline(folder):
    """Step 1 is red, step 2 is lime and a guess, step 3 is absent, and step 4 is shown twice."""
    shots = [("red", 2), ("lime", 2), ("blue", 1), ("black", 1), ("red", 1)]
    first = Step(
        number=1,
        text="Join the legs. Tap them home. Caution: mind your fingers.",
        title="Join the legs",
        section="Frame",
        cautions=["Caution: mind your fingers."],
        image=colour_pictures(folder / "pictures", ["white"]) / "1.png",
    )
    steps = [
        (first, [Span(start=0, end=2)]),
        (
            Step(number=2, text="Fit the rail.", section="Frame"),
            [Span(start=2, end=4, confidence=0.2)],
        ),
        (Step(number=3, text="Oil the slats.", section="Seat"), []),
        (
            Step(number=4, text="Lay the slats.", section="Seat"),
            [Span(start=4, end=5), Span(start=6, end=7)],
        ),
    ]
    return Timeline(
        video=Video(path=colour_video(folder / "video.mp4", shots), duration=7),
        steps=[aligned_step(step, spans) for step, spans in steps],
        title="Garden bench",
        tools=["Hex key", "Mallet"],
        parts=["8 dowels"],
    )
