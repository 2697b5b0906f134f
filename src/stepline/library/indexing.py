"""From one video file to its entry. Local runs and Ray's workers share it."""

from dataclasses import replace
from functools import cached_property
from pathlib import Path

import numpy as np

from stepline._support.arrays import Floats
from stepline._support.cache import Cache
from stepline.alignment.models import Models
from stepline.alignment.result import Alignment, described_video
from stepline.alignment.zero_shot import ZeroShotAligner
from stepline.drafting.outline import Outliner, still_in
from stepline.features.extraction import VideoFeatures, Watch, extract
from stepline.features.step_parts import encode_step_pictures, encode_step_texts
from stepline.library.borrowing import borrow
from stepline.library.encoders import Encoders
from stepline.library.given_steps import GivenSteps
from stepline.library.storage.entry import Entry, Listing, Pictures, Speech, Vectors
from stepline.manual import Manual
from stepline.manual.core import with_images
from stepline.media.captions import Passage, as_sentences
from stepline.media.grids import load_as_one
from stepline.media.pictures import jpeg_bytes
from stepline.media.scan import ScannedVideo, scan_video
from stepline.media.video import check_video
from stepline.timeline import AlignedStep, Span, Timeline
from stepline.timeline.same_video import require_same_length, require_same_video

_PICTURE_PX = 480


def video_id(path: Path, cache: Cache) -> str:
    """The id of a file that opens as a video."""
    check_video(path)
    return content_id(path, cache)


def content_id(path: Path, cache: Cache) -> str:
    """The id that any file would have. It depends on the content alone."""
    return cache.digest(path)[:16]


class Indexer:
    """Indexes any number of videos with the same given steps, and loads each model once.

    A video without steps may borrow a manual from the library in `folder`.
    """

    def __init__(self, steps: GivenSteps, encoders: Encoders, folder: Path) -> None:
        self._steps, self._encoders, self._folder = steps, encoders, folder
        pictures = [extractor.encoder for extractor in encoders.pictures]
        self._models = Models(pictures, encoders.quality, encoders.device, encoders.cache)

    def index(self, path: Path) -> tuple[Entry, Pictures]:
        """Raises `InputError` if the video cannot be read, or is not the timeline's."""
        (source, given, digest), encoders = self._steps, self._encoders
        name, loan = video_id(path, encoders.cache), None
        placed: Timeline | None
        if isinstance(given, Manual):
            alignment = self._aligner.align(path)
            video, passages, placed = alignment.video, alignment.passages, alignment.timeline
            features = self._features_of(alignment)
        else:
            video, features = self._watched(path, given)
            passages, placed = self._models.words.spoken(video), given
        speech, duration = self._speech(passages), described_video(video).duration
        if placed is not None:
            steps = placed.steps
        elif loan := borrow(self._folder, video, features.rows[0], speech, passages, self._models):
            source, steps = "borrowed", loan.steps
        else:
            outliner = Outliner(self._models.words, self._models.effort.read_frames_per_step)
            steps = outliner.steps(video, speech.passages, lambda: features)
        size_bytes = path.stat().st_size
        listing = Listing(name, path.resolve(), size_bytes, duration, len(steps), source, digest)
        vectors = Vectors(
            features.bins.sample_times,
            features.rows,
            loan.lender.vectors.pictures if loan else self._picture_vectors(steps, features),
            self._sentence_vectors(steps),
        )
        entry = Entry(listing, steps, vectors, speech)
        unlinked = [with_images(step, []) for step in steps]
        return replace(entry, steps=unlinked), _pictures(entry, video)

    def heard(self, entry: Entry) -> Entry:
        """With what is said in its video."""
        video = scan_video(entry.listing.path, self._encoders.cache, self._models.effort)
        return replace(entry, speech=self._speech(self._models.words.spoken(video)))

    @cached_property
    def _aligner(self) -> ZeroShotAligner:
        assert isinstance(self._steps.given, Manual)
        return ZeroShotAligner(self._steps.given, self._models)

    def _features_of(self, alignment: Alignment) -> VideoFeatures:
        """Those that placed its steps, unless the library keeps more frames than that."""
        extractors, evidence = self._encoders.pictures, alignment.evidence
        if (sampling := extractors[0].spec.sampling) and not sampling.is_selective:
            return extract(alignment.video, extractors, evidence.step_count)
        pairs = zip(extractors, evidence.embeddings, strict=True)
        return VideoFeatures(evidence.bins, [extractor.normalised(raw) for extractor, raw in pairs])

    def _watched(self, path: Path, given: Timeline | None) -> tuple[ScannedVideo, VideoFeatures]:
        with Watch.of(path, self._encoders.pictures, len(given.steps) if given else 0) as watch:
            if given is not None:
                require_same_length(
                    path, described_video(watch.video).duration, given.video.duration
                )
                require_same_video(given.video, path, self._encoders.cache)
            return watch.video, watch.features()

    def _speech(self, passages: list[Passage]) -> Speech:
        if not (said := as_sentences(passages)):
            return Speech.none()
        return Speech(said, self._encoders.sentences.text_rows([one.text for one in said]))

    def _picture_vectors(self, steps: list[AlignedStep], features: VideoFeatures) -> list[Floats]:
        """[M, D] for each picture encoder."""
        if not any(pictures := [step.images for step in steps]):
            return [np.zeros((len(steps), rows.shape[1]), np.float16) for rows in features.rows]
        return [
            encode_step_pictures(pictures, extractor).means(len(steps))
            for extractor in self._encoders.pictures
        ]

    def _sentence_vectors(self, steps: list[AlignedStep]) -> Floats:
        """[M, E]. A blank stands in for a missing text, so that the width is always known."""
        texts = [step.text or " " for step in steps]
        rows = encode_step_texts(texts, self._encoders.sentences).means(len(steps))
        return rows * np.array([[step.text is not None] for step in steps])


def _pictures(entry: Entry, video: ScannedVideo) -> Pictures:
    times = [_still_seconds(span, entry.vectors.times) for _, span in entry.takes]
    ordered = sorted(set(times))
    frames = dict(
        zip(ordered, map(jpeg_bytes, video.pictures_at(ordered, _PICTURE_PX)), strict=True)
    )
    printed = [
        jpeg_bytes(load_as_one(step.images, _PICTURE_PX)) if step.image else b""
        for step in entry.steps
    ]
    return Pictures([frames[seconds] for seconds in times], printed)


def _still_seconds(span: Span, sample_times: Floats) -> float:
    """The sample that is nearest to a still's usual place, since it has been decoded already."""
    usual = still_in(span.start, span.end)
    inside = sample_times[(span.start <= sample_times) & (sample_times < span.end)]
    return float(inside[np.abs(inside - usual).argmin()]) if len(inside) else usual
