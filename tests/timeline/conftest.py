import pytest

from stepline import Cue, Span, Step, Timeline, Video
from stepline.timeline import aligned_step


@pytest.fixture
def timeline(tmp_path):
    """One step that happens twice, one uncertain step and one absent step."""
    twice = [Span(start=70, end=80, confidence=0.6), Span(start=10, end=25.5, confidence=0.9)]
    steps = [
        aligned_step(Step(number=1, text="Sand"), twice, [Cue.TEXT, Cue.SPEECH]),
        aligned_step(Step(number=2, text="Glue"), [Span(start=30, end=50, confidence=0.25)]),
        aligned_step(Step(number=3, text="Paint"), []),
    ]
    return Timeline(video=Video(path=tmp_path / "shelf.mp4", duration=100), steps=steps)
