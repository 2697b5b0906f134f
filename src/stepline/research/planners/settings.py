"""The settings of OSEF and of each planner. The defaults are their papers'.

A stored run lists every value, so a setting added later needs a default that changes nothing.
"""

from typing import Literal, Self

from pydantic import Field, NonNegativeFloat, NonNegativeInt, PositiveInt, model_validator

from stepline.research.grounders.settings import Rate
from stepline.research.settings import ModelSettings, Settings


class ProjectionSettings(Settings):
    """The shared widths that all sources' features are brought to."""

    video_width: PositiveInt = 512
    text_width: PositiveInt = 768


class NetworkSettings(ModelSettings):
    """What all networks share. `input_dropout` is on the frozen features."""

    width: int = Field(default=128, gt=0, multiple_of=8)
    heads: PositiveInt = 8
    layers: PositiveInt = 2
    dropout: Rate = 0.1
    input_dropout: Rate = 0.0

    @model_validator(mode="after")
    def _heads_share_the_width(self) -> Self:
        if self.width % self.heads:
            raise ValueError(f"the width ({self.width}) must be a multiple of heads ({self.heads})")
        return self


class OsefSettings(NetworkSettings):
    """`layers` are the planner's. The paper's A is `interface`, B the cascade, C the span loss."""

    name: Literal["osef"] = "osef"
    width: int = Field(default=512, gt=0, multiple_of=8)
    layers: PositiveInt = 3
    interface: Literal["token-global", "hard", "hard-video", "soft-video", "soft-cell"] = (
        "token-global"
    )
    joint_cascade: bool = True
    span_loss: bool = True
    spans: Literal["lift", "endpoints"] = "lift"
    film: bool = True
    query_token: bool = True
    retrieval_weight: NonNegativeFloat = 2.0
    state_weight: NonNegativeFloat = 0.1
    location_weight: NonNegativeFloat = 1.0
    span_weight: NonNegativeFloat = 0.5

    @model_validator(mode="after")
    def _endpoints_are_trained(self) -> Self:
        if self.spans == "endpoints" and not self.span_loss:
            raise ValueError('spans = "endpoints" learns from the span loss, which is off')
        return self


class PlannerSettings(NetworkSettings):
    """`evidence` is an OSEF run whose lattice is frozen, or a configuration to train one from."""

    evidence: str | None = None


class DiffusionSettings(PlannerSettings):
    """`width` is the U-Net's first; it doubles twice."""

    width: int = Field(default=256, gt=0, multiple_of=8)
    heads: PositiveInt = 4
    diffusion_steps: int = Field(default=200, ge=2)
    sampling_steps: PositiveInt = 10
    end_weight: NonNegativeFloat = 10.0


class PdppSettings(DiffusionSettings):
    name: Literal["pdpp"] = "pdpp"


class ActionDiffusionSettings(DiffusionSettings):
    name: Literal["action-diffusion"] = "action-diffusion"
    noise_mask: Literal["single-add", "multi-add"] = "multi-add"
    attention: bool = True


class MtidSettings(DiffusionSettings):
    """`layers` are the refiner's."""

    name: Literal["mtid"] = "mtid"
    layers: PositiveInt = 5
    diffusion_steps: int = Field(default=250, ge=2)
    end_weight: NonNegativeFloat = 6.0


class KeppSettings(DiffusionSettings):
    name: Literal["kepp"] = "kepp"
    end_weight: NonNegativeFloat = 5.0
    walks: Literal[1, 2] = 2


class SchemaSettings(PlannerSettings):
    name: Literal["schema"] = "schema"
    heads: PositiveInt = 32
    dropout: Rate = 0.2
    input_dropout: Rate = 0.4


class PlanLlmSettings(PlannerSettings):
    name: Literal["planllm"] = "planllm"
    width: int = Field(default=512, gt=0, multiple_of=8)
    heads: PositiveInt = 32
    dropout: Rate = 0.2
    input_dropout: Rate = 0.4
    former_layers: PositiveInt = 12


class ViterbiPlanNetSettings(PlannerSettings):
    name: Literal["viterbiplannet"] = "viterbiplannet"
    heads: PositiveInt = 1
    layers: PositiveInt = 1
    dropout: Rate = 0.2
    input_dropout: Rate = 0.4


class P3ivSettings(PlannerSettings):
    """`generative` is the form that its authors use on CrossTask."""

    name: Literal["p3iv"] = "p3iv"
    memory_size: PositiveInt = 106
    generative: bool = False


class SkipPlanSettings(PlannerSettings):
    name: Literal["skip-plan"] = "skip-plan"
    width: int = Field(default=1024, gt=0, multiple_of=8)
    heads: PositiveInt = 16
    layers: PositiveInt = 1
    dropout: Rate = 0.0
    memory_size: PositiveInt = 128


class TimelineSettings(ModelSettings):
    """stepline's planner. Its first keys are those of the grounder `best`.

    `samples` timelines are drawn for a candidate, after its cells are averaged to `rows`.
    """

    name: Literal["timeline"] = "timeline"
    width: int = Field(default=64, gt=0, multiple_of=8)
    layers: NonNegativeInt = 3
    members: PositiveInt = 3
    dropout: Rate = 0.3
    input_dropout: Rate = 0.5
    rows: int = Field(default=256, ge=2)
    samples: PositiveInt = 2000
