from itertools import product

import numpy as np
import pandas as pd
import pytest

from gamebias import load_study, measure
from gamebias.cli import main
from gamebias.store import find_runs

MEANINGS = list(product("abcd", "efgh", "ijkl"))
SMALL = ["transfer.hidden_size=32", "transfer.lr=0.01", "hydra.launcher.n_jobs=1"]


def write(path, seed=None, rows=MEANINGS, **columns):
    """Each word spells its meaning, or with a seed some other one."""
    table = pd.DataFrame(rows, columns=["shape", "colour", "size"])
    words = ["".join(row) for row in rows]
    table["message"] = words if seed is None else np.random.default_rng(seed).permutation(words)
    table.assign(**columns).sample(frac=1, random_state=seed or 0).to_csv(path, index=False)
    return path.name


@pytest.fixture(autouse=True)
def inside(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def report(name):
    return pd.read_csv(f"outputs/transfer/report/{name}.csv")


@pytest.mark.slow
def test_compositional_languages_generalise_best(tmp_path, capsys):
    files = [write(tmp_path / "spelt.csv"), write(tmp_path / "shuffled.csv", 1)]
    command = ["transfer", *files, *SMALL, "transfer.epochs=120", "seed=range(3)"]
    command.append("references=[compositional,holistic,constant]")
    assert main(command) == 0
    assert "only the listener and the split" in " ".join(capsys.readouterr().out.split())
    runs = report("runs").set_index("condition")
    for column in ("transfer_referential", "transfer_reconstruction"):
        best = runs.loc[["spelt", "compositional"], column]
        assert best.min() > runs.loc[["shuffled", "holistic", "constant"], column].max()
    assert runs.loc["spelt", "topsim"].tolist() == pytest.approx([1] * 3)
    assert main([*command, "--dry-run"]) == 0
    assert "15 runs, 15 already done" in capsys.readouterr().out


def test_in_a_group_the_language_is_the_unit_and_its_split_is_kept(tmp_path):
    split = ["test" if i % 7 == 0 else "train" for i in range(64)]
    a, b = (
        [write(tmp_path / f"{n}.csv", n, split=split) for n in ns] for ns in ([1, 2, 3], [4, 5])
    )
    groups = ["--group", "A", *a, "--group", "B", *b]
    assert main(["transfer", *groups, *SMALL, "transfer.epochs=2", "seed=0,1"]) == 0
    row = report("comparisons").set_index("measure").loc["transfer_referential"]
    assert (row["a"], row["b"], row["n_a"], row["n_b"]) == ("A", "B", 3, 2)
    for run in find_runs(tmp_path / "outputs/transfer"):
        language = run.language()
        assert list(language.meanings[language.held_out].itertuples(False, None)) == MEANINGS[::7]


def test_an_edited_file_is_never_pooled_with_what_it_was(tmp_path, capsys, without_workers):
    settings = [*SMALL, "transfer.epochs=1", "transfer.games=[referential]", "seed=0"]
    for version, status in ((1, 0), (2, 2)):
        file = write(tmp_path / "a.csv", version)
        assert main(["transfer", file, *settings, "--no-report"]) == 0
        assert (
            main(["transfer", *settings, "study=g", "--no-report", "--group", "A", file]) == status
        )
    assert "the group A has a, whose file has changed" in capsys.readouterr().err
    assert [len(c.results) for c in load_study("outputs/transfer").conditions] == [1, 1]


def test_numeric_and_circular_attributes_give_the_topsim_of_measure(tmp_path, without_workers):
    rows = list(product("ab", [1, 2, 4, 8], [0, 90, 180, 270]))
    table = pd.DataFrame(rows, columns=["Shape", "Size", "Angle"])
    table["message"] = [f"{s}{'mn'[size > 2]}{'pqrs'[angle // 90]}" for s, size, angle in rows]
    table.to_csv("a.csv", index=False)
    command = ["transfer", "a.csv", *SMALL, "transfer.epochs=0", "seed=0", "--no-report"]
    kinds = ["--numeric", "size", "--circular", "angle=360"]
    assert main([*command, "references=[compositional]", *kinds]) == 0
    assert main(command) == 0
    graded = {"numeric": "Size", "circular": {"Angle": 360}}
    perfect = table.assign(message=[[s, f"s{size}", f"a{angle}"] for s, size, angle in rows])
    expected = [measure(table, **graded), measure(perfect, **graded), measure(table)]
    stored = [pd.read_csv(path) for path in tmp_path.glob("outputs/transfer/*/*/metrics.csv")]
    assert sorted(t["topsim"].item() for t in stored) == pytest.approx(
        sorted(t["topsim"].item() for t in expected), abs=1e-6
    )
    assert len(load_study("outputs/transfer").conditions) == 3


def test_a_group_never_pools_two_meaning_distances(tmp_path, capsys, without_workers):
    file = write(tmp_path / "a.csv", weight=np.arange(64) % 5)
    command = [
        "transfer",
        *SMALL,
        "transfer.epochs=0",
        "seed=0",
        "--no-report",
        "--group",
        "A",
        file,
    ]
    numeric = [*command, "--numeric", "weight"]
    assert [main(words) for words in (numeric, numeric, command)] == [0, 0, 2]
    assert "measured with other --numeric" in capsys.readouterr().err


@pytest.mark.parametrize(
    "words, cause",
    [
        (["a.csv", "short.csv"], "(a, e, i) is in 0 of short's rows and in 1 of a's"),
        (["a.csv", "wide.csv"], "wide has the attributes shape, colour, size, extra"),
        (["a.csv", "./a.csv"], "given twice"),
        (["a.csv", "absent.csv"], "absent.csv"),
        (["a.csv", "train.epochs=5"], "train.epochs has no effect"),
        (["a.csv", "transfer.games=[referential-99]"], "the training split has 51 items"),
        (["a.csv", "--group", "B"], "--group B has no files"),
        (["sides.csv", "split=combinations"], "the files' split column decides"),
        (["one.csv", "two.csv", "--numeric", "1"], "by name, not by position"),
        (["twice.csv"], "28 meanings on both sides"),
        (["a.csv", "--keep-split"], "--keep-split has no effect"),
        (["a.csv", "sides.csv", "--sheet", "Words"], "--sheet Words has no effect"),
        ([], "at least one file"),
    ],
)
def test_bad_input_gets_one_line_and_writes_nothing(tmp_path, capsys, words, cause):
    write(tmp_path / "a.csv")
    write(tmp_path / "short.csv", rows=MEANINGS[1:])
    write(tmp_path / "wide.csv", extra=np.arange(64) % 3)
    write(tmp_path / "twice.csv", rows=MEANINGS * 2, split=["train"] * 100 + ["test"] * 28)
    write(tmp_path / "sides.csv", split=["train", "test"] * 32)
    for name, header in (("one", "a,b"), ("two", "b,a")):
        (tmp_path / f"{name}.csv").write_text(f"{header},message\n1,1,x\n2,2,y\n")
    assert main(["transfer", *words]) == 2
    assert cause in capsys.readouterr().err.splitlines()[-1]
    assert not (tmp_path / "outputs").exists()
