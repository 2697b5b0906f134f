"""How a trained planner plugs into a library, which knows nothing else about it."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from pkgutil import resolve_name
from typing import Protocol

from stepline.library.results import Answer
from stepline.library.storage.entry import Entry
from stepline.library.storage.header import Header

# Named and not imported, so that the library works, and can be read, without the research code.
_IMPLEMENTATION = "stepline.research.inference.planner:RunPlanner"


class TrainedPlanner(Protocol):
    """A run from `stepline train` that plans among a library's videos."""

    def answers(
        self, entries: Sequence[Entry], start: str, goal: str
    ) -> Iterator[tuple[Entry, Answer]]:
        """One for each candidate, the best first. Its steps have no pictures yet."""


def open_planner(run: Path, header: Header, step_count: int | None, device: str) -> TrainedPlanner:
    """Raises `InputError` unless the run can make plans of `step_count` steps in that library."""
    return resolve_name(_IMPLEMENTATION)(run, header, step_count, device)
