"""Train the narration model that ships with stepline again, in place. docs/drafting.md has more."""

import argparse
from pathlib import Path

import torch

from stepline.drafting.network import SHIPPED_WEIGHTS
from tools.narration_model.fitting import fit_model, read_videos

parser = argparse.ArgumentParser("python -m tools.narration_model", description=__doc__)
parser.add_argument("data", type=Path, metavar="DATA")
parser.add_argument("-o", "--output", type=Path, default=SHIPPED_WEIGHTS, help="the weights' file")
arguments = parser.parse_args()
torch.set_num_threads(1)
fit_model(read_videos(sorted((arguments.data / "narration/train").iterdir()))).save(
    arguments.output
)
