"""Train the model that ships with stepline again, in place. docs/model.md has the data it needs.

A run that was stopped carries on from the checkpoints in WORK. Once the first stage is there, the
shipped model and the folds can be trained side by side.
"""

import argparse
from pathlib import Path

import torch

from stepline.alignment.model.network import SHIPPED_WEIGHTS
from tools.default_model.pairs import read_pairs
from tools.default_model.recipe import Lengths, read_material, train_model
from tools.default_model.splits import FOLD_COUNT, fold_file

parser = argparse.ArgumentParser("python -m tools.default_model", description=__doc__)
parser.add_argument("data", type=Path, metavar="DATA")
parser.add_argument("work", type=Path, metavar="WORK")
parser.add_argument("-o", "--output", type=Path, default=SHIPPED_WEIGHTS, help="the weights' file")
parser.add_argument(
    "--folds",
    type=int,
    nargs="+",
    choices=range(1, FOLD_COUNT + 1),
    help="instead, train models into WORK that each lack a third of the recipes",
)
arguments = parser.parse_args()
material = read_material(arguments.data)
pairs = read_pairs(arguments.data, material.narrations)
# The tensors are too small to share among threads.
torch.set_num_threads(1)
# Unused units' momenta decay towards zero, where Intel processors multiply many times more slowly.
torch.set_flush_denormal(True)
for fold in [number - 1 for number in arguments.folds] if arguments.folds else [None]:
    model = train_model(material, pairs, arguments.work, Lengths(), fold)
    model.save(arguments.output if fold is None else fold_file(arguments.work, fold))
