"""Working through many videos in this process, as `on_ray` does on many machines."""

from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import TypeVar

from stepline._support.progress import announce
from stepline.errors import InputError

_Item = TypeVar("_Item")
_Result = TypeVar("_Result")


def map_in_turn(
    work: Callable[[_Item], _Result], items: Sequence[_Item], names: Sequence[Path]
) -> Iterator[tuple[int, _Result | InputError]]:
    """The index and the outcome of each video's item. It is announced by its name in `names`."""
    for index, (item, name) in enumerate(zip(items, names, strict=True)):
        announce(f"Video {index + 1} of {len(items)}: {name}")
        try:
            yield index, work(item)
        except InputError as error:
            yield index, error
