"""Vectors in any range, their splits, their measures, and the games on them."""

import itertools
import pickle
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
import torch
from rapidfuzz.distance import Levenshtein
from scipy import stats
from scipy.spatial.distance import pdist
from sklearn import metrics
from sklearn.datasets import load_digits
from sklearn.preprocessing import StandardScaler

from gamebias import Batch, GamebiasError, Language, load_agents, load_study, train
from gamebias.datasets import features as module
from gamebias.datasets import load_dataset, splits
from gamebias.datasets.features import features
from gamebias.games.concept import Concept
from gamebias.metrics import measure_language
from tests.studies import csvs, tiny_config, train_with_kills

RNG = np.random.default_rng(0)
LABELS = np.repeat(["cat", "dog", "owl"], 20)
VECTORS = (RNG.normal(0, 2, (3, 5)).repeat(20, 0) + RNG.normal(size=(60, 5))).astype(np.float32)
VECTORS *= np.array([1e-3, 1, 1, 50, 1e4], np.float32)
TABLE = pd.DataFrame(VECTORS.astype(float)).add_prefix("f").assign(label=LABELS)


@pytest.fixture
def saved(tmp_path):
    def save(**arrays):
        np.savez(tmp_path / "a.npz", **({"features": VECTORS, "labels": LABELS} | arrays))
        return tmp_path / "a.npz"

    return save


def config_on(path, *words):
    return tiny_config(path.parent, "dataset=features", f"dataset.path={path}", *words)


def test_every_format_gives_the_same_dataset(tmp_path, saved):
    np.save(tmp_path / "a.npy", np.asfortranarray(VECTORS, np.float64))
    np.save(tmp_path / "labels.npy", LABELS)
    TABLE[["label"]].to_csv(tmp_path / "labels.csv", index=False)
    TABLE.to_csv(tmp_path / "a.csv", index=False, sep=";")
    np.savez_compressed(tmp_path / "b.npz", X=VECTORS, Labels=LABELS.astype("S"))
    torch.save({"features": torch.tensor(VECTORS), "labels": LABELS.tolist()}, tmp_path / "a.pt")
    found = [features(path=tmp_path / name) for name in ("a.csv", "b.npz", "a.pt")]
    found += [
        features(path=tmp_path / "a.npy", labels=tmp_path / f"labels.{k}") for k in ("npy", "csv")
    ]
    assert {dataset.content for dataset in found} == {features(path=saved()).content}


def with_value(value):
    vectors = VECTORS.astype(float)
    vectors[6] = value
    return vectors


@pytest.mark.parametrize(
    ("arrays", "cause"),
    [
        ({"features": with_value(np.nan)}, "feature 1 of item 7 is nan"),
        ({"features": with_value(1e39)}, "feature 1 of item 7 is inf"),
        ({"features": with_value(0)}, "item 7 is all zeros"),
        ({"features": VECTORS[:, 0]}, r"shape \(items, features\)"),
        ({"labels": LABELS[1:]}, r"'labels' has the shape \(59,\), but there are 60 vectors"),
        ({"labels": np.append(np.zeros(59), np.nan)}, "'labels' is NaN for item 60"),
        ({"labels": [*LABELS[1:], "yak"]}, "label=yak has only one item"),
        ({"labels": LABELS.astype(object)}, "'labels' is damaged, or holds Python objects"),
    ],
)
def test_bad_arrays_are_refused_by_name_before_anything_is_written(saved, arrays, cause):
    config = config_on(saved(**arrays))
    with pytest.raises(GamebiasError, match=cause):
        train(config)
    assert not config.study_dir.exists()


def test_a_column_with_thousands_separators_is_named_and_not_dropped(tmp_path):
    TABLE.assign(f4=TABLE["f4"].map("{:,.1f}".format)).to_csv(tmp_path / "a.csv", index=False)
    with pytest.raises(GamebiasError, match="'f4' is '.*', but must be a number"):  # noqa: RUF043
        features(path=tmp_path / "a.csv")


class Touching:
    def __init__(self, path):
        self.path = path

    def __reduce__(self):
        return open, (str(self.path), "w")


@pytest.mark.parametrize("suffix", [".pt", ".npy", ".npz"])
def test_no_pickle_is_run(tmp_path, suffix):
    path = (tmp_path / "a").with_suffix(suffix)
    path.write_bytes(pickle.dumps(Touching(tmp_path / "touched"), 2))
    with pytest.raises(GamebiasError, match="Python objects"):
        features(path=path)
    assert not (tmp_path / "touched").exists()


def test_a_large_array_is_mapped_from_one_shared_file(tmp_path, saved, monkeypatch):
    monkeypatch.setattr(module, "MAPPED_BYTES", 0)
    datasets = [features(path=saved()) for _ in range(2)]
    [file] = (tmp_path / "cache/arrays").iterdir()
    for dataset in datasets:
        assert dataset.inputs.base.filename == file and (dataset.inputs == VECTORS).all()


def test_scaling_is_fitted_on_the_training_items_alone(saved):
    dataset = load_dataset(config_on(saved()))
    expected = StandardScaler().fit(VECTORS[dataset.train]).transform(VECTORS)
    np.testing.assert_allclose(Batch.whole(dataset).inputs, expected, atol=1e-4)
    assert (dataset.inputs == VECTORS).all()


@pytest.mark.parametrize("seed", range(5))
def test_each_split_holds_out_what_it_says(saved, seed):
    sides = np.tile(["train", "Train", "TEST", "val"], 15)
    vectors = VECTORS.copy()
    vectors[[1, 4, 5]] = vectors[0]
    whole, rng = features(path=saved(features=vectors, split=sides)), np.random.default_rng(seed)
    dataset = whole.split(splits.items(whole, rng, validation_fraction=0.1))
    counts = pd.crosstab(LABELS, dataset.sides)
    assert (
        counts.loc[["dog", "owl"], ["train", "test", "validation"]].values.tolist()
        == [[14, 4, 2]] * 2
    )
    assert len(set(dataset.sides[[0, 1, 4, 5]])) == 1
    held = splits.classes(whole, rng)
    assert held.sum() == 20 and len(set(LABELS[held])) == 1
    assert list(whole.split(splits.file(whole, rng)).sides[:4]) == [
        "train",
        "train",
        "test",
        "validation",
    ]


@pytest.mark.parametrize("distance", ["cosine", "euclidean"])
def test_the_measures_equal_scipys_and_scikit_learns(saved, distance):
    dataset = features(path=saved(), distance=distance)
    said = [f"{int(a > 0)}{int(b > 0)}{int(c > 0)}" for a, b, c in VECTORS[:, 1:4]]
    found = measure_language(Language.from_messages(dataset.meanings, said).on(dataset)).values
    x = pdist(VECTORS.astype(float), distance)
    y = [Levenshtein.distance(a, b) for a, b in itertools.combinations(said, 2)]
    assert found["topsim"] == pytest.approx(stats.pearsonr(x, y)[0])
    assert found["topsim_spearman"] == pytest.approx(stats.spearmanr(x, y)[0], abs=1e-4)
    cells = metrics.cluster.contingency_matrix(LABELS, said)
    assert found["purity"] == pytest.approx(cells.max(0).sum() / 60)
    assert found["class_information"] == pytest.approx(
        metrics.mutual_info_score(LABELS, said) / np.log(2)
    )
    chance = metrics.cluster.expected_mutual_information(cells, 60) / np.log(2)
    assert found["class_information_chance"] == pytest.approx(chance, abs=0.04)


def test_a_message_for_each_item_is_pure_only_by_chance(saved):
    dataset = features(path=saved())
    language = Language.from_messages(dataset.meanings, [[i] for i in range(60)]).on(dataset)
    found = measure_language(language).values
    assert found["purity"] == found["purity_chance"] == 1


def test_the_concept_games_target_is_another_training_item_of_the_class(saved):
    vectors = VECTORS.copy()
    vectors[1:9] = vectors[0]
    dataset = load_dataset(config_on(saved(features=vectors)))
    game, rng = Concept(dataset, 8, candidates=4), np.random.default_rng(0)
    items = np.tile(dataset.train, 20)
    distinct, slots = game._candidates(Batch.whole(dataset).of(items), rng)
    shown = distinct[slots.numpy()]
    assert ((LABELS[shown] == LABELS[items, None]) == [True, False, False, False]).all()
    assert (vectors[shown[:, 0]] != vectors[items]).any(axis=1).all()
    assert set(shown[:, 0]) == set(shown.ravel()) == set(dataset.train)


@pytest.mark.parametrize("fraction", [0.2, 0.05])
def test_its_score_is_the_mean_over_every_round(saved, fraction):
    dataset = load_dataset(config_on(saved(), f"split.test_fraction={fraction}"))
    torch.manual_seed(0)
    game, test = Concept(dataset, 8, candidates=3), Batch.whole(dataset).of(dataset.test)
    heard = torch.randn(len(test), 8)
    scores = (game.query(heard) @ game.encoder(Batch.whole(dataset).inputs).t()).detach().numpy()
    expected = []
    for row, item in zip(scores, dataset.test, strict=True):
        mates = [i for i in dataset.test if LABELS[i] == LABELS[item] and i != item]
        mates = mates or [i for i in dataset.train if LABELS[i] == LABELS[item]][:1]
        rivals = [i for i in dataset.test if LABELS[i] != LABELS[item]]
        rounds = itertools.product(mates, itertools.combinations(rivals, 2))
        expected.append(np.mean([row[mate] > row[list(others)].max() for mate, others in rounds]))
    with torch.no_grad():
        np.testing.assert_allclose(game.evaluate(heard, test), expected, atol=1e-9)


@pytest.mark.parametrize("game", ["referential", "contrastive", "concept", "reconstruction"])
def test_each_game_learns_resumes_and_transfers(tmp_path, saved, game):
    config = config_on(
        saved(), f"game={game}", "train.epochs=60", "train.lr=0.01", "train.eval_every=30"
    )
    run, _ = train_with_kills(config, 70)
    train(replace(config, output_dir=tmp_path / "whole"))
    assert csvs(config.study_dir) == csvs(tmp_path / "whole/default")
    score, last = run.record().training.score, run.curve().iloc[-1]
    assert score.baseline + score.margin < last["test_score"]
    assert load_agents(run, trust=True).score(run.language()) == pytest.approx(last["test_score"])
    rebuilt = [t.score for t in run.record().transfers.values() if t.target == "reconstruction"]
    assert rebuilt[0].name == "variance explained" and abs(rebuilt[0].baseline) < 0.3


def test_without_labels_items_are_told_apart_and_not_classified(tmp_path):
    np.save(tmp_path / "a.npy", VECTORS)
    assert list(train(config_on(tmp_path / "a.npy")).language().meanings) == ["row"]
    with pytest.raises(GamebiasError, match="has no labels"):
        train(config_on(tmp_path / "a.npy", "game=classification"))


def test_digits_are_classified_through_the_channel(tmp_path, monkeypatch):
    digits = load_digits()
    np.savez(tmp_path / "digits.npz", features=digits.data, labels=digits.target)
    words = [
        "game=classification",
        "agent.hidden_size=64",
        "train.epochs=25",
        "train.eval_every=25",
    ]
    train(config_on(tmp_path / "digits.npz", *words, "transfer.epochs=0"))
    study = load_study(tmp_path / "default")
    assert study.runs["test_score"].item() > 0.7
    assert study.runs["purity"].item() > 0.7 > 2 * study.runs["purity_chance"].item()
    monkeypatch.setattr("gamebias.report.files.charts", lambda study: [])
    assert "cosine distance" in study.write_report(tmp_path / "report").read_text("utf-8")
