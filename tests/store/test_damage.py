"""Whatever has happened to a stored file, the user gets the true numbers or the file's name."""

import json
import shutil
import zipfile
from dataclasses import replace
from itertools import count, product
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from gamebias import Dataset, GamebiasError, Part, load_study, train
from gamebias.cli import main
from gamebias.datasets import load_dataset
from gamebias.store import Run, find_runs
from gamebias.training.loop import Loop
from tests.store import damages
from tests.studies import csvs, tiny, tiny_config

pytestmark = pytest.mark.filterwarnings("ignore::gamebias.GamebiasWarning")

SMALL = ["dataset.values=4", "train.lr=0.03", "train.epochs=6", "train.eval_every=2"]
SMALL += ["transfer.epochs=4", "transfer.eval_every=2", "transfer.games=[reconstruction]"]


def as_format_1(run):
    """Take from a run all that release 1 did not store."""
    record = json.loads((run.path / "run.json").read_text())
    record["format_version"] = 1
    for section in (record["data"], record["training"], *record["transfers"].values()):
        for key in ("copies", "repeats", "digests", "digest", "language"):
            section.pop(key, None)
    (run.path / "run.json").write_text(json.dumps(record, indent=1) + "\n")
    settings = run.path / "config.yaml"
    settings.write_text(settings.read_text().partition("\n")[2])
    table = pd.read_csv(run.path / "language.csv", dtype=str)
    table = table.drop(columns=["item", "copy_of"], errors="ignore")
    table.to_csv(run.path / "language.csv", index=False)


@pytest.fixture(scope="module")
def originals(tmp_path_factory):
    folder = tmp_path_factory.mktemp("originals")
    train(tiny_config(folder / "2", *SMALL))
    shutil.copytree(folder / "2", folder / "1")
    as_format_1(*find_runs(folder / "1/default"))
    return folder


@pytest.fixture(params=["1", "2"])
def run(request, originals, tmp_path):
    shutil.copytree(originals / request.param, tmp_path, dirs_exist_ok=True)
    return find_runs(tmp_path / "default")[0]


@pytest.fixture
def trained(monkeypatch):
    """The settings of each epoch that is trained."""
    ran, steps = [], Loop.steps

    def counting(trainer):
        for ended in steps(trainer):
            ran.extend(["Transfer" if trainer.stage.is_transfer else "Train"] * ended)
            yield ended

    monkeypatch.setattr(Loop, "steps", counting)
    return ran


def content(run):
    language = run.language().to_frame()
    curves = [run.curve(key).to_csv() for key in (None, *run.record().transfers)]
    return run.config(), sorted(language.to_numpy().tolist()), curves


def test_any_damage_gives_the_truth_or_the_files_name_and_a_launch_restores_it(run, tmp_path):
    config, truth, rng = tiny_config(tmp_path, *SMALL), content(run), np.random.default_rng(0)
    files = {p: p.read_bytes() for p in run.path.rglob("[!.]*.*") if p.suffix != ".log"}
    assert len(files) == 7
    named = 0
    for path in files:
        for damage in damages.possible(path):
            shutil.rmtree(run.path)
            for original, data in files.items():
                original.parent.mkdir(parents=True, exist_ok=True)
                original.write_bytes(data)
            damages.apply(damage, path, rng)
            assert find_runs(tmp_path / "default") == [run]
            if faults := run.damage():
                assert str(path) in faults[0] and len(faults) == 1, damage
                with pytest.raises(GamebiasError, match=path.name):
                    content(run)
                named += 1
            else:
                assert content(run) == truth, (path.name, damage)
            train(config)
            assert (content(run), run.damage(), run.status()) == (truth, [], "done"), damage
    assert 30 < named < 40


@pytest.mark.parametrize("name", ["run.json", "config.yaml", "*cs.csv", "l*.csv", "transfer/*.csv"])
@pytest.mark.usefixtures("without_workers")
def test_status_report_and_launch_each_give_the_clean_result_or_the_name(
    run, tmp_path, capsys, name
):
    study, [path] = tmp_path / "default", run.path.glob(name)
    clean = load_study(study).runs
    rng = np.random.default_rng([run.record().format_version, len(name)])
    damages.apply(rng.choice(damages.possible(path)), path, rng)

    main(["status", str(study)])
    said = capsys.readouterr()
    assert path.name in said.out or (not run.damage() and "1 done" in said.out)
    try:
        found = load_study(study)
        assert path.name in found.problems.to_csv() or found.runs.equals(clean)
    except GamebiasError as error:
        assert path.name in str(error)
    assert main(["launch", *tiny(tmp_path, *SMALL), "--no-report"]) == 0
    pd.testing.assert_frame_equal(load_study(study).runs, clean)


@pytest.mark.parametrize("keeps_weights", [True, False])
@pytest.mark.parametrize("name", ["language.csv", "metrics.csv", "run.json"])
def test_finished_transfers_outlive_the_loss_of_any_other_file(
    run, tmp_path, trained, name, keeps_weights
):
    before = csvs(tmp_path)
    (run.path / name).unlink()
    if not keeps_weights:
        run.drop_checkpoint()
    train(tiny_config(tmp_path, *SMALL))
    assert trained == ["Train"] * 6 * (not keeps_weights)
    assert csvs(tmp_path) == before


def test_results_that_do_not_come_out_the_same_are_set_aside(run, tmp_path, monkeypatch):
    [transfer] = run.path.glob("transfer/*.csv")
    before = {path: path.read_bytes() for path in (transfer, run.path / "language.csv")}
    (run.path / "metrics.csv").unlink()
    run.drop_checkpoint()
    monkeypatch.setattr("gamebias.training.build.derive", lambda *_: 1)  # as another machine
    train(tiny_config(tmp_path, *SMALL))
    with zipfile.ZipFile(run.path / "replaced/1.zip") as archive:
        for path, data in before.items():
            assert archive.read(path.relative_to(run.path).as_posix()) == data != path.read_bytes()
    assert "replaced/1.zip" in run.record().notes[0]


def photographs():
    """Five different inputs for each meaning."""
    meanings = pd.DataFrame(np.repeat(list(product(range(3), range(4))), 5, 0), columns=["a", "b"])
    return Dataset.from_meanings(meanings, np.random.default_rng(0).random((60, 9)))


def sorted_within_meanings(data, rng):
    header, *rows = data.splitlines(keepends=True)
    return b"".join([header, *sorted(rows)])


@pytest.mark.parametrize("is_format_1", [True, False])
@pytest.mark.parametrize("dataset", [None, photographs])
@pytest.mark.parametrize("sort", [damages.sorted_by_message, sorted_within_meanings])
def test_a_sorted_language_gives_the_same_new_transfer(tmp_path, is_format_1, dataset, sort):
    curves = []
    for folder in (tmp_path / "clean", tmp_path / "sorted"):
        config = tiny_config(folder, *SMALL)
        config = replace(config, dataset=Part(dataset)) if dataset else config
        run = train(replace(config, targets={}))
        assert ("item" in (run.path / "language.csv").read_text()) == bool(dataset)
        if is_format_1:
            as_format_1(run)
        if folder.name == "sorted":
            damages.apply(sort, run.path / "language.csv")
        curves.append(train(config).curve(*config.transfer_keys()))
    assert run.language_on(load_dataset(config)).messages.std(axis=0).any()
    pd.testing.assert_frame_equal(*curves)


def test_an_edited_message_of_format_1_is_caught_before_it_is_transferred(run, tmp_path):
    path = run.path / "language.csv"
    truth = path.read_text()
    header, first, *rest = truth.splitlines(keepends=True)
    path.write_text("".join([header, first[:-2] + str((int(first[-2]) + 1) % 7) + "\n", *rest]))
    train(tiny_config(tmp_path, *SMALL, "transfer.lr=0.01"))
    assert path.read_text() == truth


def test_a_finished_run_keeps_its_own_weights_while_it_trains_further(run, tmp_path, trained):
    weights, asked = (run.path / "checkpoint.npz").read_bytes(), count(1)
    longer = tiny_config(tmp_path, *SMALL[:2], "train.epochs=10", *SMALL[3:])
    with pytest.raises(KeyboardInterrupt):
        train(longer, should_stop=lambda: next(asked) == 4)
    train(tiny_config(tmp_path, *SMALL))
    assert (run.path / "checkpoint.npz").read_bytes() == weights
    train(longer)
    assert trained.count("Train") == 4
    assert {path.stem for path in run.path.glob("*.npz")} == {"checkpoint", "trained_items"}
    assert run.checkpoint()["epoch"] == 10


def test_every_published_file_passes_its_checks():
    published = Path(__file__).parents[2] / "outputs/published"
    runs = [Run(path.parent) for path in published.glob("*/*/seed-*/run.json")]
    assert len(runs) >= 70
    assert [fault for run in runs for fault in run.damage()] == []
    assert {run.repeats(run.record()) for run in runs} == {None}
