"""Settings of a stream's subnetwork. Both systems share them, so that trained encoders carry over."""

from typing import Annotated, Literal

from pydantic import Field, PositiveFloat, PositiveInt

from mmdep.base.settings.loading import Section

Dropout = Annotated[float, Field(ge=0, lt=1)]


class StepSettings(Section):
    """How a stream's frames become the steps that its subnetwork reads."""

    most: PositiveInt | None = 32  # a longer stream is averaged over this many equal blocks
    audio_rate: PositiveFloat | None = None  # in Hz; a faster stream is thinned to it
    video_rate: PositiveFloat | None = None
    changes: bool = True  # each step also holds how fast its columns change
    scaling: Literal["training", "signals", "recording"] = "training"  # `signals` leaves text vectors as they are


class EncoderSettings(Section):
    input_dropout: Dropout = 0.6
    projection: PositiveInt | None = 16
    cell: Literal["blstm", "gru"] = "blstm"  # the one-way GRU is the AVEC 2019 baseline's
    hidden: PositiveInt = 16
    layers: PositiveInt = 1
    output_dropout: Dropout = 0.0
