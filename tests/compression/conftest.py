import shutil
from pathlib import Path

import pytest

STORED = Path(__file__).parents[1] / "stored" / "archives" / "version-1"
REVISION = "0123456789abcdef0123456789abcdef01234567"


@pytest.fixture
def hub_cache(tmp_path, monkeypatch):
    """A model on which `main` has moved on since the archive was made. The hub is offline."""
    from huggingface_hub import constants

    cached = tmp_path / "hub" / "models--tokenglass--tiny"
    shutil.copytree(STORED / "model", cached / "snapshots" / REVISION)
    (cached / "refs").mkdir()
    (cached / "refs" / "main").write_text("f" * 40)
    monkeypatch.setattr(constants, "HF_HUB_CACHE", str(cached.parent))
    monkeypatch.setattr(constants, "HF_HUB_OFFLINE", True)
    return cached
