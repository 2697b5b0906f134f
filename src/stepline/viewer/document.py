"""A timeline's file while it is being edited: every change is saved, and can be undone."""

import hashlib
import threading
from collections import deque
from pathlib import Path
from typing import Annotated, Literal

from filelock import FileLock
from pydantic import BaseModel, Field

from stepline.aligning.again import align_again
from stepline.aligning.edits import with_origins
from stepline.aligning.stored_sights import load_sights
from stepline.grounding.sights import Sights
from stepline.timeline import Timeline
from stepline.viewer.manual_edits import AddStep, Drop, Merge, MoveBox
from stepline.viewer.serving import StaleError
from stepline.viewer.step_edits import PinAt, Release, Rename, SetSpans, SetStill

_MAX_UNDOS = 200


class Command(BaseModel):
    """What concerns the whole timeline."""

    do: Literal["undo", "redo", "realign"]


Edit = Annotated[
    SetSpans | PinAt | Release | Rename | SetStill | MoveBox | AddStep | Merge | Drop | Command,
    Field(discriminator="do"),
]


class Document:
    """The file is the truth: whatever another tab or program saved there is never overwritten."""

    def __init__(self, path: Path) -> None:
        self.path, self.folder, self.lock = path, path.absolute().parent, threading.RLock()
        self.revision = ""
        self.undos: deque[Timeline] = deque(maxlen=_MAX_UNDOS)
        self.redos: list[Timeline] = []
        self.refresh()

    def refresh(self) -> Timeline:
        """The timeline as it is on disk now."""
        with self.lock:
            if (revision := self._revision_on_disk()) != self.revision:
                self.timeline = with_origins(Timeline.load(self.path))
                self._stored = load_sights(self.folder)
                self.revision = revision
                self.undos.clear()
                self.redos.clear()
            return self.timeline

    def sights(self, timeline: Timeline) -> Sights | None:
        """What `align` saw, for these steps."""
        return self._stored and self._stored.of(timeline)

    def edit(self, edit: Edit, revision: str) -> None:
        """Raises `StaleError` unless the page that asks has seen the file's last `revision`."""
        with self.lock, FileLock(self.path.with_name(f".{self.path.name}.lock")):
            before = self.refresh()
            if revision != self.revision:
                raise StaleError(
                    "The timeline was changed elsewhere, so your last edit was not saved."
                )
            history = {"undo": self.undos, "redo": self.redos}.get(edit.do)
            if history is None:
                after = self._applied(edit, before)
            else:
                after = history[-1] if history else before
            if after == before:
                return
            after.save(self.path)
            self.timeline, self.revision = after, self._revision_on_disk()
            if history is None:
                self.redos.clear()
            else:
                history.pop()
            (self.redos if edit.do == "undo" else self.undos).append(before)

    def _applied(self, edit: Edit, timeline: Timeline) -> Timeline:
        if isinstance(edit, SetSpans | Rename | SetStill):
            return edit.apply(timeline)
        if isinstance(edit, MoveBox):
            return edit.apply(timeline, self.folder)
        if isinstance(edit, PinAt | Release):
            timeline = edit.apply(timeline)
        elif not isinstance(edit, Command):
            timeline = edit.apply(timeline, self.folder)
        return align_again(timeline, self.sights(timeline))

    def _revision_on_disk(self) -> str:
        return hashlib.sha256(self.path.read_bytes()).hexdigest()[:16]
