"""The sliding-window sampler: training samples cut from annotated videos."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple, Self

from pydantic import Field, NonNegativeFloat, PositiveInt, model_validator

from stepline.research.settings import Settings
from stepline.timeline.metrics import Interval


class SamplerSettings(Settings):
    """Sizes and strides are in feature rows, and paired. The whole video is always a sample."""

    window_rows: list[PositiveInt] = Field(default=[128, 256, 512, 1024])
    stride_rows: list[PositiveInt] = Field(default=[32, 64, 128, 256])
    cut_manual: bool = True
    min_piece_seconds: NonNegativeFloat = 0.5

    @model_validator(mode="after")
    def _are_paired(self) -> Self:
        if len(self.window_rows) != len(self.stride_rows):
            raise ValueError("window_rows and stride_rows are paired, and must be equally long")
        return self


class Window(NamedTuple):
    """Some `rows` of a video, some `steps` of its manual, and their `spans` as fractions of it."""

    rows: range
    steps: range
    spans: list[list[Interval]]

    def one_step_each(self) -> list["Window"]:
        """A window for each step that occurs, for models that see one step at a time."""
        return [
            Window(self.rows, range(step, step + 1), [step_spans])
            for step, step_spans in zip(self.steps, self.spans, strict=True)
            if step_spans
        ]


def sliding_windows(
    row_count: int,
    seconds_per_row: float,
    spans: Sequence[Sequence[Interval]],
    settings: SamplerSettings,
) -> Iterator[Window]:
    """Every window in which a step occurs. `spans` are each step's, in seconds."""
    for rows in _row_ranges(row_count, settings):
        first, last = rows.start * seconds_per_row, rows.stop * seconds_per_row
        clipped = (
            [(max(start, first), min(end, last)) for start, end in step_spans]
            for step_spans in spans
        )
        pieces = [
            [
                ((start - first) / (last - first), (end - first) / (last - first))
                for start, end in step_spans
                if end - start > settings.min_piece_seconds
            ]
            for step_spans in clipped
        ]
        if shown := [step for step, step_spans in enumerate(pieces) if step_spans]:
            steps = range(shown[0], shown[-1] + 1) if settings.cut_manual else range(len(spans))
            yield Window(rows, steps, pieces[steps.start : steps.stop])


def _row_ranges(row_count: int, settings: SamplerSettings) -> Iterator[range]:
    for size, stride in zip(settings.window_rows, settings.stride_rows, strict=True):
        if size < row_count:
            for first in [*range(0, row_count - size, stride), row_count - size]:
                yield range(first, first + size)
    yield range(row_count)
