"""One export under way: where it goes, and what it has written and noted."""

import re
import unicodedata
from dataclasses import dataclass, field
from pathlib import Path

from stepline.errors import InputError
from stepline.manual import Step
from stepline.timeline import Status, Timeline

_MAX_NAME_LETTERS = 40


@dataclass
class Target:
    """`source` is the timeline's own file, if it came from one."""

    timeline: Timeline
    path: Path
    source: Path | None
    written: list[Path] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)

    def claim(self, path: Path) -> Path:
        """`path`, unless writing it would destroy an input under this or any other name."""
        timeline = self.timeline
        inputs = [
            timeline.video.path,
            timeline.manual,
            self.source,
            *(own.image for own in timeline.steps),
        ]
        if path.exists() and any(own and own.exists() and own.samefile(path) for own in inputs):
            raise InputError(path, "this is one of the export's inputs; choose another with -o")
        self.written.append(path)
        return path

    def keep_inside_video(self) -> None:
        """Cut off what a timeline that was edited by hand has past the video's end."""
        seconds, steps = self.timeline.video.duration, []
        for step in self.timeline.steps:
            if any(own.end > seconds + 1e-3 for own in step.spans):
                self.notes.append(
                    f"Step {step.number} reaches past the video's end, and is cut off."
                )
                spans = [
                    own.model_copy(update={"end": min(own.end, seconds)})
                    for own in step.spans
                    if own.start < seconds
                ]
                step = step.model_copy(
                    update={"spans": spans, "status": step.status if spans else Status.ABSENT}
                )
            steps.append(step)
        self.timeline = self.timeline.model_copy(update={"steps": steps})

    def note_leftovers(self) -> None:
        """Files of an earlier export into this folder are not ours to delete."""
        suffixes = {own.suffix for own in self.written}
        others = set(self.path.glob("[0-9][0-9]*")) - set(self.written)
        if names := sorted(own.name for own in others if own.suffix in suffixes):
            self.notes.append(f"The folder also holds earlier files: {', '.join(names)}.")

    @property
    def video(self) -> Path:
        """Raises `InputError` unless it can be read."""
        from stepline.media.video import check_video

        if (path := self.timeline.video.path) is None:
            raise InputError(
                self.source or "timeline", "this format needs the video, but none is named"
            )
        check_video(path)
        return path

    def stem(self, step: Step) -> str:
        """`03-fit-the-dowels`: letters of any script, and nothing that a file system minds."""
        text = unicodedata.normalize("NFC", step.text or "").lower()
        kept = "".join(own if unicodedata.category(own)[0] in "LMN" else "-" for own in text)
        digits = max(len(str(len(self.timeline.steps))), 2)
        return re.sub("-+", "-", f"{step.number:0{digits}d}-{kept[:_MAX_NAME_LETTERS]}").rstrip("-")
