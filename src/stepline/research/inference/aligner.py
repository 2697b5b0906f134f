"""Aligning with a trained run, on features made as its training data's were."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from stepline._support.arrays import Floats
from stepline._support.cache import Cache
from stepline._support.files import StrPath
from stepline.errors import InputError
from stepline.features import spec
from stepline.features.encoders.pretrained import DEFAULT_ENCODERS, PretrainedEncoder
from stepline.features.spec import Part
from stepline.manual import Manual
from stepline.media.sampling import Bins
from stepline.media.scan import ScannedVideo
from stepline.research.grounders.predictions import Prediction
from stepline.research.training.runs import Run
from stepline.research.training.settings import GroundingConfig


class TrainedAligner:
    """A run with the encoders that it needs for one manual.

    `replacements` are used in place of the encoders that the run names, which may have moved. They
    must be the same models.
    """

    def __init__(
        self,
        folder: Path,
        manual: Manual,
        replacements: Sequence[StrPath],
        device: str,
        cache: Cache,
    ) -> None:
        self._run, self._manual, self._cache = Run.open(folder, GroundingConfig), manual, cache
        self._space = self._run.record.features
        origins = self._space.origins
        for part, origin in origins.items():
            if origin.encoder is None:
                given = (
                    f"an encoder such as {replacements[0] if replacements else DEFAULT_ENCODERS[0]}"
                )
                raise InputError(
                    folder,
                    f"the model was trained on {part} features from {origin}, but raw files go "
                    f"through {given}. Train with data.video_encoder, or use `stepline evaluate`",
                )
        needed = [part for part in self._space.steps if spec.step_contents(manual.steps, part)]
        if not needed:
            kinds = " or ".join(self._space.steps)
            raise InputError(
                folder, f"the model reads the steps' {kinds}, and this manual has none"
            )

        given_encoders = [PretrainedEncoder(own, device, cache, "anything") for own in replacements]
        by_identity = {encoder.identity: encoder for encoder in given_encoders}
        for encoder in given_encoders:
            if all(encoder.identity != origin.identity for origin in origins.values()):
                raise self._other_encoder("video", encoder)
        self._encoders: dict[Part, PretrainedEncoder] = {}
        for part in ("video", *needed):
            origin = origins[part]
            encoder = by_identity.get(origin.identity) or spec.load_encoder(
                part, str(origin.encoder), device, cache
            )
            if encoder.identity != origin.identity:
                raise self._other_encoder(part, encoder)
            self._encoders[part] = encoder
        self._grounder = self._run.load_grounder(device)

    def predict(self, video: ScannedVideo) -> tuple[list[Prediction], Bins]:
        """A prediction for each step in seconds, and the rows of the video as bins."""
        stride, duration = self._space.seconds_per_row, video.changes.duration_seconds
        parts: dict[Part, Floats] = {
            part: spec.encode_steps(self._manual.steps, part, encoder, self._cache)
            for part, encoder in self._encoders.items()
            if part != "video"
        }
        rows = spec.encode_video(video, self._encoders["video"], stride, self._cache)
        predictions = self._grounder.predict(rows, self._space.join_steps(parts), stride, duration)
        edges = np.append(np.arange(len(rows)) * stride, duration)
        no_cuts = np.zeros_like(edges)
        return predictions, Bins((edges[:-1] + edges[1:]) / 2, edges, no_cuts, no_cuts)

    def _other_encoder(self, part: Part, encoder: PretrainedEncoder) -> InputError:
        trained_on = self._space.origins[part]
        given = spec.describe_encoder(encoder.source, encoder.identity)
        return spec.other_features(self._run.folder, part, str(trained_on), given)


def predict_from_arrays(
    folder: Path, video_rows: Floats, step_rows: Floats, seconds_per_row: float
) -> list[Prediction]:
    """A run's predictions for features that the caller made. Only their shape can be checked."""
    run = Run.open(folder, GroundingConfig)
    space = run.record.features
    for name, rows, width, origins in (
        ("video_rows", video_rows, space.video.width, [space.video]),
        ("step_rows", step_rows, space.step_width, list(space.steps.values())),
    ):
        if rows.shape[1] != width:
            trained_on = " and ".join(map(str, origins))
            raise InputError(name, f"got {rows.shape[1]} columns, but {folder} needs {trained_on}")
    duration = len(video_rows) * seconds_per_row
    return run.load_grounder("cpu").predict(video_rows, step_rows, seconds_per_row, duration)


def middle_evidence(predictions: Sequence[Prediction], bins: Bins) -> Floats:
    """[M, T] for choosing a frame to show: the nearer to the best span's middle, the higher."""
    middles = [
        prediction.spans[0].mean() if prediction.reported_count else 0.0
        for prediction in predictions
    ]
    return -np.abs(bins.sample_times - np.array(middles)[:, None])
