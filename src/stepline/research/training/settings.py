"""The sections of a configuration, for a grounder and for a planner."""

from typing import Annotated, Any, Literal

from pydantic import (
    Field,
    NonNegativeFloat,
    NonNegativeInt,
    PositiveFloat,
    PositiveInt,
    SerializeAsAny,
)

from stepline.research.cvspp.episodes import EpisodeSettings
from stepline.research.datasets.sources import DataSettings
from stepline.research.grounders.settings import BestSettings, Rate, RowSettings
from stepline.research.grounders.windows import SamplerSettings
from stepline.research.planners.settings import (
    OsefSettings,
    ProjectionSettings,
)
from stepline.research.settings import ModelSettings, Settings


class StageSettings(Settings):
    """AdamW and its schedule. The defaults are the grounding paper's."""

    epochs: PositiveInt = 60
    patience_epochs: NonNegativeInt = 0
    batch_size: PositiveInt = 16
    samples_per_epoch: NonNegativeInt = 0
    learning_rate: PositiveFloat = 1e-4
    betas: list[Rate] = Field(default=[0.9, 0.95], min_length=2, max_length=2)
    weight_decay: NonNegativeFloat = 1e-4
    schedule: Literal["halving", "cosine"] = "halving"
    halve_after_epochs: list[PositiveInt] = Field(default=[3, 7, 15, 30, 50])
    warm_up_epochs: NonNegativeFloat = 0.0
    max_gradient_norm: NonNegativeFloat = 0.0
    weight_averaging: Rate = 0.0


class AlignmentSettings(StageSettings):
    """The contrastive stage. The defaults are those of the paper that introduced it."""

    enabled: bool = False
    width: PositiveInt = 768
    clip_seconds: PositiveFloat = 10.0
    epochs: PositiveInt = 20
    batch_size: PositiveInt = 128
    learning_rate: PositiveFloat = 5e-4
    betas: list[Rate] = Field(default=[0.9, 0.999], min_length=2, max_length=2)
    weight_decay: NonNegativeFloat = 5e-3
    halve_after_epochs: list[PositiveInt] = Field(default=[])


class TrainingSettings(StageSettings):
    """The main stage, and the settings of the whole run."""

    precision: Literal["fp32", "bf16", "fp16"] = "fp32"


class GroundingTrainingSettings(TrainingSettings):
    standardise: bool = False
    chosen_by: Literal["r1@0.3", "r1@0.5", "r1@0.7", "miou"] = "r1@0.7"


class PlanningTrainingSettings(TrainingSettings):
    """The epoch is always chosen by FULL-SR, among the benchmark's 120 at most."""

    epochs: Annotated[int, Field(gt=0, le=120)] = 120
    batch_size: PositiveInt = 64
    schedule: Literal["halving", "cosine"] = "cosine"
    halve_after_epochs: list[PositiveInt] = Field(default=[])
    warm_up_epochs: NonNegativeFloat = 1.0
    max_gradient_norm: NonNegativeFloat = 1.0


class Config(Settings):
    """Everything that decides a run's weights, apart from the data."""

    seed: int = Field(default=3407, ge=0, lt=2**32)
    data: DataSettings = DataSettings()
    training: TrainingSettings = TrainingSettings()

    def flat(self) -> dict[str, object]:
        """Every value under its dotted key."""
        return flatten(self.model_dump())


class GroundingConfig(Config):
    training: GroundingTrainingSettings = GroundingTrainingSettings()
    model: SerializeAsAny[RowSettings] = BestSettings()
    alignment: AlignmentSettings = AlignmentSettings()
    sampler: SamplerSettings = SamplerSettings()


class PlanningConfig(Config):
    training: PlanningTrainingSettings = PlanningTrainingSettings()
    model: SerializeAsAny[ModelSettings] = OsefSettings()
    episodes: EpisodeSettings = EpisodeSettings()
    projection: ProjectionSettings = ProjectionSettings()


def flatten(tree: dict[str, Any]) -> dict[str, object]:
    """Sections of values as values by dotted key."""
    flat: dict[str, object] = {}
    for section, content in tree.items():
        if isinstance(content, dict):
            flat |= {f"{section}.{key}": value for key, value in content.items()}
        else:
            flat[section] = content
    return flat
