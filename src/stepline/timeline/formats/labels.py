"""What the exchange formats share: titles, and a legend that makes a file a whole timeline."""

import json
import os
import re
from pathlib import Path
from typing import NamedTuple, Self

from pydantic import BaseModel, Field, FiniteFloat, PositiveInt

from stepline._support import documents
from stepline.errors import InputError
from stepline.manual import MAX_STEPS, Step
from stepline.manual.core import front_matter, is_unset, with_images
from stepline.manual.outline import Outline
from stepline.manual.wording import Standard
from stepline.timeline import Cycle, Timeline
from stepline.timeline.core import SHA256_PATTERN
from stepline.timeline.step_words import one_line, short_title

LEGEND_FORMAT = "stepline.legend/1"
AGAIN = " (again)"

_LEGEND_FIELDS = ("number", "text", *Outline._fields, *Standard._fields)
_NUMBERED = re.compile(
    r"(?:step\s*(\d{1,9})\b(?:[.:)]| [-\u2013] )?|(\d{1,9})(?:\.0$|[.:)](?=\s|$)| [-\u2013] |$))"
    r"\s*(.*)",
    re.IGNORECASE,
)
_IN_CYCLE = re.compile(r"cycle (\d{1,9})(?:: ((?:step )?\d.*))?", re.IGNORECASE)


class Mark(NamedTuple):
    """One row, cue or annotation of a file. Without `times` it only names a step.

    It may say which `cycle` it is in. With neither a number nor a text, it is that cycle itself.
    """

    number: int | None
    text: str
    times: tuple[float, float] | None
    confidence: float = 1.0
    cycle: int | None = None
    is_unsure: bool = False

    @property
    def is_cycle(self) -> bool:
        """Whether it gives a cycle's times."""
        return self.cycle is not None and self.number is None and not self.text

    @classmethod
    def titled(cls, title: str, start: float, end: float, confidence: float = 1.0) -> Self:
        """A mark whose number and text are parsed from a title such as `3. Fit the dowels`."""
        text = one_line(title).removesuffix(AGAIN)
        if match := _IN_CYCLE.fullmatch(text):
            return cls.titled(match[2] or "", start, end, confidence)._replace(cycle=int(match[1]))
        if match := _NUMBERED.fullmatch(text):
            return cls(int(match[1] or match[2]), match[3], (start, end), confidence)
        return cls(None, text, (start, end), confidence)


class Legend(BaseModel):
    """The video and the full list of steps, stored in an exported file. Paths are as written."""

    video: str | None = None
    duration: FiniteFloat | None = Field(default=None, gt=0)
    sha256: str | None = Field(default=None, pattern=SHA256_PATTERN)
    steps: list[Step] = Field(default_factory=list, max_length=MAX_STEPS)
    cycles: list[Cycle] = Field(default_factory=list, exclude_if=is_unset)
    # By step number, the cycles in which it is in doubt. Without that, no mark would mean a skip.
    unsure: dict[int, list[PositiveInt]] = Field(default_factory=dict, exclude_if=is_unset)
    title: str | None = None
    tools: tuple[str, ...] = Field(default=(), exclude_if=is_unset)
    parts: tuple[str, ...] = Field(default=(), exclude_if=is_unset)

    @classmethod
    def of(cls, timeline: Timeline, folder: Path) -> Self:
        """The timeline's legend, with paths relative to `folder`."""
        video = documents.link_name(timeline.video.path, folder) if timeline.video.path else None
        steps = [
            with_images(
                Step(**{name: getattr(step, name) for name in _LEGEND_FIELDS}),
                (Path(documents.link_name(image, folder)) for image in step.images),
            )
            for step in timeline.steps
        ]
        unsure = {step.number: step.unsure_cycles for step in timeline if step.unsure_cycles}
        cycles = timeline.cycles if timeline.cycles[1:] else []
        return cls(
            **timeline.video.model_dump(exclude={"path"}),
            video=video,
            steps=steps,
            cycles=cycles,
            unsure=unsure,
            **front_matter(timeline),
        )

    def without_far_paths(self, folder: Path) -> Self:
        """Without paths that would reveal the user's folders, for a file in `folder` to publish."""
        video = self.video and (
            self.video if _is_near(self.video, folder) else Path(self.video).name
        )
        steps = [
            with_images(step, (image for image in step.images if _is_near(image, folder)))
            for step in self.steps
        ]
        return self.model_copy(update={"video": video, "steps": steps})

    @classmethod
    def parse(cls, text: str, path: Path) -> Self:
        """Parse what `to_line` wrote into the file at `path`."""
        try:
            content = documents.parse_json(text, path)
            found = content["format"]
        except (InputError, KeyError, TypeError) as error:
            raise InputError(path, "its note from stepline is damaged; delete that note") from error
        documents.require_format(path, found, LEGEND_FORMAT)
        return documents.validate(cls, content, path)

    def to_line(self) -> str:
        """One line of ASCII JSON. `>` is escaped, because a WebVTT note may not hold `-->`."""
        content = {"format": LEGEND_FORMAT} | self.model_dump(mode="json", exclude_none=True)
        return json.dumps(content).replace(">", "\\u003e")


def _is_near(name: str | Path, folder: Path) -> bool:
    """Whether a relative name leads only up, or up by one folder that is not the disk's root."""
    parts = Path(name).parts
    climbed = parts.count(os.pardir)
    names_no_folder = climbed + 1 == len(parts)
    stays_close = climbed <= 1 and climbed < len(folder.resolve().parents)
    return not Path(name).is_absolute() and (names_no_folder or stays_close)


def title_of(step: Step) -> str:
    """`3. Fit the dowels`, from its title or else its text. With neither, `Step 3`."""
    return _numbered(step, one_line(step.title or step.text or ""))


def chapter_title(timeline: Timeline, step: Step, cycle_number: int) -> str:
    """Its number and short title, after `Cycle 2: ` if the timeline has several."""
    cycle = f"Cycle {cycle_number}: " * (len(timeline.cycles) > 1)
    return cycle + _numbered(step, short_title(step))


def _numbered(step: Step, words: str) -> str:
    return f"{step.number}. {words}" if words else f"Step {step.number}"
