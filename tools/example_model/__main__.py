"""Train the weights for takes with examples again, in place. docs/model.md has their data.

WORK holds the folds of the default model. A run that was stopped carries on from its checkpoints.
"""

import argparse
from pathlib import Path

import torch

from stepline.alignment.model.network import ExampleModel
from tools.default_model.recipe import Lengths, read_material
from tools.default_model.splits import add_folds_option
from tools.example_model.recipe import train_example_fold, train_example_model

parser = argparse.ArgumentParser("python -m tools.example_model", description=__doc__)
parser.add_argument("data", type=Path, metavar="DATA")
parser.add_argument("work", type=Path, metavar="WORK")
parser.add_argument(
    "-o", "--output", type=Path, default=ExampleModel.shipped_file, help="the weights' file"
)
add_folds_option(parser)
arguments = parser.parse_args()
material = read_material(arguments.data)
# The tensors are too small to share among threads.
torch.set_num_threads(1)
torch.set_flush_denormal(True)
for number in arguments.folds or ():
    train_example_fold(material, arguments.work, Lengths(), number - 1)
if not arguments.folds:
    train_example_model(material, arguments.work, Lengths()).save(arguments.output)
