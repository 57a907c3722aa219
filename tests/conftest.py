import gc
import os
from functools import wraps

import pytest

# Tests run side by side, and start processes of their own.
os.environ.setdefault("OMP_NUM_THREADS", "1")
os.environ.setdefault("WANDB_MODE", "disabled")
os.environ.pop("PYTHONDONTWRITEBYTECODE", None)  # or each of them compiles gamebias again


def pytest_collection_finish():
    """Spare every garbage collection the walk through all that the tests have imported."""
    gc.freeze()


@pytest.fixture(autouse=True)
def own_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("GAMEBIAS_CACHE", str(tmp_path / "cache"))


@pytest.fixture(autouse=True)
def unrendered_figures(request, monkeypatch):
    """A report's figures are built, but their files are empty unless the test is marked."""

    def build_only(chart):
        chart.figure()
        return b"", b""

    if not request.node.get_closest_marker("renders"):
        monkeypatch.setattr("gamebias.report.figures.Chart.render", build_only)


@pytest.fixture(autouse=True, scope="session")
def remembered_compositions():
    """Hydra takes 0.1 s to read the package's own YAML files, which no test changes."""
    with pytest.MonkeyPatch.context() as patch:
        from gamebias.sweep.composing import resolve

        for name in ("composed", "group_options"):
            patch.setattr(resolve, name, remembering(getattr(resolve, name)))
        yield


def remembering(ask_hydra):
    from gamebias.sweep.composing.search import ConfigDir

    answers = {}

    @wraps(ask_hydra)
    def ask(*arguments):
        question = repr(arguments)
        if ConfigDir.folder or "hydra" in question.replace("hydra.launcher.n_jobs", ""):
            return ask_hydra(*arguments)  # it may read a test's own files, or the environment
        if (key := (question, os.getcwd())) not in answers:
            answers[key] = ask_hydra(*arguments)
        return answers[key]

    return ask
