"""A timeline's file while it is being edited: every change is saved, and can be undone."""

import hashlib
import threading
from collections import deque
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Annotated, Literal, NamedTuple

from pydantic import BaseModel, Field

from stepline._support.cache import Cache
from stepline.alignment.evidence import Evidence
from stepline.alignment.realignment import align_again
from stepline.alignment.stored_evidence import load_evidence
from stepline.export.refreshing import add_missing_stills, refresh_pages, timeline_lock
from stepline.export.report import REPORT_FILE_NAME
from stepline.timeline import Timeline
from stepline.timeline.edits import overrule_mismatch
from stepline.timeline.origins import with_origins
from stepline.timeline.same_video import require_same_video
from stepline.viewer.manual_edits import AddStep, Drop, Merge, MoveBox
from stepline.viewer.serving import StaleError
from stepline.viewer.step_edits import PinAt, Release, Rename, SetSpans, SetStill
from stepline.viewer.step_keys import keys_after, keys_of

_MAX_UNDOS = 200


class Command(BaseModel):
    """A request that applies to the whole timeline, and not to one step."""

    do: Literal["undo", "redo", "realign"]


Edit = Annotated[
    SetSpans | PinAt | Release | Rename | SetStill | MoveBox | AddStep | Merge | Drop | Command,
    Field(discriminator="do"),
]


class Version(NamedTuple):
    """A state that undo or redo can restore, and the only browser tab that may restore it."""

    timeline: Timeline
    keys: list[str]
    tab: str


class Document:
    """An open timeline file. What another tab or program has saved there is never overwritten."""

    def __init__(self, path: Path) -> None:
        self.path, self.folder, self.lock = path, path.absolute().parent, threading.RLock()
        self.revision = ""
        self.undos: deque[Version] = deque(maxlen=_MAX_UNDOS)
        self.redos: list[Version] = []
        self._cache, self._background = Cache.open(), ThreadPoolExecutor(1)
        video = self.refresh().video
        if video.path and video.path.is_file():
            require_same_video(video, video.path, self._cache)
        report = path.with_name(REPORT_FILE_NAME)
        if report.is_file() and report.stat().st_mtime < path.stat().st_mtime:
            self._refresh_pages()

    def refresh(self) -> Timeline:
        """The timeline as it is on disk now."""
        with self.lock:
            if (revision := self._revision_on_disk()) != self.revision:
                self.timeline = overrule_mismatch(with_origins(Timeline.load(self.path)))
                self.keys = keys_of(self.timeline)
                self._stored = load_evidence(self.folder)
                self.revision = revision
                self.undos.clear()
                self.redos.clear()
            return self.timeline

    def evidence(self, timeline: Timeline) -> Evidence | None:
        """The evidence that `align` stored, matched to this timeline's steps."""
        return self._stored and self._stored.of(timeline)

    def edit(self, edit: Edit, revision: str, tab: str = "") -> None:
        """Apply and save an edit. Raises `StaleError` unless `revision` is the file's latest."""
        self._save(edit, revision, tab)
        self._refresh_pages()

    def _refresh_pages(self) -> None:
        refresh_pages(self.path)
        # Decoding can take long, and the next edit must not wait for it.
        self._background.submit(add_missing_stills, self.path, self._cache)

    def _save(self, edit: Edit, revision: str, tab: str) -> None:
        with self.lock, timeline_lock(self.path):
            before = Version(self.refresh(), self.keys, tab)
            if revision != self.revision:
                raise StaleError(
                    "The timeline was changed elsewhere, so your last edit was not saved."
                )
            history = {"undo": self.undos, "redo": self.redos}.get(edit.do)
            if history is None:
                edited = overrule_mismatch(self._applied(edit, before.timeline))
                after = Version(edited, keys_after(edit, self.keys, edited), tab)
            else:
                after = history[-1] if history else before
            if after.tab != tab:
                raise StaleError(f"Only the tab that made an edit can {edit.do} it.")
            if after == before:
                return
            after.timeline.save(self.path)
            self.timeline, self.keys = after.timeline, after.keys
            self.revision = self._revision_on_disk()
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
        return align_again(timeline, self.evidence(timeline))

    def _revision_on_disk(self) -> str:
        return hashlib.sha256(self.path.read_bytes()).hexdigest()[:16]
