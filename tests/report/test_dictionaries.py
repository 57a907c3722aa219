"""The report's dictionaries, lengths by rank and dialects."""

import numpy as np
import pandas as pd
import pytest

import gamebias
from gamebias import load_study, train
from gamebias.analysis.dialects import agreement_tables
from gamebias.analysis.dictionaries import (
    dictionaries,
    words_by_values,
)
from gamebias.analysis.lengths import lengths_by_rank
from tests.studies import tiny_config


def study_of(folder, *words):
    run = train(tiny_config(folder, "train.epochs=1", "transfer.epochs=0", *words))
    return load_study(run.path.parent.parent), run


def test_the_report_has_the_dictionary_that_the_run_s_file_gives(tmp_path):
    shapes = ["<b>", "$x_$", "=1+1", "d", "e", "f", "g", "h"]
    rows = [(shape, size + 0.5) for shape in shapes for size in range(12)]
    pd.DataFrame(rows, columns=["shape", "size"]).to_csv(tmp_path / "items.csv", index=False)
    table = ["dataset=table", f"dataset.path={tmp_path / 'items.csv'}", "dataset.numeric=[size]"]
    study, run = study_of(tmp_path, *table, "language=compositional", "teach=true")
    words = gamebias.dictionary(run.path / "language.csv")
    assert study.dictionary[list(words)].equals(words) and set(shapes) <= set(words["value"])
    page = study.write_report(tmp_path / "report").read_text()
    assert "figures/dictionary.pdf" in page
    assert "'=1+1" in (tmp_path / "report/dictionary.csv").read_text()

    dictionary = dictionaries(study)[0].dictionary
    assert np.diag(words_by_values(dictionary, dictionary.words[:8], 8)) == pytest.approx(1)


def test_the_optimal_code_lies_on_its_own_curve(tmp_path):
    words = ["language=optimal", "teach=true", "train.frequencies=zipf", "dataset.values=4"]
    study, _ = study_of(tmp_path, *words)
    table = lengths_by_rank(study.specimens[0])
    assert table["language"].tolist() == table["optimal code"].tolist()
    assert table["language"].iloc[0] == 0 and table["random typing"].iloc[0] > 2
    run, mean, optimal, typed = study.figure("length_by_rank").axes[0].lines
    assert list(run.get_ydata()) == list(mean.get_ydata()) == list(optimal.get_ydata())
    assert list(typed.get_ydata()) == table["random typing"].tolist()


def test_the_senders_agreements_average_to_their_synchronisation(tmp_path):
    study, run = study_of(tmp_path, "protocol=population", "dataset.values=3")
    (table,) = agreement_tables(study).values()
    assert sorted(table) == [0, 1, 2, 3]
    pairs = table.to_numpy()[np.triu_indices(4, 1)]
    assert pairs.mean() == pytest.approx(run.curve()["synchronisation"].iloc[-1])
    assert study.figure("dialects").axes


def test_vectors_have_no_dictionary(tmp_path):
    study, _ = study_of(tmp_path, "channel=continuous", "dataset.values=3")
    assert study.dictionary.empty and "vectors" in dictionaries(study)[0].reason
