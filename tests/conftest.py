import gc
import os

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
        from gamebias.report.figures.chart import Rendered

        chart.draw()
        return Rendered()

    if not request.node.get_closest_marker("renders"):
        monkeypatch.setattr("gamebias.report.figures.Chart.render", build_only)


@pytest.fixture(autouse=True, scope="session")
def remembered_compositions():
    from tests import compositions  # NumPy must load after OMP_NUM_THREADS is set

    with pytest.MonkeyPatch.context() as patch:
        for name in ("composed", "group_options"):
            patch.setattr(f"gamebias.sweep.composing.resolve.{name}", getattr(compositions, name))
        yield


@pytest.fixture
def without_workers(monkeypatch):
    """A launch trains in the test's own process. A worker would spend seconds on its imports."""
    from gamebias import RunConfig, train
    from gamebias.sweep.launching import execute

    def train_each(jobs, launcher, labels):
        for job in jobs:
            train(RunConfig.from_dict(job.config.to_dict()))
        return execute.Ending()

    monkeypatch.setattr(execute, "execute", train_each)
