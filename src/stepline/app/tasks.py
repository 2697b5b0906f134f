"""What each kind of job does, through the public interface."""

import logging
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

import stepline
from stepline._support.cache import Cache
from stepline._support.outputs import is_kept_earlier
from stepline.alignment.edits import carry_over
from stepline.alignment.first_look import Preview
from stepline.alignment.mends import can_guide, only_mends
from stepline.app.forecast import Workload
from stepline.app.jobs import JOB_FILE_NAME, Job, Options, Order
from stepline.errors import InputError
from stepline.manual.core import front_matter
from stepline.media.containers import open_media, text_tracks
from stepline.media.subtitles import subtitles_beside
from stepline.media.video import VideoReader
from stepline.timeline import TIMELINE_FILE_NAME, aligned_step
from stepline.timeline.origins import origins_of, with_origins

_logger = logging.getLogger(__name__)

_USUAL_STEP_COUNT = 10
_NOT_THE_EXAMPLES_STEPS = (
    "you have edited steps that the example does not have, so nothing was changed; merge, drop and "
    "split the same steps in both with “Mend the manual” in the editor, and then try again"
)


class Task:
    """One job being done. `expect` is told how much work it is, once that is known.

    `preview` gets any first timeline.
    """

    def __init__(
        self, job: Job, order: Order, expect: Callable[[Workload], None], preview: Preview
    ) -> None:
        self._job, self._expect, self._preview = job, expect, preview
        self._folder, self._root = order.folder, order.folder.parent
        self._models = order.models.model_dump()
        self._options = job.options.model_copy(update={"password": order.password})

    def run(self) -> None:
        """Running it again after a kill goes on from what the cache holds."""
        getattr(self, f"_{self._job.task}")()

    def _draft(self) -> None:
        video = self._folder / str(self._job.video)
        self._expect(_workload(video, _USUAL_STEP_COUNT))
        stepline.draft(video, output=self._folder, quality=self._options.quality, **self._models)
        self._drop_earlier_timelines()

    def _align(self) -> None:
        video, file = self._folder / str(self._job.video), self._folder / TIMELINE_FILE_NAME
        if self._job.manual:
            manual = self._folder / self._job.manual
            aligner = stepline.Aligner(manual, **dict(self._options), **self._models)
            if not file.exists():
                _unplaced_steps(aligner.manual, manual, video, self._batch_mends()).save(file)
        else:
            aligner = self._aligner_like(self._root / str(self._job.example))
        self._expect(_workload(video, len(aligner.manual)))
        aligner.align(video, output=self._folder, preview=self._preview)
        self._drop_earlier_timelines()

    def _realign(self) -> None:
        video = _video_of(result := self._root / str(self._job.result))
        aligner = self._aligner_like(result)
        if self._job.example:
            example, earlier = map(stepline.Timeline.load, [self._root / self._job.example, result])
            if not can_guide(example, earlier, aligner.manual):
                raise InputError(self._job.name, _NOT_THE_EXAMPLES_STEPS)
        self._expect(_workload(video, len(aligner.manual)))
        aligner.align(video, output=result, preview=self._preview)

    def _index(self) -> None:
        video = _video_of(result := self._root / str(self._job.result))
        timeline = stepline.Timeline.load(result)
        self._expect(_workload(video, len(timeline)))
        library = stepline.Library(self._root / str(self._job.library), **self._models)
        count = len(library.videos()) if library.path.exists() else 0
        added = library.add(video, timeline=timeline)
        for error in added.failed.values():
            raise error
        if len(library.videos()) == count:
            _logger.warning("The library had this video already, and now has these steps for it")

    def _batch_mends(self) -> "stepline.Timeline | None":
        """Those of the last video that came with this one and is done."""
        done = []
        for file in self._root.glob(f"[!.]*/{JOB_FILE_NAME}") if self._job.batch else ():
            with suppress(InputError):
                if (job := Job.load(file.parent)).batch == self._job.batch:
                    done.append((job.created, file.parent))
        with suppress(InputError):
            return only_mends(stepline.Timeline.load(max(done)[1])) if done else None
        return None

    def _aligner_like(self, result: Path) -> "stepline.Aligner":
        """With the manual and the options that `result` was made with, and the job's example."""
        timeline = with_origins(stepline.Timeline.load(result))
        options = Job.load(result).options if (result / JOB_FILE_NAME).is_file() else Options()
        examples = [self._root / self._job.example] if self._job.example else []
        if timeline.manual and _gives_its_steps(timeline.manual, options, timeline):
            return stepline.Aligner(timeline.manual, examples, **dict(options), **self._models)
        steps = [stepline.Step.model_validate(dict(step)) for step in timeline]
        if self._job.result and [[name] for name in origins_of(steps)] != [
            step.origins for step in timeline
        ]:
            cause = "its manual has moved or changed, and its mended steps cannot do without it"
            raise InputError(result, cause)
        manual = stepline.Manual(steps=steps, **front_matter(timeline))
        return stepline.Aligner(manual, examples, quality=options.quality, **self._models)

    def _drop_earlier_timelines(self) -> None:
        """In a job's folder they are only the unplaced steps, whose edits the result has."""
        for file in filter(is_kept_earlier, self._folder.glob("timeline-*.json")):
            file.unlink()


def _unplaced_steps(
    manual: "stepline.Manual", source: Path, video: Path, mends: "stepline.Timeline | None"
) -> "stepline.Timeline":
    """A timeline for the page to show and to mend. Aligning into its folder keeps those edits."""
    with VideoReader(video) as reader:
        seconds = reader.header_duration_seconds or 1
    described = stepline.Video(path=video, duration=seconds, sha256=Cache.open().digest(video))
    carried = carry_over(manual, mends, source)
    steps = [aligned_step(step, []) for step in carried.manual]
    return carried.restore(stepline.Timeline(video=described, steps=steps, manual=source))


def _gives_its_steps(manual: Path, options: Options, timeline: "stepline.Timeline") -> bool:
    known = {*timeline.dropped, *(origin for step in timeline for origin in step.origins)}
    # The person has seen this manual's warnings when it was first read.
    logging.getLogger("stepline.manual").setLevel(logging.ERROR)
    with suppress(InputError):
        read = stepline.read_manual(manual, pages=options.pages, section=options.section)
        return set(origins_of(read.steps)) == known
    return False


def _video_of(result: Path) -> Path:
    if (video := stepline.Timeline.load(result).video.path) is None:
        raise InputError(result, "this result names no video")
    return video


def _workload(video: Path, step_count: int) -> Workload:
    with VideoReader(video) as reader:
        seconds, pixels = reader.header_duration_seconds or 0, reader.header_pixels
    with open_media(video) as media:
        is_heard = bool(media.streams.audio) and not text_tracks(media)
    is_heard = is_heard and subtitles_beside(video) is None
    return Workload(seconds, pixels if seconds else 0, step_count, is_heard)
