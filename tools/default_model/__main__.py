"""Train the model that ships with stepline again, in place."""

import argparse
from pathlib import Path

import torch

from stepline.alignment.model.prediction import SHIPPED_WEIGHTS
from tools.default_model.recipe import Lengths, train_model
from tools.default_model.recorded import read_recordings

parser = argparse.ArgumentParser("python -m tools.default_model", description=__doc__)
parser.add_argument("data", type=Path, help="CaptainCook4D's annotations and features")
parser.add_argument("work", type=Path, help="where the first stage is kept")
parser.add_argument("-o", "--output", type=Path, default=SHIPPED_WEIGHTS, help="the weights' file")
arguments = parser.parse_args()
# The tensors are too small to share among threads.
torch.set_num_threads(1)
train_model(read_recordings(arguments.data), arguments.work, Lengths()).save(arguments.output)
