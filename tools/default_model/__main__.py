"""Train the model that ships with stepline again, in place. docs/model.md has the data it needs.

A run that was stopped carries on from the checkpoints in WORK. Once the base is there, the
folds can be trained side by side.
"""

import argparse
from pathlib import Path

import torch

from stepline.alignment.model.network import SHIPPED_WEIGHTS
from tools.default_model.pairs import read_pairs
from tools.default_model.recipe import Lengths, read_material, train_fold, train_model
from tools.default_model.runs import read_proposed
from tools.default_model.splits import add_folds_option

parser = argparse.ArgumentParser("python -m tools.default_model", description=__doc__)
parser.add_argument("data", type=Path, metavar="DATA")
parser.add_argument("run", type=Path, metavar="RUN", help="a grounder trained on CaptainCook4D")
parser.add_argument("work", type=Path, metavar="WORK")
parser.add_argument("-o", "--output", type=Path, default=SHIPPED_WEIGHTS, help="the weights' file")
add_folds_option(parser)
arguments = parser.parse_args()
proposed = list(read_proposed(arguments.run, arguments.data / "captaincook4d", "val"))
material = read_material(arguments.data)._replace(proposed=proposed)
pairs = read_pairs(arguments.data, material.narrations)
# The tensors are too small to share among threads.
torch.set_num_threads(1)
# Unused units' momenta decay towards zero, where Intel processors multiply many times more slowly.
torch.set_flush_denormal(True)
if arguments.folds:
    for number in arguments.folds:
        train_fold(material, pairs, arguments.work, Lengths(), number - 1)
else:
    train_model(material, pairs, arguments.work, Lengths()).save(arguments.output)
