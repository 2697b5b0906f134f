"""What the review page can ask for: the unsure steps of many timelines, one after another."""

import threading
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Annotated, Any

from pydantic import BaseModel, Field
from starlette.exceptions import HTTPException
from starlette.responses import Response
from starlette.routing import Route

from stepline.alignment.learning import Reviewed, reviewed_examples, with_examples
from stepline.alignment.stored_evidence import load_evidence
from stepline.auditing.auditor import audit_strictly
from stepline.auditing.results import Audit, Doubt, Result
from stepline.auditing.sources import Source, read_sources, shared_steps
from stepline.errors import InputError
from stepline.manual.standard import described, standard_of
from stepline.timeline import Timeline
from stepline.timeline.cycles import is_reviewed, split_cycles
from stepline.timeline.lineup import line_up
from stepline.timeline.origins import with_origins
from stepline.viewer.document import Command, Document, revision_on_disk
from stepline.viewer.playback import Playback
from stepline.viewer.serving import get, post
from stepline.viewer.step_edits import PinAt, Settle
from stepline.viewer.step_pictures import step_picture

_TAB = "review"


class _Answer(BaseModel):
    video: int
    revision: str
    cycle: int
    edit: Annotated[Settle | PinAt, Field(discriminator="do")]


class ReviewRoutes:
    """Videos are asked for by their place in the list, and never by a path."""

    def __init__(self, paths: Sequence[Path], title: str) -> None:
        self._title, self._sources = title, read_sources(paths)
        self._files = [source.label.resolve() for source in self._sources]
        self._revisions = [""] * len(self._files)
        self._documents: dict[int, Document] = {}
        self._answered: list[int] = []
        self._examples: list[Reviewed] = []
        self._lock = threading.RLock()
        audit_strictly(self._current())

    def routes(self) -> list[Route]:
        videos = {str(at): one.timeline.video.path for at, one in enumerate(self._sources)}
        return [
            get("/api/review", self._state),
            post("/api/answer", self._answer),
            post("/api/undo", self._undo),
            post("/api/examples", self._gather_examples),
            post("/api/examples/{video:int}", self._learn),
            get("/steps/{video:int}/{number:int}", self._picture),
            *Playback(videos.get).routes(),
        ]

    def _current(self) -> list[Source]:
        """The timelines as they are on disk now."""
        for index, file in enumerate(self._files):
            if (revision := revision_on_disk(file)) != self._revisions[index]:
                timeline = with_origins(Timeline.load(file))
                self._sources[index] = self._sources[index]._replace(timeline=timeline)
                self._revisions[index] = revision
        return self._sources

    def _document(self, video: int) -> Document:
        if not 0 <= video < len(self._files):
            raise HTTPException(404)
        if video not in self._documents:
            self._documents[video] = Document(self._files[video])
        return self._documents[video]

    def _state(self) -> dict[str, Any]:
        with self._lock:
            audit = audit_strictly(sources := self._current())
            parts = (part for source in sources for part in split_cycles(source.timeline))
            results = Counter(cycle.result for cycle in audit.cycles)
            return {
                "title": self._title,
                "results": {result: results[result] for result in Result},
                "reviewedCount": sum(map(is_reviewed, parts)),
                "canUndo": bool(self._answered),
                "queue": list(self._queue(audit)),
            }

    def _queue(self, audit: Audit) -> Iterator[dict[str, Any]]:
        """Nobody can answer for a step that the recording cuts off, so those are left out."""
        videos = {source.name.as_posix(): at for at, source in enumerate(self._sources)}
        timelines = [source.timeline for source in self._sources]
        shared = line_up(timelines, list(shared_steps(self._sources)))
        for cycle in audit.cycles:
            timeline = timelines[video := videos[cycle.name]]
            unsure = {
                step.indices[video]: found
                for step, found in zip(shared, cycle.steps, strict=True)
                if found.doubt not in (None, Doubt.CUT_OFF)
            }
            for index, found in unsure.items():
                yield found.model_dump(include={"number", "doubt", "start", "end", "spans"}) | {
                    "video": video,
                    "revision": self._revisions[video],
                    "name": cycle.name,
                    "isThere": bool(cycle.video and cycle.video.is_file()),
                    "duration": timeline.video.duration,
                    "cycle": cycle.model_dump(include={"cycle", "start", "end"}),
                    "cycleCount": len(timeline.cycles),
                    "step": index + 1,
                    "text": timeline[index].text,
                    "hasPicture": timeline[index].image is not None,
                    "standard": described(standard_of(timeline[index])),
                    "steps": [
                        one.model_dump(include={"number", "verdict", "spans"})
                        for one in cycle.steps
                    ],
                }

    def _answer(self, body: object) -> dict[str, Any]:
        answer = _Answer.model_validate(body)
        with self._lock:
            self._document(answer.video).edit(answer.edit, answer.revision, _TAB, answer.cycle)
            self._answered.append(answer.video)
            return self._state()

    def _undo(self, _: object) -> dict[str, Any]:
        with self._lock:
            if self._answered:
                document = self._document(self._answered.pop())
                document.edit(Command(do="undo"), document.revision, _TAB)
            return self._state()

    def _gather_examples(self, _: object) -> list[int]:
        """The videos that the examples are then to be applied to, one request each."""
        with self._lock:
            timelines = (source.timeline for source in self._current())
            self._examples = reviewed_examples(dict(zip(self._files, timelines, strict=True)))
            if not self._examples:
                cause = "no reviewed cycle has its evidence.npz; align its video again first"
                raise InputError(self._title, cause)
            self._answered.clear()
            return sorted({item["video"] for item in self._state()["queue"]})

    def _learn(self, _: object, video: int) -> dict[str, Any]:
        with self._lock:
            document = self._document(video)
            if stored := load_evidence(document.folder):
                document.use_evidence(with_examples(stored, document.refresh(), self._examples))
                document.edit(Command(do="realign unsure"), document.revision, _TAB)
            # Its evidence can be large, and there is nothing left to undo.
            del self._documents[video]
            return {}

    def _picture(self, video: int, number: int) -> Response:
        if not 0 <= video < len(self._sources):
            raise HTTPException(404)
        return step_picture(self._sources[video].timeline, number, "large")
