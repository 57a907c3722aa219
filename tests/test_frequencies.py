"""Items that are not equally frequent, from the draw of their ranks to the report."""

import json
import shutil
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from gamebias import load_study, measure, train
from gamebias.analysis.collect import collect
from gamebias.analysis.failures import NO_GAIN, failure
from gamebias.cli import main
from gamebias.config import RunConfig
from gamebias.datasets import load_dataset
from gamebias.errors import GamebiasError, GamebiasWarning
from gamebias.report.reproduce import commands
from gamebias.store import run as stored_run
from gamebias.store.older_formats.languages import language_text_2
from gamebias.training.players import evaluating
from gamebias.training.scoring import item_scores
from gamebias.training.weighted import weighted_items
from tests.studies import configs_of, csvs, loop_of, tiny, tiny_config, train_with_kills

ZIPF = ["train.frequencies=zipf", "dataset.attributes=2", "train.epochs=2"]
SENDER = [*ZIPF, "channel.eos=true", "transfer.epochs=0"]
WEIGHTED = ["weighted_length", "weighted_entropy"]


def by_hand(path, frequencies=None):
    table = pd.read_csv(path, keep_default_na=False, dtype={"message": str})
    weights = table["frequency"] if frequencies is None else pd.Series(frequencies)
    length = np.average(table["message"].str.split().str.len(), weights=weights)
    return [length, stats.entropy(weights.groupby(table["message"]).sum(), base=2)]


def test_the_seed_draws_the_ranks_and_leaves_the_split_alone():
    config = tiny_config("unused", *ZIPF)
    datasets = [load_dataset(replace(config, seed=seed)) for seed in range(30)]
    for dataset in datasets:
        assert sorted(1 / dataset.frequencies) == pytest.approx(range(1, 37))
    shares = [d.frequencies[d.codes[:, 0] == 0].sum() / d.frequencies.sum() for d in datasets]
    assert np.mean(shares) == pytest.approx(1 / 6, abs=0.05)
    by_rows = load_dataset(replace(config, train=replace(config.train, ranks="rows")))
    assert 1 / by_rows.frequencies == pytest.approx(range(1, 37))
    assert (by_rows.held_out == datasets[0].held_out).all()


def test_ranks_matter_only_under_zipfs_law():
    words = ["train.frequencies=uniform,zipf", "seed=0"]
    drawn, rows = (configs_of(*words, *more, multirun=True) for more in ([], ["train.ranks=rows"]))
    assert drawn[0] == rows[0]
    assert drawn[1].condition_id("") != rows[1].condition_id("")
    with pytest.raises(GamebiasError, match=r"no effect without train\.frequencies=zipf"):
        configs_of("train.ranks=rows")


def test_a_run_stores_its_frequencies_and_resumes_to_the_same_bytes(tmp_path):
    run = train(tiny_config(tmp_path / "whole", *SENDER))
    expected = by_hand(run.path / "language.csv")
    assert run.curve().iloc[-1][WEIGHTED].tolist() == pytest.approx(expected)
    copy = shutil.copy(run.path / "language.csv", tmp_path / "copy.csv")
    found = measure(copy, permutations=0).iloc[0]
    assert found[WEIGHTED].tolist() == pytest.approx(expected)
    assert list(run.language().meanings) == ["attribute_1", "attribute_2"]
    assert train_with_kills(tiny_config(tmp_path / "killed", *SENDER), 2)[1]
    assert csvs(tmp_path / "killed") == csvs(tmp_path / "whole")

    table = pd.read_csv(copy, keep_default_na=False, dtype={"message": str})
    table[::-1].to_csv(run.path / "language.csv", index=False, sep=";", decimal=",")
    assert not run.damage()


def test_the_weighted_score_is_of_the_training_items():
    loop = loop_of(*SENDER)
    evaluation, dataset = loop.evaluation(), loop.dataset
    with evaluating(loop.players.values()):
        sender = evaluation.senders[loop.play.senders[0]]
        scores = item_scores(sender, loop.listener, loop.evaluator.splits["train"])["score"]
    expected = np.average(scores, weights=dataset.frequencies[dataset.train])
    assert evaluation.row()["weighted_score"] == pytest.approx(expected)


def test_a_sample_of_a_large_split_keeps_the_common_items():
    dataset = load_dataset(tiny_config("unused", "train.frequencies=zipf", "dataset.values=12"))
    weights = dataset.frequencies[dataset.train]
    items, sampled = weighted_items(dataset, 400)
    is_common = dataset.frequencies > 0.01
    expected = np.average(is_common[dataset.train], weights=weights)
    assert len(set(items)) == 400
    assert np.average(is_common[items], weights=sampled) == pytest.approx(expected, abs=0.02)


@pytest.mark.parametrize(("language", "expected"), [("holistic", None), ("constant", NO_GAIN)])
def test_a_run_that_learns_only_its_common_items_has_not_failed(
    tmp_path, monkeypatch, language, expected
):
    rows = [f"{i},{1000 if i < 3 else 0}" for i in range(200)]
    (path := tmp_path / "t.csv").write_text("\n".join(["word,count", *rows]))
    words = ["dataset=table", f"dataset.path={path}", "train.frequencies=count", "split=none"]
    words += [f"language={language}", "game=classification", "transfer.epochs=0", "train.lr=0.03"]
    train(tiny_config(tmp_path, *words))
    [result], _ = collect([tmp_path / "default"])
    finals, score = result.finals[None], result.score(None)
    assert finals["train_score"] < score.train_baseline + score.margin
    assert score.weighted_baseline == pytest.approx(1 / 3, abs=0.02)
    if expected is None:
        assert finals["weighted_score"] == pytest.approx(1)
    result.curves[None]["distinct_messages"] = 2  # so that the score alone decides
    assert failure(result) == expected


@pytest.mark.usefixtures("without_workers")
def test_references_take_the_frequencies_and_reach_the_report(tmp_path):
    words = [*SENDER, "seed=0,1", "references=[optimal,random_typing,compositional]"]
    words += ["primary=[weighted_length,weighted_score]", "hydra.launcher.n_jobs=1"]
    words += ["claims=['referential is higher than optimal on weighted_length']"]
    assert main(["launch", "-m", *tiny(tmp_path, *words)]) == 0
    runs = load_study(tmp_path / "default").runs.set_index(["condition", "seed"])
    lengths = np.repeat([0, 1, 2], [1, 6, 29])
    shortest = np.average(lengths, weights=1 / np.arange(1, 37))
    assert runs.loc["optimal", "weighted_length"].tolist() == pytest.approx([shortest] * 2)
    assert (runs.loc["random_typing", "weighted_length"] > shortest).all()
    assert runs.loc["referential", "weighted_score"].notna().all()
    files = [
        pd.read_csv(tmp_path / "default" / run / "language.csv")["frequency"].tolist()
        for run in runs.xs(1, level="seed")["run"]
    ]
    assert files == [files[0]] * 4
    page = (tmp_path / "default/report/index.html").read_text()
    for text in ("length by frequency", "with shuffled messages", "ranks drawn by the seed"):
        assert text in page


def test_a_references_settings_give_it_back():
    config = configs_of(*SENDER, "train.ranks=rows", "references=[optimal]")[1]
    assert RunConfig.from_dict(config.to_dict()).condition_id("") == config.condition_id("")
    assert {"train.frequencies=zipf", "train.ranks=rows"} <= set(config.overrides())


@pytest.mark.usefixtures("without_workers")
def test_transfer_keeps_a_files_frequencies(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    rows = [f"{i // 5},{i % 5},{' '.join('1' * (1 + i % 3))} 2,{25 - i}" for i in range(25)]
    (path := tmp_path / "a.csv").write_text("\n".join(["x,y,message,frequency", *rows[::-1]]))
    words = ["seed=0", "references=[optimal]", "transfer.epochs=1", "transfer.hidden_size=4"]
    words += ["transfer.games=[referential]", "output_dir=.", "--no-report"]
    assert main(["transfer", str(path), *words, "hydra.launcher.n_jobs=1"]) == 0
    study = load_study(tmp_path / "transfer")
    [repeat] = [line for line in commands(study) if "optimal" in line]
    assert repeat.startswith("gamebias transfer")
    runs = study.runs.set_index("condition")
    assert runs.loc["a", WEIGHTED].tolist() == pytest.approx(by_hand(path))
    shortest = np.average(np.repeat(range(5), [1, 2, 4, 8, 10]), weights=range(25, 0, -1))
    assert runs.loc["optimal", "weighted_length"] == pytest.approx(shortest)


def test_a_study_that_ranked_by_rows_is_not_started_afresh(tmp_path):
    shutil.copytree(Path(__file__).parent / "stored/release-2/rewards", tmp_path / "rewards")
    [folder] = (tmp_path / "rewards").glob("*/seed-3")
    words = json.loads((folder / "run.json").read_text())["overrides"]
    [config] = configs_of(*words, f"output_dir={tmp_path}", "study=rewards")
    with pytest.raises(GamebiasError, match=r"add train\.ranks=rows"):
        train(config)


def test_a_run_of_format_2_gets_its_weighted_measures_and_keeps_its_transfers(
    tmp_path, monkeypatch
):
    words = [*ZIPF, "channel.eos=true", "train.ranks=rows", "transfer.games=[referential]"]
    config = tiny_config(tmp_path, *words, "transfer.epochs=1")
    with monkeypatch.context() as patch:
        patch.setattr(stored_run, "language_text", language_text_2)
        run = train(config)
    record, path = run.record(), run.path / "language.csv"
    curve = run.curve().drop(columns=[*WEIGHTED, "weighted_score"])
    record.training.digests["metrics.csv"] = run.save_curve(curve)
    record.training.score.weighted_baseline = None
    run.save_record(record)
    expected = by_hand(path, 1 / np.arange(1, 37))
    header, *rows = path.read_text().splitlines()
    path.write_text("\n".join([header, *rows[5:], *rows[:5], ""]))
    found = load_study(tmp_path / "default").runs.iloc[0]
    assert found[WEIGHTED].tolist() == pytest.approx(expected)

    path.unlink()
    with pytest.warns(GamebiasWarning, match="is missing"):
        train(config)
    assert "frequency" in pd.read_csv(path)
    assert not any("did not give the language" in note for note in run.record().notes)
