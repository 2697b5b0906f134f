"""Fit the presence judge that ships with stepline again, in place. docs/model.md has its data.

It goes by the shipped models, so fit it after those. What it learns from stays in WORK, and is
drawn anew only if that file is deleted.
"""

import argparse
from pathlib import Path

import torch

from stepline.alignment.model.presence import SHIPPED_WEIGHTS
from tools.presence_judge.fitting import fit_judge
from tools.presence_judge.samples import stored_steps

parser = argparse.ArgumentParser("python -m tools.presence_judge", description=__doc__)
parser.add_argument("data", type=Path, metavar="DATA")
parser.add_argument("work", type=Path, metavar="WORK")
parser.add_argument("-o", "--output", type=Path, default=SHIPPED_WEIGHTS, help="the weights' file")
arguments = parser.parse_args()
torch.set_num_threads(1)
fit_judge(stored_steps(arguments.data, arguments.work)).save(arguments.output)
