"""The frozen features that a list of episodes needs: their clips' cells, and their texts."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from stepline._support.arrays import Floats
from stepline._support.progress import progress_bar
from stepline.errors import InputError
from stepline.research.cvspp.cells import Cells, cut_cells
from stepline.research.cvspp.episodes import Clip, Episode
from stepline.research.datasets.check import check_rows, warn_of
from stepline.research.datasets.examples import Survey
from stepline.research.datasets.feature_space import FeatureSpace
from stepline.research.datasets.gathering import one_origin
from stepline.research.datasets.loading import DataSet


@dataclass(frozen=True)
class Features:
    """`texts` has a row [E] for each half of a query, and for any other text that was asked for."""

    space: FeatureSpace
    cells: dict[Clip, Cells]
    texts: dict[str, Floats]

    def right_cells(self, episode: Episode) -> Cells:
        """The cells of the right candidate."""
        return self.cells[episode.candidates[episode.right].clip]

    def text_rows(self, texts: Sequence[str]) -> Floats:
        """[N, E] the embeddings of `texts`."""
        return np.stack([self.texts[text] for text in texts], dtype=np.float32)


def load_features(
    data_set: DataSet, episodes: Sequence[Episode], cell_count: int, texts: Sequence[str] = ()
) -> Features:
    """Read the candidates of `episodes` as cells, and encode their queries and `texts`.

    Raises:
        InputError: A candidate has no features, or its features are from another encoder.
    """
    clips: dict[str, set[Clip]] = defaultdict(set)
    for episode in episodes:
        for candidate in episode.candidates:
            clips[candidate.clip.video].add(candidate.clip)
    if missing := sorted(clips.keys() - data_set.ids_with_features()):
        cause = f"{len(missing)} of the episodes' videos have no features, such as {missing[0]}"
        raise InputError(data_set.path, f"{cause}. To try it on noise: --set data.stand_in=true")
    videos = [video for video in data_set.videos if video.id in clips]
    stride = data_set.seconds_per_row

    cells: dict[Clip, Cells] = {}
    origins, row_counts = {}, []
    with progress_bar("Reading video features", len(videos)) as report:
        for video, found in zip(videos, data_set.video_rows(videos), strict=True):
            cells |= {
                clip: cut_cells(found.rows, stride, clip, cell_count) for clip in clips[video.id]
            }
            origins[video.id] = found.origin
            row_counts.append((video, float(len(found.rows))))
            report(len(origins))
    video_origin = one_origin(origins)
    warn_of(check_rows(Survey(stride, row_counts, {})), data_set.path)

    # By length, so that the encoder's batches need little padding.
    distinct = sorted(
        {*texts, *(half for episode in episodes for half in episode.query)}, key=_by_length
    )
    encoded = data_set.text_rows(distinct)
    space = FeatureSpace(seconds_per_row=stride, video=video_origin, steps={"text": encoded.origin})
    return Features(space, cells, dict(zip(distinct, encoded.rows, strict=True)))


def _by_length(text: str) -> tuple[int, str]:
    return len(text), text
