"""For each case, a model that has not met its kind of data."""

from copy import deepcopy
from pathlib import Path

from benchmarks.alignment.cases import Case
from stepline.alignment.model.network import AlignmentModel
from tools.default_model.calibration import fit_match
from tools.default_model.pairs import read_pairs
from tools.default_model.recipe import read_material
from tools.default_model.splits import FOLD_COUNT, fold_file, unseen_recipes


class UnmetModels:
    """The shipped model, but with its wrong-manual check fitted again without a case's sources.

    For CaptainCook4D they are the models in the folder `folds`, if that is given.
    """

    def __init__(self, data: Path, folds: Path | None) -> None:
        material = read_material(data)
        self._pairs = read_pairs(data, material.narrations)
        self._by_sources = {frozenset(): AlignmentModel.shipped()}
        recipes = [recording.recipe for recording in material.recordings]
        self._by_recipe = {
            recipe: AlignmentModel.load(fold_file(folds, fold))
            for fold in range(FOLD_COUNT if folds else 0)
            for recipe in unseen_recipes(recipes, fold)
        }

    def of(self, case: Case) -> AlignmentModel:
        if case.sources not in self._by_sources:
            model = self._by_sources[case.sources] = deepcopy(AlignmentModel.shipped())
            model.match = fit_match(
                [pair for pair in self._pairs if case.sources.isdisjoint(pair.sources)]
            )
        return self._by_recipe.get(case.recipe) or self._by_sources[case.sources]
