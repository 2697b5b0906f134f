"""Label Studio's `TimelineLabels`. Its frames count from 1, and a range includes its end."""

from pathlib import Path
from urllib.parse import quote, unquote
from xml.sax.saxutils import quoteattr

from pydantic import BaseModel, Field, FiniteFloat

from stepline._support import documents
from stepline.errors import InputError
from stepline.manual import Step
from stepline.timeline import Timeline
from stepline.timeline.formats.labels import Legend, Mark, title_of
from stepline.timeline.steps import Stretch

DEFAULT_FRAME_RATE = 24.0

_CYCLE_LABEL = "Whole cycle"


class _Range(BaseModel):
    start: FiniteFloat
    end: FiniteFloat


class _Value(BaseModel):
    ranges: list[_Range] = []
    timelinelabels: list[str] = []


class _Region(BaseModel):
    value: _Value = _Value()
    score: float | None = Field(default=None, ge=0, le=1)


class _Labelling(BaseModel):
    result: list[_Region] = []
    was_cancelled: bool = False


class _Data(BaseModel):
    video: str = ""
    fps: FiniteFloat = Field(default=DEFAULT_FRAME_RATE, gt=0)
    stepline: str = ""


class _Task(BaseModel):
    data: _Data
    annotations: list[_Labelling] = []
    # An export may give these as ids.
    predictions: list[_Labelling | int] = []


def text(timeline: Timeline, legend: Legend, frame_rate: float) -> str:
    """One task, with the spans as a prediction."""

    def region(name: str, times: Stretch, score: float, label: str) -> dict[str, object]:
        first = round(times.start * frame_rate) + 1
        frames = {"start": first, "end": max(round(times.end * frame_rate), first)}
        kind = {"type": "timelinelabels", "from_name": "steps", "to_name": "video"}
        value = {"ranges": [frames], "timelinelabels": [label]}
        return {"id": name, **kind, "score": score, "value": value}

    regions = [
        region(f"step{step.number}-{number}", span, span.confidence, _label(step))
        for step in timeline.steps
        for number, span in enumerate(step.spans, 1)
    ]
    regions += [
        region(f"cycle{at}", one, 1, _CYCLE_LABEL) for at, one in enumerate(legend.cycles, 1)
    ]
    # Label Studio serves files only from a subfolder of its document root.
    video = timeline.video.path and timeline.video.path.absolute()
    name = quote(f"{video.parent.name}/{video.name}" if video else "", errors="surrogateescape")
    data = {
        "video": f"/data/local-files/?d={name}",
        "fps": frame_rate,
        "stepline": legend.to_line(),
    }
    return documents.to_json(
        [{"data": data, "predictions": [{"model_version": "stepline", "result": regions}]}]
    )


def labelling_config(timeline: Timeline) -> str:
    """The project's interface, which declares each label."""
    names = [*map(_label, timeline.steps), *[_CYCLE_LABEL] * (len(timeline.cycles) > 1)]
    labels = "".join(f"    <Label value={quoteattr(name)}/>\n" for name in names)
    return (
        '<View>\n  <Video name="video" value="$video" frameRate="$fps"/>\n'
        f'  <TimelineLabels name="steps" toName="video">\n{labels}  </TimelineLabels>\n</View>\n'
    )


def read(path: Path) -> tuple[list[Mark], Legend]:
    """Read one task's last annotation, or its prediction if nobody has made any."""
    content = documents.read_json(path)
    if isinstance(content, list) and len(content) != 1:
        raise InputError(
            path, f"expected one Label Studio task, got {len(content)}; export each alone"
        )
    content = content[0] if isinstance(content, list) else content
    if not isinstance(content, dict) or "data" not in content:
        raise InputError(path, "expected a timeline, or Label Studio's JSON export (not JSON-MIN)")
    task = documents.validate(_Task, content, path)
    labellings = [
        labelling
        for labelling in [*task.predictions, *task.annotations]
        if isinstance(labelling, _Labelling)
    ]
    regions = next(
        (labelling.result for labelling in reversed(labellings) if not labelling.was_cancelled), []
    )
    rate, is_checked = (
        task.data.fps,
        any(not labelling.was_cancelled for labelling in task.annotations),
    )
    marks = [
        Mark.titled(
            "Cycle 1" if label == _CYCLE_LABEL else label,
            max(frames.start - 1, 0) / rate,
            frames.end / rate,
            1 if is_checked or region.score is None else region.score,
        )
        for region in regions
        for label in region.value.timelinelabels
        for frames in region.value.ranges
    ]
    marks.sort(key=lambda mark: mark.times or ())
    if task.data.stepline:
        return marks, Legend.parse(task.data.stepline, path)
    return marks, Legend(video=Path(unquote(task.data.video).rpartition("?d=")[2]).name or None)


def _label(step: Step) -> str:
    # Label Studio would fill in `$name` from the task's data.
    return title_of(step).replace("$", "\uff04")
