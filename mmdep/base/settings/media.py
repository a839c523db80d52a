"""Settings of the extractors that work on raw audio and video."""

from pydantic import Field

from mmdep.base.settings.loading import Section


class MediaSettings(Section):
    whisper: str = "openai/whisper-small"  # a hub name or a folder
    language: str | None = None  # a Whisper code such as en or de; None detects it, once for each recording
    speech_only: bool = True  # false: where nothing gives the turns, audio streams take all sound, not only speech
    densenet: str = "timm/densenet201.tv_in1k"  # a hub name, or a folder with the same model.safetensors
    face_rate: float = Field(default=10.0, gt=0, le=240)  # the most frames a second that MediaPipe measures
