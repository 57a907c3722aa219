"""Runs of format 1, whose measures counted every copy of an item."""

from itertools import combinations

import numpy as np
import pytest
from rapidfuzz.distance import Levenshtein
from scipy.stats import pearsonr

from gamebias import load_study
from gamebias.language import Language
from tests.analysis.simulated import MEANINGS, without_digests, write_condition

DISTINCT = MEANINGS[::18].reset_index(drop=True)  # 12 items, each of which has 18 rows
INFLATED = 0.8


def write_copies(study, settings, seeds, rule="keep", copies=None, images=False):
    """Each seed's true topsim."""
    topsims = []
    for run in write_condition(study, settings, seeds, (INFLATED, 0.95, 0.9)):
        record = without_digests(run).record()
        said = np.random.default_rng(record.seed).integers(7, size=(12, 3)).tolist()
        rows = np.arange(216) % 12
        messages = [said[row] for row in rows]
        language = Language.from_messages(DISTINCT.iloc[rows], messages, np.arange(216) % 5 == 4)
        language.to_frame().to_csv(run.path / "language.csv", index=False)
        record.data.copies, record.data.images, record.training.repeats = copies, images, rule
        run.save_record(record)
        apart = [(a != b).sum() for a, b in combinations(DISTINCT.to_numpy(), 2)]
        edits = [Levenshtein.distance(a, b) for a, b in combinations(said, 2)]
        topsims.append(pearsonr(apart, edits)[0])
    return topsims


@pytest.mark.parametrize(("copies", "images"), [(None, False), (204, False), (204, True)])
def test_the_final_topsim_is_that_of_the_distinct_items(tmp_path, copies, images):
    expected = write_copies(tmp_path, {}, range(3), copies=copies, images=images)
    study = load_study(tmp_path)
    assert list(study.runs["topsim"]) == pytest.approx(expected)
    curves = study.conditions[0].curves(study.measures["topsim"])
    assert curves.iloc[:-1].isna().all(axis=None)
    assert not [caution for caution in study.cautions if "copies" in caution]


def test_they_are_pooled_and_compared_with_runs_that_counted_each_item_once(tmp_path):
    write_copies(tmp_path, {}, range(2))
    write_copies(tmp_path, {}, range(2, 4), "once", 204)
    write_copies(tmp_path, {"agent": "gru"}, range(4), "once", 204)
    row = load_study(tmp_path).comparisons.set_index("measure").loc["topsim"]
    assert (row["n"], row["test"]) == (4, "paired")


@pytest.mark.parametrize(("copies", "way_on"), [(None, "without training"), (5, "study=NAME")])
def test_pictures_whose_copies_are_unknown_have_no_topsim(tmp_path, copies, way_on):
    write_copies(tmp_path, {}, range(2), copies=copies, images=True)
    study = load_study(tmp_path)
    assert study.runs["topsim"].isna().all()
    assert study.problems["detail"].str.contains(way_on).all()


def test_different_pictures_of_one_class_keep_their_stored_topsim(tmp_path):
    write_copies(tmp_path, {}, range(2), copies=0, images=True)
    assert list(load_study(tmp_path).runs["topsim"]) == pytest.approx([INFLATED] * 2, abs=0.01)


def test_a_curve_of_one_point_is_drawn_and_described(tmp_path):
    write_copies(tmp_path, {}, range(3))
    write_copies(tmp_path, {"agent": "gru"}, range(3))
    study = load_study(tmp_path)
    assert study.figure("topsim").axes
    assert str(study.answers[0])
