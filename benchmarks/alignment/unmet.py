"""For each case, models that have not met its kind of data."""

from collections.abc import Sequence
from copy import deepcopy
from functools import cache, cached_property
from pathlib import Path
from typing import NamedTuple

from benchmarks.alignment.cases import Case
from stepline.alignment.cycles.network import CycleFinder
from stepline.alignment.cycles.search import CycleSearch
from stepline.alignment.decoding.pins import Pins
from stepline.alignment.evidence import Evidence
from stepline.alignment.inference import decode
from stepline.alignment.model.network import AlignmentModel, ExampleModel
from stepline.alignment.model.presence import PresenceJudge
from stepline.alignment.outcome import Decoding
from stepline.timeline import Cycle
from tools.cycle_model.recipe import finder_file
from tools.default_model.calibration import fit_match
from tools.default_model.cooking import read_recordings
from tools.default_model.pairs import Pair, read_pairs
from tools.default_model.recipe import read_material
from tools.default_model.splits import FOLD_COUNT, fold_file, unseen_recipes
from tools.example_model.recipe import example_fold_file
from tools.presence_judge.fitting import fit_judge
from tools.presence_judge.samples import stored_steps
from tools.procedures import washes_in


class Unmet(NamedTuple):
    """All that an alignment needs."""

    model: AlignmentModel
    example_model: AlignmentModel
    finder: CycleFinder
    judge: PresenceJudge

    @property
    def search(self) -> CycleSearch:
        return CycleSearch(self.finder, self.model)

    def decode(self, evidence: Evidence, pins: Pins, cycles: Sequence[Cycle]) -> Decoding:
        model = self.example_model if ExampleModel.suits(evidence) else self.model
        return decode(evidence, pins, model, cycles=cycles, judge=self.judge)


class UnmetModels:
    """The shipped ones, but with the wrong-manual check fitted again without a case's sources.

    If the folder `folds` is given, CaptainCook4D's recipes get the models in it that have not met
    them, and each hand wash a presence judge that was fitted without it.
    """

    def __init__(self, data: Path, folds: Path | None) -> None:
        self._data, self._folds = data, folds
        self.shipped = Unmet(
            AlignmentModel.shipped(),
            ExampleModel.shipped(),
            CycleFinder.shipped(),
            PresenceJudge.shipped(),
        )
        self._washes = washes_in(data)
        self._models_without, self.for_wash = cache(self._fit_models), cache(self._fit_for_wash)
        recipes = [recording.recipe for recording in read_recordings(data / "captaincook4d")]
        self._by_recipe: dict[str | None, Unmet] = {}
        for fold in range(FOLD_COUNT) if folds else ():
            assert folds is not None
            unmet = Unmet(
                AlignmentModel.load(fold_file(folds, fold)),
                AlignmentModel.load(example_fold_file(folds, fold)),
                CycleFinder.load(finder_file(folds, fold)),
                self.shipped.judge,
            )
            self._by_recipe |= dict.fromkeys(unseen_recipes(recipes, fold), unmet)

    def of(self, case: Case) -> Unmet:
        if case.recipe:
            return self.for_recipe(case.recipe)
        models = self.for_wash(Path(case.video))
        if not case.sources:
            return models
        return Unmet(*self._models_without(case.sources), models.finder, models.judge)

    def for_recipe(self, recipe: str) -> Unmet:
        return self._by_recipe.get(recipe, self.shipped)

    def _fit_for_wash(self, wash: Path) -> Unmet:
        if self._folds is None or wash not in self._washes:
            return self.shipped
        judge = fit_judge(stored_steps(self._data, self._folds), self._washes.index(wash))
        return self.shipped._replace(judge=judge)

    def _fit_models(self, sources: frozenset[str]) -> tuple[AlignmentModel, AlignmentModel]:
        general, by_example = deepcopy((self.shipped.model, self.shipped.example_model))
        others = [pair for pair in self._pairs if sources.isdisjoint(pair.sources)]
        general.match = by_example.match = fit_match(others)
        return general, by_example

    @cached_property
    def _pairs(self) -> list[Pair]:
        return read_pairs(self._data, read_material(self._data).narrations)
