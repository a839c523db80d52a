"""Settings of `mmdep annotate-wild`. The values, and what they mean, are in configs/wild-default.yaml."""

from typing import Annotated, Literal

from pydantic import Field, NonNegativeInt, PositiveFloat, PositiveInt, field_validator

from mmdep.base.settings.features import FeatureSettings
from mmdep.base.settings.loading import Section
from mmdep.base.settings.network import Dropout, EncoderSettings, StepSettings

Share = Annotated[float, Field(ge=0, le=1)]


class ContrastSettings(Section):
    significance: Annotated[float, Field(gt=0, le=1)]
    network_share: Share


class VideoNetworkSettings(Section):
    document: Annotated[tuple[PositiveInt, ...], Field(min_length=1)]
    document_dropout: Dropout
    encoder: EncoderSettings
    head: tuple[PositiveInt, ...]
    head_dropout: Dropout


class BagTrainingSettings(Section):
    learning_rate: PositiveFloat
    epochs: PositiveInt
    held_out: Annotated[float, Field(ge=0, le=0.5)]
    patience: PositiveInt
    batch: PositiveInt


class ReviewSettings(Section):
    random: NonNegativeInt
    uncertain: NonNegativeInt


class WildSettings(FeatureSettings):
    preset: str
    streams: tuple[str, ...]
    select: str
    positive: tuple[str, ...]
    negative: tuple[str, ...]
    delta: PositiveFloat
    describe: str | None
    supervised: bool
    seed: Annotated[int, Field(ge=0, lt=2**31)]
    seeds: PositiveInt
    learner: Literal["contrast", "network"]
    missing: Literal["mask", "random"]
    contrast: ContrastSettings
    steps: StepSettings
    network: VideoNetworkSettings
    training: BagTrainingSettings
    review: ReviewSettings

    @field_validator("delta")
    @classmethod
    def _fraction_or_count(cls, delta: float) -> float:
        if delta > 1 and not delta.is_integer():
            raise ValueError("give a fraction below 1 or a whole number of videos")
        return delta
