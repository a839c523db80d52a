"""Settings of the extractors that work on raw audio and video."""

from mmdep.base.settings.loading import Section


class MediaSettings(Section):
    whisper: str = "openai/whisper-small"
