import os

import pytest

# Tests run side by side, and start processes of their own.
os.environ.setdefault("OMP_NUM_THREADS", "1")
os.environ.setdefault("WANDB_MODE", "disabled")
os.environ.pop("PYTHONDONTWRITEBYTECODE", None)  # or each of them compiles gamebias again


@pytest.fixture(autouse=True)
def own_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("GAMEBIAS_CACHE", str(tmp_path / "cache"))
