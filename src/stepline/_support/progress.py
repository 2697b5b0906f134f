"""Progress on standard error: a bar on a terminal, an occasional line in a log."""

import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar

from rich.console import Console
from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn, TimeRemainingColumn

_LOG_INTERVAL_SECONDS = 15.0
_shown: ContextVar[bool] = ContextVar("progress_shown", default=True)
_listener: Callable[[str, float], None] | None = None


def send_progress_to(listener: Callable[[str, float], None]) -> None:
    """Tell it of all threads' progress, as a description and a share done, and print none."""
    global _listener
    _listener = listener


@contextmanager
def showing_progress(shown: bool) -> Iterator[None]:
    """Show or hide all progress inside the block."""
    token = _shown.set(shown)
    try:
        yield
    finally:
        _shown.reset(token)


def progress_is_shown() -> bool:
    """Whether the caller wants to see progress."""
    return _shown.get()


def counted(count: int, noun: str) -> str:
    """For messages: "1 video", "2 videos"."""
    return f"{count:,} {noun}{'s' * (count != 1)}"


def announce(work: str) -> None:
    """Say what is about to take time."""
    if _shown.get() and _listener:
        _listener(work, 0)
    elif _shown.get():
        print(work, file=sys.stderr, flush=True)


@contextmanager
def progress_bar(description: str, total: float | None) -> Iterator[Callable[[float], None]]:
    """Yield a function that is told how much of `total` is done. None is an unknown total."""
    console = Console(stderr=True)
    if not _shown.get():
        yield lambda done: None
    elif listener := _listener:
        listener(description, 0)
        yield lambda done: listener(description, done / total if total else 0)
    elif not console.is_terminal:
        yield _log_lines(description, total)
    else:
        with Progress(
            TextColumn("{task.description:<34}", markup=False),
            BarColumn(),
            TaskProgressColumn(),
            TimeRemainingColumn(elapsed_when_finished=True),
            console=console,
            redirect_stdout=False,
        ) as bars:
            task = bars.add_task(description, total=total)
            yield lambda done: bars.update(task, completed=done)
            bars.update(task, total=total or 1, completed=total or 1)


def _log_lines(description: str, total: float | None) -> Callable[[float], None]:
    announce(description)
    last_printed = time.monotonic()

    def report(done: float) -> None:
        nonlocal last_printed
        if total and time.monotonic() - last_printed > _LOG_INTERVAL_SECONDS:
            announce(f"{description}: {min(done / total, 1):.0%}")
            last_printed = time.monotonic()

    return report
