import pytest


@pytest.fixture(autouse=True)
def no_figures(monkeypatch):
    monkeypatch.setattr("gamebias.report.files.charts", lambda study: [])
