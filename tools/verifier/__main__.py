"""Train the verifier that ships with stepline again, in place. docs/questions.md has its data.

The libraries that the scorer learns from stay in WORK. They hold drafts, so delete them after a
change to those.
"""

import argparse
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import torch

from stepline._support.arrays import Floats, unit_rows
from stepline._support.cache import Cache
from stepline._support.progress import showing_progress
from stepline.features.cached import encode_texts
from stepline.features.encoders.pretrained import PretrainedEncoder
from stepline.library.encoders import DEFAULT_SENTENCE_ENCODER
from stepline.library.verifying.cross_encoder import SHIPPED_ADAPTER, Adapter, CrossEncoder
from stepline.library.verifying.scorer import SHIPPED_SCORER
from stepline.library.verifying.verifier import DEFAULT_CROSS_ENCODER
from tools.verifier.adapting import fit_adapter
from tools.verifier.asking import RememberingVerifier, tuning_questions
from tools.verifier.procedures import read_procedures, tuning_manuals, tuning_videos
from tools.verifier.readings import fit_readings
from tools.verifier.scoring import fit_scorer, untrained_scorer

parser = argparse.ArgumentParser("python -m tools.verifier", description=__doc__)
parser.add_argument("data", type=Path, metavar="DATA")
parser.add_argument("work", type=Path, metavar="WORK")
parser.add_argument("--scorer-only", action="store_true", help="keep the shipped adapter")
arguments = parser.parse_args()
torch.set_num_threads(1)
cache = Cache.open()
folder = PretrainedEncoder(DEFAULT_CROSS_ENCODER, "cpu", cache, "text").folder
sentences = PretrainedEncoder(DEFAULT_SENTENCE_ENCODER, "cpu", cache, "text", keeps_text_tower=True)


def embed(texts: Sequence[str]) -> Floats:
    with showing_progress(False):
        return unit_rows(encode_texts(texts, sentences, cache)).astype(np.float32)


if not arguments.scorer_only:
    # The scorer must see how the adapter does on videos that it has not met.
    kept_back = {video.name for video in tuning_videos(arguments.data)}
    kept_back |= {manual["name"] for manual in tuning_manuals()}
    procedures = read_procedures(arguments.data, embed)
    learnt_from = [one for one in procedures if one.labels["name"] not in kept_back]
    adapter = fit_adapter(folder, learnt_from, embed).requires_grad_(False)
    fit_readings(folder, adapter, [one.labels for one in learnt_from])
    # Half precision halves the file.
    adapter.half().save(SHIPPED_ADAPTER)
cross_encoder = CrossEncoder(folder, "cpu", Adapter.load(SHIPPED_ADAPTER))
verifier = RememberingVerifier(cross_encoder, untrained_scorer())
asked = list(tuning_questions(arguments.data, arguments.work, verifier))
fit_scorer(asked, verifier).save(SHIPPED_SCORER)
