"""Train the cycle finder that ships with stepline again, in place. docs/model.md has its data.

A run that was stopped carries on from the samples and checkpoints in WORK.
"""

import argparse
from pathlib import Path

import torch

from stepline.alignment.cycles.network import SHIPPED_WEIGHTS
from tools.cycle_model.recipe import Lengths, finder_file, train_finder
from tools.default_model.recipe import read_material
from tools.default_model.splits import add_folds_option

parser = argparse.ArgumentParser("python -m tools.cycle_model", description=__doc__)
parser.add_argument("data", type=Path, metavar="DATA")
parser.add_argument("work", type=Path, metavar="WORK")
parser.add_argument("-o", "--output", type=Path, default=SHIPPED_WEIGHTS, help="the weights' file")
add_folds_option(parser)
arguments = parser.parse_args()
material = read_material(arguments.data)
# The tensors are too small to share among threads.
torch.set_num_threads(1)
torch.set_flush_denormal(True)
for number in arguments.folds or ():
    finder = train_finder(material, arguments.work, Lengths(), number - 1)
    finder.save(finder_file(arguments.work, number - 1))
if not arguments.folds:
    train_finder(material, arguments.work, Lengths()).save(arguments.output)
