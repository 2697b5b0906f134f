"""The result types shared by the cutters for written and for pictorial PDFs."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import NamedTuple

from stepline.manual.readers.pdf.geometry import Box
from stepline.manual.readers.pdf.pages import SOFT_HYPHEN, Line
from stepline.manual.structure.languages import are_other_languages


class Figure(NamedTuple):
    """Where a step's picture is. It may be on the page after the step's number."""

    page: int
    box: Box


@dataclass
class Cut:
    """One step of a PDF. `box` holds all of the step that is on `page`."""

    page: int
    box: Box
    text: str
    figure: Figure | None


@dataclass
class Cutting:
    """The steps of a PDF, the height of their numbers, and what the user should check.

    `left_out` names the sections that are in no step.
    """

    cuts: list[Cut] = field(default_factory=list)
    number_height_px: float = 0.0
    warnings: list[str] = field(default_factory=list)
    left_out: list[str] = field(default_factory=list)
    _runs: list[list[str]] = field(default_factory=list)

    def add_run(self, cuts: list[Cut], first_page: int) -> None:
        """Add steps that count up, unless they are a translation of the earlier ones."""
        texts = [cut.text for cut in cuts]
        if any(len(run) == len(texts) and are_other_languages(run, texts) for run in self._runs):
            self.warnings.append(
                f"left out the steps from page {first_page}, which seem to be a translation; "
                "choose a language with --pages"
            )
        else:
            self._runs.append(texts)
            self.cuts += cuts

    def warn_of_missing(self, numbers: list[int]) -> None:
        if numbers:
            listed = ", ".join(map(str, numbers))
            self.warnings.append(f"found no step numbered {listed}; check the steps around it")


def running_text(lines: Iterable[Line]) -> str:
    """Join lines into one, and rejoin the words that were hyphenated at a line's end."""
    text = " ".join(line.text for line in lines)
    return " ".join(text.replace(f"{SOFT_HYPHEN} ", "").replace(SOFT_HYPHEN, "").split())
