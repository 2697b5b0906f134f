"""One export under way: where it goes, and what it has written and noted."""

import re
import unicodedata
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

from stepline._support.cache import Cache
from stepline._support.outputs import writing
from stepline.errors import InputError
from stepline.manual import Step
from stepline.manual.shortening import cut_between_words
from stepline.timeline import TIMELINE_FILE_NAME, Status, Timeline
from stepline.timeline.same_video import require_same_video
from stepline.timeline.step_words import short_title

_NAME_COLUMNS, _MAX_NAME_LETTERS = 40, 50


@dataclass
class Target:
    """An export to `path`. `source` is the file that the timeline was read from, if any."""

    timeline: Timeline
    path: Path
    source: Path | None
    written: list[Path] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)

    def is_input(self, path: Path) -> bool:
        """Whether `path` is one of the inputs, under this or any other name."""
        return path.exists() and any(file.samefile(path) for file in self._inputs)

    def require_no_input(self, path: Path) -> None:
        """Raise `InputError` if `path` is one of the inputs."""
        if self.is_input(path):
            raise InputError(path, "this is one of the export's inputs; choose another with -o")

    @contextmanager
    def writing(self, path: Path) -> Iterator[Path]:
        """Yield a temporary path that becomes the file `path` of this export."""
        self.require_no_input(path)
        with writing(path, self.notes.append) as temporary:
            yield temporary
        self.written.append(path)

    def write(self, path: Path, content: str | bytes) -> None:
        """Write one file of this export. Text is encoded as UTF-8."""
        with self.writing(path) as temporary:
            temporary.write_bytes(content.encode() if isinstance(content, str) else content)

    @cached_property
    def _inputs(self) -> list[Path]:
        timeline = self.timeline
        files = [self.source, timeline.video.path, timeline.manual]
        files += [image for step in timeline.steps for image in step.images]
        # Another program's file does not name the manual, but the timeline beside it does.
        if self.source and not timeline.manual:
            with suppress(InputError):
                files.append(Timeline.load(self.source.with_name(TIMELINE_FILE_NAME)).manual)
        return [file for file in files if file and file.exists()]

    def keep_inside_video(self) -> None:
        """Trim spans that reach past the video's end, as they may in a file edited by hand."""
        seconds, steps = self.timeline.video.duration, []
        for step in self.timeline.steps:
            if any(span.end > seconds + 1e-3 for span in step.spans):
                self.notes.append(
                    f"Step {step.number} reaches past the video's end, and is cut off."
                )
                spans = [
                    span.model_copy(update={"end": min(span.end, seconds)})
                    for span in step.spans
                    if span.start < seconds
                ]
                step = step.model_copy(
                    update={"spans": spans, "status": step.status if spans else Status.ABSENT}
                )
            steps.append(step)
        self.timeline = self.timeline.model_copy(update={"steps": steps})

    def note_leftovers(self) -> None:
        """Note the files that an earlier export left in this folder. They are never deleted."""
        suffixes = {file.suffix for file in self.written}
        others = set(self.path.glob("[0-9][0-9]*")) - set(self.written)
        if names := sorted(file.name for file in others if file.suffix in suffixes):
            self.notes.append(f"The folder also holds earlier files: {', '.join(names)}.")

    @cached_property
    def video(self) -> Path:
        """The video's file. Raises `InputError` if it is unreadable, or is another video."""
        from stepline.media.video import check_video

        if (path := self.timeline.video.path) is None:
            raise InputError(
                self.source or "timeline", "this format needs the video, but none is named"
            )
        check_video(path)
        require_same_video(self.timeline.video, path, Cache.open())
        return path

    def stem(self, step: Step) -> str:
        """A file name such as `03-fit-the-dowels`, in any script and safe on any file system."""
        title = unicodedata.normalize("NFC", short_title(step))
        text = cut_between_words(title, _NAME_COLUMNS, _MAX_NAME_LETTERS).lower()
        kept = "".join(
            letter if unicodedata.category(letter)[0] in "LMN" else "-" for letter in text
        )
        digits = max(len(str(len(self.timeline.steps))), 2)
        return re.sub("-+", "-", f"{step.number:0{digits}d}-{kept}").rstrip("-")
