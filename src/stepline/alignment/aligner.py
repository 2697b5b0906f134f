"""The public ways to align videos with a manual."""

import logging
import os
from collections.abc import Callable, Collection, Sequence
from dataclasses import replace
from functools import cached_property, partial
from pathlib import Path
from typing import TypeVar, cast

from stepline._support.cache import Cache
from stepline._support.devices import require_device_name
from stepline._support.files import StrPath, require_output_folder
from stepline._support.progress import showing_progress
from stepline._support.quality import Quality, effort_of
from stepline.alignment.batches import (
    AlignedFolder,
    Assignment,
    Worker,
    align_each,
    align_each_into,
    work_here,
    work_on_ray,
)
from stepline.alignment.edits import PinChanges, carry_over, with_pins_as_edits
from stepline.alignment.examples import Corrected, read_examples
from stepline.alignment.first_look import Preview
from stepline.alignment.folders import Job, ResultFolders
from stepline.alignment.inference import decode
from stepline.alignment.mends import with_mends
from stepline.alignment.models import Models
from stepline.alignment.pinning import CycleCount, GivenPins, read_cycle_count, read_pins
from stepline.alignment.result import Alignment, described_video
from stepline.alignment.stamps import stamp_of
from stepline.alignment.trained import NOT_WITH_A_RUN, ONE_CYCLE_WITH_A_RUN, Proposer, open_run
from stepline.alignment.zero_shot import ZeroShotAligner
from stepline.errors import InputError
from stepline.export.summary import refresh_summary
from stepline.features.encoders.protocol import Encoder
from stepline.manual import Manual
from stepline.manual.core import front_matter
from stepline.manual.file_titles import title_from_name
from stepline.manual.readers import ManualLike, as_manual
from stepline.media.subtitles import read_subtitles
from stepline.media.video import check_video
from stepline.timeline import Cue, Cycle, Timeline

_logger = logging.getLogger(__name__)

_Given = TypeVar("_Given")


class Aligner:
    """Aligns any number of videos with one manual. Its models load once, when first needed.

    Args:
        manual: A `Manual`, anything that `read_manual` reads, or a list of sentences.
        examples: Corrected timelines of other videos of this manual, or their paths. A shift or a
            folder of results gives its reviewed cycles. Steps that were merged, dropped or added in
            the examples are so in every video.
        encoders: Hugging Face names, model folders or `Encoder` objects. The default is SigLIP 2
            and DINOv2.
        model: A run folder from `train`. It names its encoders, so `encoders` can then only say
            where those same models are now.
        quality: `fast`, `balanced` or `best`. A trained run always works as it was trained.
        device: `cpu`, `cuda`, `cuda:N`, `mps`, or `auto` for the fastest one present.
        cache: Whether results are looked up and kept in the cache.
        progress: Whether progress is shown on standard error.
        pages: As for `read_manual`, if the manual is a PDF.
        section: As for `read_manual`.
        password: As for `read_manual`, if the manual is a PDF.

    Attributes:
        manual: The manual as it was read.

    Raises:
        InputError: The manual, an example or an argument cannot be used.
    """

    def __init__(
        self,
        manual: ManualLike,
        examples: Sequence[Timeline | StrPath] = (),
        *,
        encoders: Sequence[Encoder | StrPath] | None = None,
        model: StrPath | None = None,
        quality: Quality = "balanced",
        device: str = "auto",
        cache: bool = True,
        progress: bool = True,
        pages: str | Sequence[int] | None = None,
        section: str | Sequence[str] | None = None,
        password: str | None = None,
    ) -> None:
        if isinstance(encoders, str | os.PathLike):
            encoders = [encoders]
        if isinstance(examples, str | os.PathLike | Timeline):
            examples = [examples]
        effort, self._cache = effort_of(quality), Cache.open(cache)
        require_device_name(device)
        with showing_progress(progress):
            self.manual = as_manual(
                manual, pages=pages, section=section, password=password, cache=cache
            )
        self._manual_path = (
            Path(manual).resolve() if isinstance(manual, str | os.PathLike) else None
        )
        title = self.manual.title or title_from_name(self._manual_path)
        self._front_matter = front_matter(self.manual) | {"title": title}
        self._examples, self._mends, self._taught = read_examples(
            examples, self.manual, self._cache
        )
        self._models = Models(encoders, quality, device, self._cache)
        self._run: Proposer | None = None
        if model is not None:
            if self._examples:
                raise InputError("--model", NOT_WITH_A_RUN)
            self._run = open_run(model, encoders or (), device, self._cache)
        self._progress, self._folders = progress, ResultFolders(self._cache, effort)
        sources = encoders and list(map(_found_anywhere, encoders))
        names = [getattr(encoder, "identity", encoder) for encoder in sources or ()]
        run_files = sorted(Path(model).glob("*.safetensors")) if model else []
        self._settings = [quality, names, list(map(self._cache.digest, run_files))]
        self._device = device
        # How a worker in another process makes the same aligner.
        self._again = partial(
            Aligner,
            self._manual_path or self.manual,
            list(map(_found_anywhere, examples)),
            encoders=sources,
            model=model and _found_anywhere(model),
            quality=quality,
            device=device,
            cache=cache,
            progress=False,
            pages=pages,
            section=section,
            password=password,
        )

    def __repr__(self) -> str:
        return f"Aligner({len(self.manual.steps)} steps, {len(self._examples)} examples)"

    def align(
        self,
        video: StrPath,
        *,
        pins: GivenPins | None = None,
        subtitles: StrPath | None = None,
        output: StrPath | None = None,
        unpin: Collection[int] = (),
        cycles: CycleCount = "auto",
        preview: Preview | None = None,
    ) -> Timeline:
        """Find when each step happens in one video, in every cycle that it shows.

        Args:
            video: Any video file that FFmpeg reads.
            pins: By step number: a moment in seconds, `(start, end)`, a list of spans, or
                `"absent"`.
            subtitles: A file to use in place of those beside or inside the video, and of its
                speech.
            output: A folder to write the timeline and its report into, as `stepline align` does.
                Pins and corrections that it already holds for this video are kept. Without it,
                nothing is written but the cache.
            unpin: The numbers of steps whose earlier pins or corrected times in `output` are
                dropped.
            cycles: How often the video goes through the manual, or `"auto"` to find that out.
            preview: Is called with a rough timeline from the key frames of a long video, and again
                once its speech is known. A short video or a shift gets none.

        Raises:
            InputError: The video or an argument cannot be used.
            ModelError: An encoder cannot be downloaded or loaded.
        """
        path, count = Path(video), self._cycle_count(cycles)
        with showing_progress(self._progress):
            _check_arguments(path, output, unpin)
            if output is None:
                manual, examples = self._taught.manual, self._examples
                placed = self._place(path, manual, examples, pins, subtitles, count, preview)
                found = self._taught.restore(placed.timeline) if self._mends else placed.timeline
                return with_pins_as_edits(found, pins).model_copy(update=self._front_matter)
            changes = PinChanges(pins or {}, unpin)
            place = partial(
                self._job, changes=changes, subtitles=subtitles, count=count, preview=preview
            )
            timeline = self._folders.align_into(Path(output), path, place)
        refresh_summary(Path(output))
        return timeline

    def align_folder(
        self,
        folder: StrPath,
        *,
        output: StrPath | None = None,
        cycles: CycleCount = "auto",
        ray: str | None = None,
    ) -> AlignedFolder:
        """Align every video in a folder and its subfolders. A bad file does not stop the rest.

        Args:
            folder: Where the videos are.
            output: A folder to write a subfolder for each video and a summary into, as
                `stepline align` does. Corrections that it already holds are kept, and a video that
                was aligned there from the same manual, examples and settings is passed over.
            cycles: How often each video goes through the manual, or `"auto"` to find that out.
            ray: The address of a Ray cluster to share the videos among, or `"local"` to start one.
                Its machines must see the videos, the manual, the examples and `output` under the
                same paths.

        Raises:
            InputError: The folder holds no videos, or an argument cannot be used.
            ModelError: An encoder cannot be downloaded or loaded.
        """
        count = self._cycle_count(cycles)
        if not (source := Path(folder)).is_dir():
            raise InputError(source, "expected a folder of videos; `align` takes a single one")
        if ray is not None and output is None:
            raise InputError("ray", "its workers write their results, so it needs `output`")
        with showing_progress(self._progress):
            if output is None:
                return align_each(source, partial(self.align, cycles=cycles))
            require_output_folder(Path(output))
            work = partial(work_here, source, partial(self._do, count=count))
            if ray is not None:
                make_worker = partial(_make_worker, self._again, count)
                work = partial(work_on_ray, make_worker, ray, self._device, Path(output))
            return align_each_into(Path(output), source, self.manual, work)

    def _do(self, assignment: Assignment, corrected: list[Timeline], count: int | None) -> Timeline:
        video, folder = assignment
        check_video(video)
        place = partial(self._job, changes=PinChanges({}), subtitles=None, count=count)
        elsewhere = self._folders.first_of(corrected, video)
        return self._folders.align_into(folder, video, place, elsewhere, reuses=True)

    def _cycle_count(self, given: CycleCount) -> int | None:
        if (count := read_cycle_count(given)) not in (None, 1) and self._run is not None:
            raise InputError("cycles", ONE_CYCLE_WITH_A_RUN)
        return count

    def _place(
        self,
        video: Path,
        manual: Manual,
        examples: Sequence[Corrected],
        pins: GivenPins | None,
        subtitles: StrPath | None,
        cycles: int | Sequence[Cycle] | None,
        preview: Preview | None,
    ) -> Alignment:
        read_pins(pins, len(manual.steps))
        passages = None if subtitles is None else read_subtitles(Path(subtitles))
        if self._run is not None:
            scanned, evidence = self._run.watch(video, manual)
            checked = read_pins(pins, len(manual.steps), described_video(scanned).duration)
            words = self._models.words
            said = words.mentions(Cue.SPEECH, words.spoken(scanned, passages), manual.steps)
            evidence = replace(evidence, mentions=said)
            kept = cycles if isinstance(cycles, Sequence) else ()
            return Alignment.of(scanned, manual, evidence, decode(evidence, checked, cycles=kept))
        is_taught = manual == self._taught.manual
        aligner = self._zero_shot if is_taught else ZeroShotAligner(manual, self._models, examples)
        return aligner.align(video, pins, passages, cycles, preview)

    def _job(
        self,
        video: Path,
        earlier: Timeline | None,
        earlier_file: Path,
        *,
        changes: PinChanges,
        subtitles: StrPath | None,
        count: int | None,
        preview: Preview | None = None,
    ) -> Job:
        """With the manual as a person mended it in an `earlier` timeline, and with their times."""
        carried = carry_over(self.manual, with_mends(earlier, self._mends), earlier_file)
        earlier_cycles = earlier.cycles if earlier else []
        replaced = changes.pins if len(earlier_cycles) < 2 else ()
        carried = carried.without_times({*replaced, *changes.unpinned})
        examples = self._examples
        if examples and carried.origins != self._taught.origins:
            _logger.warning(
                "%s: its edited steps are not those of the examples, so these are not used; "
                "merge, drop and add the same steps in both",
                earlier_file,
            )
            examples = []
        pins = carried.pins_with(changes.pins, earlier_cycles)
        cycles = count or carried.kept_of(earlier_cycles)

        def run() -> Alignment:
            alignment = self._place(
                video, carried.manual, examples, pins, subtitles, cycles, preview
            )
            timeline = with_pins_as_edits(carried.restore(alignment.timeline), changes.pins)
            described = {"manual": self._manual_path, **self._front_matter}
            if earlier:
                described |= {name: getattr(earlier, name) for name in ("edited", *earlier.edited)}
            return replace(alignment, timeline=timeline.model_copy(update=described))

        settings = [*self._settings, self._manual_path, subtitles, count]
        settings += filter(None, self._front_matter.values())
        return Job(stamp_of(video, carried.manual, examples, settings, self._cache), run)

    @cached_property
    def _zero_shot(self) -> ZeroShotAligner:
        return ZeroShotAligner(self._taught.manual, self._models, self._examples)


def align(
    video: StrPath,
    manual: ManualLike,
    *,
    examples: Sequence[Timeline | StrPath] = (),
    pins: GivenPins | None = None,
    subtitles: StrPath | None = None,
    encoders: Sequence[Encoder | StrPath] | None = None,
    model: StrPath | None = None,
    quality: Quality = "balanced",
    device: str = "auto",
    cache: bool = True,
    progress: bool = True,
    pages: str | Sequence[int] | None = None,
    section: str | Sequence[str] | None = None,
    password: str | None = None,
    output: StrPath | None = None,
    unpin: Collection[int] = (),
    cycles: CycleCount = "auto",
) -> Timeline:
    """Find when each step of a manual happens in a video.

    This makes an `Aligner` and calls its `align`, where the arguments are described. For several
    videos, keep an `Aligner`, so that the models load only once.

    Raises:
        InputError: The video, the manual or an argument cannot be used.
        ModelError: An encoder cannot be downloaded or loaded.
    """
    # Reading a manual can take a while, so a wrong path is reported before that.
    _check_arguments(Path(video), output, unpin)
    read_cycle_count(cycles)
    aligner = Aligner(
        manual,
        examples,
        encoders=encoders,
        model=model,
        quality=quality,
        device=device,
        cache=cache,
        progress=progress,
        pages=pages,
        section=section,
        password=password,
    )
    return aligner.align(
        video, pins=pins, subtitles=subtitles, output=output, unpin=unpin, cycles=cycles
    )


def _make_worker(make: Callable[[], Aligner], count: int | None) -> Worker:
    return partial(make()._do, count=count)


def _found_anywhere(given: _Given) -> _Given | Path:
    """A file or folder by its absolute path. Anything else, such as a model's name, as it is."""
    is_path = isinstance(given, str | os.PathLike) and Path(given).exists()
    return Path(cast(StrPath, given)).resolve() if is_path else given


def _check_arguments(video: Path, output: StrPath | None, unpin: Collection[int]) -> None:
    if output is not None:
        require_output_folder(Path(output))
    elif unpin:
        raise InputError("unpin", "this drops pins that are kept in a folder, so it needs `output`")
    if video.is_dir():
        raise InputError(video, "this is a folder; `Aligner.align_folder` aligns the videos in one")
    check_video(video)
