import sys
from pathlib import Path

import pytest


@pytest.fixture
def youtube(monkeypatch):
    """A stand-in for YouTube on loopback, to which both client libraries are confined."""
    monkeypatch.syspath_prepend(Path(__file__).parent)
    import fake_youtube

    monkeypatch.delenv("YOUTUBE_API_KEY", raising=False)
    with fake_youtube.serving() as site:
        fake_youtube.confine(site.port, monkeypatch.setattr)
        site.command = [sys.executable, fake_youtube.__file__, str(site.port)]
        yield site
