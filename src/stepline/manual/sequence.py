"""What lets a manual or a timeline be used like its list of steps."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, Any, Generic, SupportsIndex, TypeVar, overload

from pydantic import BaseModel

StepT = TypeVar("StepT")


class StepSequence(BaseModel, Generic[StepT]):
    """A model that is counted, iterated and indexed by its `steps`."""

    # A real field here would come before a subclass's others in its JSON.
    if TYPE_CHECKING:
        steps: list[StepT]

    def keys(self) -> list[str]:
        """Return the names of the fields, so that `dict` works as for any model."""
        return list(type(self).model_fields)

    def __len__(self) -> int:
        return len(self.steps)

    def __bool__(self) -> bool:
        return True

    def __iter__(self) -> Iterator[StepT]:  # type: ignore[override]
        return iter(self.steps)

    @overload
    def __getitem__(self, key: SupportsIndex) -> StepT: ...
    @overload
    def __getitem__(self, key: slice) -> list[StepT]: ...
    @overload
    def __getitem__(self, key: str) -> Any: ...
    def __getitem__(self, key: SupportsIndex | slice | str) -> Any:
        return vars(self)[key] if isinstance(key, str) else self.steps[key]
