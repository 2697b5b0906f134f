"""The errors that stepline raises on purpose."""

from os import PathLike, fspath


class SteplineError(Exception):
    """A failure whose message is written for the user and needs no traceback."""


class InputError(SteplineError, ValueError):
    """A file or an argument cannot be used.

    Attributes:
        source: The file, or the name of the argument.
        cause: What is wrong with it.
    """

    def __init__(self, source: str | PathLike[str], cause: str) -> None:
        self.source = fspath(source)
        self.cause = cause
        super().__init__(self.source, cause)

    def __str__(self) -> str:
        return f"{self.source}: {self.cause}"


class ModelError(SteplineError):
    """A pretrained model cannot be downloaded or loaded."""
