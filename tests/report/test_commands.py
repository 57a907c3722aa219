import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest
from matplotlib import font_manager

from gamebias import GamebiasWarning, load_study, train
from tests.analysis.simulated import write_run
from tests.studies import tiny_config


@pytest.mark.slow
@pytest.mark.skipif(not shutil.which("bash"), reason="needs bash")
def test_the_printed_commands_give_the_same_numbers_in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("gamebias.report.files.charts", lambda study: [])
    rows = [f"{a},{b}" for a in "abcde" for b in "wxyz"]
    Path("my items.csv").write_text("\n".join(["first,second", *rows]))
    for agent, seed in ((agent, seed) for agent in ("lstm", "gru") for seed in (0, 1)):
        words = ["dataset=table", "dataset.path='my items.csv'", "transfer.games=[reconstruction]"]
        train(tiny_config(tmp_path / "elsewhere", *words, f"agent={agent}", f"seed={seed}"))
    claim = "gru is higher than lstm on posdis"
    load_study("elsewhere/default", claims=[claim], level=0.9).write_report("first")
    record = json.loads(Path("first/report.json").read_bytes())
    assert [(c["claim"], c["verdict"]) for c in record["claims"]] == [(f"{claim}.", "inconclusive")]

    (empty := tmp_path / "empty").mkdir()
    *launches, report = record["commands"]
    script = [f'gamebias() {{ "{sys.executable}" -m gamebias "$@"; }}']
    script += [*(f"{line} hydra.launcher.n_jobs=1 --no-report" for line in launches), report]
    environment = os.environ | {"PYTHONPATH": str(Path(__file__).parents[2])}
    subprocess.run(["bash", "-ec", "\n".join(script)], cwd=empty, env=environment, check=True)
    for name in ("runs.csv", "comparisons.csv"):
        again = pd.read_csv(empty / "outputs/default/report" / name)
        pd.testing.assert_frame_equal(again, pd.read_csv(f"first/{name}"))


def test_a_name_that_no_font_can_draw_gets_a_warning(tmp_path, monkeypatch):
    usual = [font for font in font_manager.fontManager.ttflist if "DejaVu" in font.name]
    monkeypatch.setattr(font_manager.fontManager, "ttflist", usual)
    monkeypatch.setattr("gamebias.report.files.charts", lambda study: [])
    write_run(tmp_path / "study", 0, condition="指称 ü")
    with pytest.warns(GamebiasWarning, match="No installed font has 指称,"):
        page = load_study(tmp_path / "study").write_report(tmp_path / "out")
    assert "No installed font has" in page.read_text("utf-8")
