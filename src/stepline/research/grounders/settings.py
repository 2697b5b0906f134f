"""The settings of each grounder. The defaults are the papers'.

A stored run lists every value. So a setting that is added later needs a default that changes
nothing, or else its former value in `training/config.py`.
"""

from typing import Annotated, Literal, Self, TypeAlias

from pydantic import (
    Field,
    NonNegativeFloat,
    NonNegativeInt,
    PositiveFloat,
    PositiveInt,
    model_validator,
)

from stepline.research.settings import ModelSettings

Rate: TypeAlias = Annotated[float, Field(ge=0, lt=1)]
MaskType: TypeAlias = Literal["A", "B", "C", "D"]
ValueChoice: TypeAlias = Literal["content", "position", "sum", "joined"]


class RowSettings(ModelSettings):
    """A video is either resampled to `rows` rows, or keeps its length and is padded."""

    length: Literal["resample", "pad"] = "resample"
    rows: int = Field(default=256, ge=2)


class TransformerSettings(RowSettings):
    """What the DETR family shares. The loss weights also weigh the matching cost."""

    width: PositiveInt = 256
    heads: PositiveInt = 8
    decoder_layers: PositiveInt = 2
    feed_forward_width: PositiveInt = 1024
    projection_width: PositiveInt = 256
    dropout: Rate = 0.1
    input_dropout: Rate = 0.5
    queries: PositiveInt = 10
    auxiliary_losses: bool = True
    l1_weight: NonNegativeFloat = 10.0
    giou_weight: NonNegativeFloat = 1.0
    score_weight: NonNegativeFloat = 4.0

    @model_validator(mode="after")
    def _heads_share_the_width(self) -> Self:
        if self.width % self.heads or self.width % 2:
            raise ValueError(
                f"the width ({self.width}) must be even and a multiple of the heads ({self.heads})"
            )
        return self


class ScoredQuerySettings(TransformerSettings):
    """For models that give each of a step's queries a score."""

    score_loss: Literal["binary", "softmax"] = "binary"
    background_weight: NonNegativeFloat = 0.1


class CompositeSettings(ScoredQuerySettings):
    name: Literal["composite"] = "composite"
    width: PositiveInt = 768
    decoder_layers: PositiveInt = 6
    feed_forward_width: PositiveInt = 2048
    projection_width: PositiveInt = 2048
    input_dropout: Rate = 0.1
    queries: PositiveInt = 3
    l1_weight: NonNegativeFloat = 1.0
    score_weight: NonNegativeFloat = 1.0
    background_weight: NonNegativeFloat = 1.0
    mask: MaskType = "D"
    self_value: ValueChoice = "joined"
    cross_value: ValueChoice = "joined"
    step_position: bool = True


class MomentDetrSettings(ScoredQuerySettings):
    name: Literal["moment-detr"] = "moment-detr"
    encoder_layers: NonNegativeInt = 2
    saliency_weight: NonNegativeFloat = 1.0


class EventSettings(ScoredQuerySettings):
    """What EaTR shares with its composite form."""

    encoder_layers: NonNegativeInt = 3
    decoder_layers: PositiveInt = 3
    slot_iterations: PositiveInt = 3
    saliency_weight: NonNegativeFloat = 1.0
    event_weight: NonNegativeFloat = 3.0


class EatrSettings(EventSettings):
    """`queries` is the number of slots."""

    name: Literal["eatr"] = "eatr"


class CompositeEatrSettings(EventSettings):
    """Each step picks `queries` of the `slots`. With 0, all steps share `queries` slots."""

    name: Literal["composite-eatr"] = "composite-eatr"
    queries: PositiveInt = 3
    slots: NonNegativeInt = 32
    event_weight: NonNegativeFloat = 1.0
    mask: MaskType = "D"
    step_position: bool = True

    @model_validator(mode="after")
    def _has_slots_to_pick(self) -> Self:
        if 0 < self.slots < self.queries:
            raise ValueError(f"a step cannot pick {self.queries} queries from {self.slots} slots")
        return self


class LvtrSettings(TransformerSettings):
    """`queries` is the number of proposals for the whole manual."""

    name: Literal["lvtr"] = "lvtr"
    encoder_layers: NonNegativeInt = 4
    decoder_layers: PositiveInt = 4
    queries: PositiveInt = 80
    l1_weight: NonNegativeFloat = 1.0
    giou_weight: NonNegativeFloat = 3.0
    score_weight: NonNegativeFloat = 2.0


class TanSettings(RowSettings):
    """`rows` is the side of the map. The target rises from 0 at `min_iou` to 1 at `max_iou`.

    The stacked convolutions of `moments = "conv"` learn at `stack_rate` times the learning rate.
    """

    name: Literal["2d-tan"] = "2d-tan"
    length: Literal["resample"] = "resample"
    rows: int = Field(default=64, ge=2)
    moments: Literal["conv", "pool"] = "pool"
    stack_rate: PositiveFloat = 0.03
    width: PositiveInt = 512
    layers: NonNegativeInt = 4
    kernel_size: PositiveInt = 9
    input_dropout: Rate = 0.0
    min_iou: Rate = 0.5
    max_iou: float = Field(default=1.0, le=1)

    @model_validator(mode="after")
    def _is_consistent(self) -> Self:
        if self.kernel_size % 2 == 0:
            raise ValueError(f"kernel_size must be odd, got {self.kernel_size}")
        if self.max_iou <= self.min_iou:
            raise ValueError("max_iou must be greater than min_iou")
        return self


class BestSettings(RowSettings):
    """Dense evidence, decoded jointly. `refine_layers` adds composite queries on top."""

    name: Literal["best"] = "best"
    width: int = Field(default=64, gt=0, multiple_of=8)
    layers: NonNegativeInt = 3
    members: PositiveInt = 1
    dropout: Rate = 0.3
    input_dropout: Rate = 0.5
    centre_video: bool = True
    label_smoothing: Rate = 0.05
    when_weight: NonNegativeFloat = 1.0
    boundary_weight: NonNegativeFloat = 1.0
    decoder: Literal["joint", "alone"] = "joint"
    learn_habits: bool = True
    refine_layers: NonNegativeInt = 0


class RandomSettings(RowSettings):
    name: Literal["random"] = "random"


class EvenSplitSettings(RowSettings):
    name: Literal["even-split"] = "even-split"
