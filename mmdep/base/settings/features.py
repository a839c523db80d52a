"""Settings that decide what a recording's streams are. Both systems share them."""

from typing import Literal

from pydantic import Field

from mmdep.base.settings.loading import Section
from mmdep.base.settings.media import MediaSettings


class TextSettings(Section):
    model: str = "sentence-transformers/all-mpnet-base-v2"  # or a USE hub handle, or a folder with either kind
    rows: Literal["participant", "all", "interviewer"] = "participant"  # whose words the text streams hold
    unit: Literal["utterance", "document"] = "utterance"  # what gets one vector
    lowercase: bool = False  # also drops apostrophes and angle brackets, as Ray et al. do


class SymptomSettings(Section):
    model: str = "MoritzLaurer/deberta-v3-base-zeroshot-v2.0"  # an entailment or instruction model, or its folder


class ReadingSettings(Section):
    interviewer: tuple[str, ...] = ()  # speaker names that are never the participant
    face_confidence: float = Field(default=0.5, ge=0, le=1)  # frames tracked with less are masked
    mask_interruptions: bool = True  # the known ones of DAIC-WOZ and E-DAIC


class WindowSettings(Section):
    seconds: float = Field(default=4.0, gt=0)
    functionals_hop: float = Field(default=1.0, gt=0)


class BagSettings(Section):
    source: Literal["learned", "shipped"] = "learned"  # our codebook, or the corpus's own bags of words
    words: int = Field(default=100, ge=2, le=10_000)
    hop: float = Field(default=1.0, gt=0)


class FeatureSettings(Section):
    text: TextSettings = TextSettings()
    symptoms: SymptomSettings = SymptomSettings()
    reading: ReadingSettings = ReadingSettings()
    windows: WindowSettings = WindowSettings()
    bags: BagSettings = BagSettings()
    media: MediaSettings = MediaSettings()
