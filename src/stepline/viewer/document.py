"""A timeline's file while it is being edited: every change is saved, and can be undone."""

import hashlib
import threading
from collections import deque
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Annotated, Literal, NamedTuple

from pydantic import BaseModel, Field

from stepline._support.cache import Cache
from stepline.alignment.evidence import Evidence
from stepline.alignment.realignment import align_again
from stepline.alignment.stored_evidence import StoredEvidence, load_evidence
from stepline.errors import InputError
from stepline.export.refreshing import (
    add_missing_stills,
    is_report_stale,
    refresh_pages,
    timeline_lock,
)
from stepline.timeline import Timeline
from stepline.timeline.cycle_edits import edit_cycle
from stepline.timeline.cycles import is_in_doubt
from stepline.timeline.edits import overrule_mismatch
from stepline.timeline.origins import with_origins
from stepline.timeline.same_video import require_same_video
from stepline.viewer.cycle_edits import EditCycle
from stepline.viewer.draft_edits import Divide, Join, as_its_own_manual
from stepline.viewer.manual_edits import AddStep, Cut, Describe, Drop, Merge, MoveBox
from stepline.viewer.marking import Mark, Marking
from stepline.viewer.serving import StaleError
from stepline.viewer.step_edits import PinAt, Release, Rename, SetSpans, SetStill, Settle
from stepline.viewer.step_keys import keys_after, keys_of

_MAX_UNDOS = 200


class Command(BaseModel):
    """A request that applies to a whole cycle or timeline, and not to one step."""

    do: Literal["undo", "redo", "realign", "realign unsure"]


_PlainEdit = (
    SetSpans
    | Settle
    | PinAt
    | Release
    | Rename
    | Describe
    | SetStill
    | MoveBox
    | AddStep
    | Cut
    | Merge
    | Drop
    | Divide
    | Join
    | EditCycle
    | Command
)
Edit = Annotated[_PlainEdit | Mark, Field(discriminator="do")]


class Version(NamedTuple):
    """A state that undo or redo can restore, and the only browser tab that may restore it."""

    timeline: Timeline
    keys: list[str]
    marking: Marking | None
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
        if is_report_stale(path):
            self._refresh_pages()

    def refresh(self) -> Timeline:
        """The timeline as it is on disk now."""
        with self.lock:
            self._require_file()
            if (revision := revision_on_disk(self.path)) != self.revision:
                self.timeline = overrule_mismatch(with_origins(Timeline.load(self.path)))
                self.keys = keys_of(self.timeline)
                self.marking: Marking | None = None
                self._stored = load_evidence(self.folder)
                self.revision = revision
                self.undos.clear()
                self.redos.clear()
            return self.timeline

    def _require_file(self) -> None:
        if not self.path.exists():
            raise InputError(self.path, "it has been moved, renamed or deleted")

    def evidence(self, timeline: Timeline) -> Evidence | None:
        """The evidence that `align` stored, matched to this timeline's steps."""
        return self._stored and self._stored.of(timeline)

    def use_evidence(self, stored: StoredEvidence) -> None:
        """Store this in place of what `align` did."""
        with self.lock, timeline_lock(self.path):
            self.refresh()
            stored.save(self.folder)
            self._stored = stored

    def edit(self, edit: Edit, revision: str, tab: str = "", cycle: int = 1) -> None:
        """Apply and save an edit. One of a step's times applies to the `cycle` of that number.

        Raises `StaleError` unless `revision` is the file's latest.
        """
        self._save(edit, revision, tab, cycle)
        self._refresh_pages()

    def _refresh_pages(self) -> None:
        refresh_pages(self.path)
        # Decoding can take long, and the next edit must not wait for it.
        self._background.submit(add_missing_stills, self.path, self._cache)

    def _save(self, edit: Edit, revision: str, tab: str, cycle: int) -> None:
        # The lock would make the folder again.
        self._require_file()
        with self.lock, timeline_lock(self.path):
            before = Version(self.refresh(), self.keys, self.marking, tab)
            if revision != self.revision:
                raise StaleError(
                    "The timeline was changed elsewhere, so your last edit was not saved."
                )
            history = {"undo": self.undos, "redo": self.redos}.get(edit.do)
            if history is None:
                after = self._edited(before, edit, cycle)
            else:
                after = history[-1] if history else before
            if after.tab != tab:
                raise StaleError(f"Only the tab that made an edit can {edit.do} it.")
            if after == before:
                return
            after.timeline.save(self.path)
            self.timeline, self.keys, self.marking = after.timeline, after.keys, after.marking
            self.revision = revision_on_disk(self.path)
            if history is None:
                self.redos.clear()
            else:
                history.pop()
            # Nobody asked for it, so it is undone with the edit before it.
            if edit.do != "play out":
                (self.redos if edit.do == "undo" else self.undos).append(before)

    def _edited(self, before: Version, edit: Edit, cycle: int) -> Version:
        timeline, keys, marking, tab = before
        if isinstance(edit, Mark):
            resumed = edit.resumed(marking, timeline, keys, cycle)
            edited = edit.with_cycle_left(marking, timeline, keys, cycle)
            edited = edit_cycle(edited, cycle, lambda part: edit.apply(part, resumed, keys))
        else:
            edited = self._applied(edit, timeline, cycle)
        edited = overrule_mismatch(edited)
        if edited.drafted:
            edited = as_its_own_manual(edited, timeline, self.folder, self._cache)
        # Only now has a draft's new step the origin that its key is made from.
        new_keys = keys_after(edit, keys, edited)
        if isinstance(edit, Mark):
            marking = edit.advanced(resumed, new_keys)
        return Version(edited, new_keys, marking, tab)

    def _applied(self, edit: _PlainEdit, timeline: Timeline, cycle: int) -> Timeline:
        if isinstance(edit, Rename | Describe | SetStill | Divide | Join):
            return edit.apply(timeline)
        if isinstance(edit, MoveBox):
            return edit.apply(timeline, self.folder)
        if isinstance(edit, AddStep | Cut | Merge | Drop):
            return self._aligned(edit.apply(timeline, self.folder))
        if isinstance(edit, EditCycle):
            old = {(one.start, one.end) for one in timeline.cycles}
            divided = edit.apply(timeline, cycle)
            return self._aligned(
                divided, lambda part: (part.cycles[0].start, part.cycles[0].end) not in old
            )
        if isinstance(edit, SetSpans):
            return edit_cycle(timeline, cycle, edit.apply)
        if not isinstance(edit, Command):
            return edit_cycle(timeline, cycle, lambda part: self._aligned(edit.apply(part)))
        if edit.do == "realign":
            return edit_cycle(timeline, cycle, self._aligned)
        return self._aligned(timeline, lambda part: any(map(is_in_doubt, part)))

    def _aligned(self, timeline: Timeline, only: Callable[[Timeline], bool] = bool) -> Timeline:
        return align_again(timeline, self.evidence(timeline), only)


def revision_on_disk(path: Path) -> str:
    """A short hash of the file's content."""
    return hashlib.sha256(path.read_bytes()).hexdigest()[:16]
