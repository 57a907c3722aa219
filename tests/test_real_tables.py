"""Other people's tables, through both games to a report. Skipped where the files are absent."""

from pathlib import Path

import pandas as pd
import pytest

from gamebias.cli import main

DATA = Path(__file__).parents[2] / "shared/data"


@pytest.mark.parametrize(
    "name, words",
    [
        ("zoo.csv", ["dataset.ignore=[animal name]", "train.epochs=80"]),
        ("car.data", ["train.epochs=8"]),
    ],
)
@pytest.mark.usefixtures("without_workers")
def test_a_real_table_trains_through_to_a_report(tmp_path, monkeypatch, name, words):
    if not (DATA / name).exists():
        pytest.skip(f"{name} is not here")
    monkeypatch.setattr("gamebias.report.files.charts", lambda study: [])
    words = [*words, "dataset=table", f"dataset.path={DATA / name}", f"output_dir={tmp_path}"]
    words += ["agent.hidden_size=64", "train.lr=0.005", "transfer.epochs=2", "seed=0"]
    words += ["game=referential,reconstruction", "hydra.launcher.n_jobs=1"]
    assert main(["launch", "-m", *words]) == 0
    runs = pd.read_csv(tmp_path / "default/report/runs.csv").set_index("game")
    assert runs.loc["referential", "test_score"] > 0.7
    assert (
        runs[["topsim", "transfer_referential", "transfer_reconstruction"]].notna().all(axis=None)
    )
