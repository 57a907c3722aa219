import errno
import io
import json
import shutil
from itertools import count
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from filelock import Timeout
from PIL import Image

from gamebias import GamebiasError, load_study, measure, train
from gamebias.store import find_runs
from gamebias.training.loop import Loop
from tests.studies import csvs, tiny_config

STORED = Path(__file__).parents[1] / "stored"

KEPT = {"checkpoint", "trained_items"}


def run_in(folder, *words, stop_after=None):
    if stop_after is None:
        return train(tiny_config(folder, *words))
    # It asks after each of an epoch's three batches, and again at its end.
    epochs = count(0.25, 0.25)
    with pytest.raises(KeyboardInterrupt):
        train(tiny_config(folder, *words), should_stop=lambda: next(epochs) == stop_after)
    return find_runs(folder / "default")[0]


@pytest.fixture
def epochs_run(monkeypatch):
    ran, steps = [], Loop.steps

    def counting(trainer):
        for ended in steps(trainer):
            ran.extend([trainer.epoch] * ended)
            yield ended

    monkeypatch.setattr(Loop, "steps", counting)
    return ran


def test_a_run_has_the_documented_files_and_columns(tmp_path):
    run = run_in(tmp_path)
    names = {"config.yaml", "run.json", "metrics.csv", "language.csv", "checkpoint.npz", "run.log"}
    assert {p.name for p in run.path.glob("[!.]*")} == names | {"transfer", "trained_items.npz"}
    assert run.curve()["epoch"].tolist() == [5, 10, 12]
    columns = ["epoch", "train_loss", "train_score", "test_score", "topsim", "topsim_spearman"]
    assert list(run.curve())[:6] == columns
    assert [run.curve(key)["epoch"].tolist() for key in run.record().transfers] == [[3, 6, 7]] * 2
    assert str(tmp_path) not in "".join(p.read_text() for p in run.path.glob("*.[jyl]*"))


@pytest.mark.parametrize(
    "words", [[], ["channel.eos=true"], ["channel.length=1", "channel.vocab_size=30"]]
)
def test_measuring_a_runs_language_gives_its_last_row(tmp_path, words):
    run = run_in(tmp_path, *words, "transfer.epochs=0", "train.lr=0.01")
    measured, last = measure(run.path / "language.csv").iloc[0], run.curve().iloc[-1]
    names = ["topsim", "topsim_spearman", "posdis", "bosdis", "message_entropy", "mean_length"]
    assert measured[names].tolist() == pytest.approx(last[names].tolist(), nan_ok=True)
    assert last["distinct_messages"] > 1


@pytest.mark.parametrize(
    "words",
    [["channel.decay=0.9", "game.redraw=false"], ["channel=reinforce", "agent=transformer"]],
)
@pytest.mark.parametrize("stop_after", [0.25, 4.75, 12, 14.5, 26])
def test_an_interrupted_run_goes_on_to_the_same_bytes(tmp_path, epochs_run, words, stop_after):
    assert run_in(tmp_path / "a", *words, stop_after=stop_after).status() == "interrupted"
    run_in(tmp_path / "a", *words)
    assert len(epochs_run) == 12 + 7 + 7
    run_in(tmp_path / "b", *words)
    assert csvs(tmp_path / "a") == csvs(tmp_path / "b")


def test_a_finished_run_is_left_alone(tmp_path, epochs_run):
    run = run_in(tmp_path)
    before = {path: path.stat().st_mtime_ns for path in run.path.rglob("[!.]*")}
    run_in(tmp_path)
    assert {path: path.stat().st_mtime_ns for path in run.path.rglob("[!.]*")} == before
    assert len(epochs_run) == 26


@pytest.mark.parametrize(
    "first, then, extra",
    [
        (["train.epochs=7"], [], 5 + 14),
        (["train.epochs=7", "checkpoint.keep=false"], ["checkpoint.keep=false"], 12 + 14),
        (["transfer.games=[reconstruction]"], [], 7),
        (["transfer.epochs=0"], [], 14),
    ],
)
def test_asking_for_more_adds_only_that(tmp_path, epochs_run, first, then, extra):
    run_in(tmp_path / "a", *first)
    epochs_run.clear()
    run = run_in(tmp_path / "a", *then)
    assert len(epochs_run) == extra
    assert {p.stem for p in run.path.rglob("*.npz")} == (set() if then else KEPT)
    run_in(tmp_path / "b", *then)
    assert csvs(tmp_path / "a") == csvs(tmp_path / "b")


def test_an_abandoned_extension_loses_nothing(tmp_path, epochs_run):
    run_in(tmp_path)
    before = csvs(tmp_path)
    run_in(tmp_path, "train.epochs=99", stop_after=9)
    epochs_run.clear()
    assert run_in(tmp_path).status() == "done"
    assert (csvs(tmp_path), epochs_run) == (before, [])


@pytest.mark.parametrize(
    "change", ["transfer.epochs=9", "transfer.lr=0.01", "transfer.eval_every=2"]
)
def test_changed_transfer_settings_never_pass_for_finished(tmp_path, change):
    run_in(tmp_path / "a", stop_after=22)  # the second transfer has a checkpoint
    run_in(tmp_path / "a", change)
    run_in(tmp_path / "b", change)
    kept, fresh = csvs(tmp_path / "a"), csvs(tmp_path / "b")
    assert fresh.items() < kept.items()
    assert len(kept) == len(fresh) + 1


@pytest.mark.parametrize(
    "change, cause",
    [("train.epochs=5", "has already trained for 12"), ("train.eval_every=2", "was run with 5")],
)
def test_settings_that_contradict_stored_work_are_refused(tmp_path, change, cause):
    run = run_in(tmp_path)
    with pytest.raises(GamebiasError, match=cause):
        run_in(tmp_path, change)
    assert run.status() == "done"


@pytest.mark.parametrize("damage", ["cut", "flip", "empty", "pickle"])
def test_a_damaged_checkpoint_is_named_and_costs_only_time(tmp_path, damage):
    path = run_in(tmp_path / "a", stop_after=6).path / "checkpoint.npz"
    data = bytearray(path.read_bytes())
    data[len(data) * 3 // 4] ^= 0xFF
    path.write_bytes({"cut": data[:999], "flip": data}.get(damage, b""))
    if damage == "pickle":
        np.savez(path, key="", rows=np.array([print], dtype=object))
    assert "checkpoint.npz is damaged" in run_in(tmp_path / "a").record().notes[0]
    run_in(tmp_path / "b")
    assert csvs(tmp_path / "a") == csvs(tmp_path / "b")


def test_a_full_disk_fails_the_run_and_spoils_nothing(tmp_path, monkeypatch):
    run = run_in(tmp_path / "a", stop_after=6)
    checkpoint = (run.path / "checkpoint.npz").read_bytes()

    def full(file, **arrays):
        file.write(b"half")
        raise OSError(errno.ENOSPC, "No space left on device")

    with monkeypatch.context() as patch, pytest.raises(GamebiasError, match="No space left"):
        patch.setattr(np, "savez", full)
        run_in(tmp_path / "a")
    assert (run.status(), (run.path / "checkpoint.npz").read_bytes()) == ("failed", checkpoint)
    run_in(tmp_path / "a")
    run_in(tmp_path / "b")
    assert csvs(tmp_path / "a") == csvs(tmp_path / "b")


def test_a_loss_that_is_not_a_number_fails_the_run(tmp_path):
    with pytest.raises(GamebiasError, match="diverged"):
        run_in(tmp_path, "train.lr=1e30")
    [run] = find_runs(tmp_path / "default")
    assert run.status() == "failed"
    assert "the loss is nan at epoch 1" in run.record().error
    assert run.record().error in (run.path / "run.log").read_text()


def test_a_locked_run_is_running_and_is_not_touched(tmp_path):
    run = run_in(tmp_path, stop_after=3)
    with run.lock(wait=False), pytest.raises(Timeout):
        assert run.status() == "running"
        train(tiny_config(tmp_path), wait=False)


def test_a_language_with_one_message_has_no_topsim_and_says_why(tmp_path):
    run = run_in(tmp_path, "channel.eos=true", "channel.length_cost=10", "train.lr=0.05")
    last = run.curve().iloc[-1]
    assert last["distinct_messages"] == 1 and np.isnan(last["topsim"])
    assert "one message" in run.record().training.undefined["topsim"]
    key = next(iter(run.record().transfers))
    assert run.curve(key)["test_score"].tolist() == pytest.approx([0.5] * 3)


def test_a_very_large_dataset_says_which_numbers_come_from_samples(tmp_path):
    words = ["dataset.values=24", "train.epochs=1", "train.batch_size=4096", "transfer.epochs=0"]
    assert run_in(tmp_path, *words, "game=reconstruction").record().notes == [
        "Topsim is that of a fixed sample: 10,000 of 13,824 items.",
        "The train score is that of a fixed sample: 10,000 of 11,059 items.",
    ]


def test_image_runs_store_inputs_above_their_reconstructions(tmp_path):
    words = ["dataset=sprites", "dataset.size=16", "game=reconstruction", "transfer.epochs=0"]
    run = run_in(tmp_path, *words, "train.epochs=1")
    assert np.asarray(Image.open(run.samples())).shape == (2 * 16, 12 * 16, 3)


def test_a_newer_format_is_refused_by_name(tmp_path):
    path = run_in(tmp_path).path / "run.json"
    path.write_text(json.dumps({"format_version": 99}))
    for use in (lambda: run_in(tmp_path), lambda: load_study(tmp_path / "default")):
        with pytest.raises(GamebiasError, match="format version 99"):
            use()


def test_the_stored_study_of_format_1_opens_and_resumes(tmp_path, epochs_run):
    """Never regenerate this study: it stands for those that users have kept."""
    study = shutil.copytree(STORED / "format-1", tmp_path / "default")
    before = csvs(study)
    assert [run.status() for run in find_runs(study)] == ["done", "interrupted"]
    assert load_study(study).runs["topsim"][0] == pytest.approx(0.256477722)
    small = ["agent.hidden_size=4", "transfer.hidden_size=4", "dataset.values=3", "train.lr=0.03"]
    runs = [run_in(tmp_path, *small, f"seed={seed}") for seed in (0, 1)]
    assert runs == find_runs(study)
    assert [run.status() for run in runs] == ["done", "done"]
    assert epochs_run[:6] == [7, 8, 9, 10, 11, 12] and len(epochs_run) == 6 + 14
    for name, content in before.items():
        was = pd.read_csv(io.BytesIO(content))
        now = pd.read_csv(study / name)[list(was)][: len(was)]
        pd.testing.assert_frame_equal(now, was, check_dtype=False, check_exact=True)
        assert "seed-1" in name or csvs(study)[name] == content
