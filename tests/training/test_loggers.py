import json
import sys
from itertools import count
from pathlib import Path

import pandas as pd
import pytest

from gamebias import GamebiasError, train
from gamebias.loggers import Tensorboard, opened
from gamebias.sweep.launching.plan import plan
from tests.studies import tiny_config, train_with_kills

WORDS = ["train.eval_every=2", "transfer.games=[referential]"]


def test_tensorboard_has_each_evaluation_once_after_kills(tmp_path):
    events = pytest.importorskip("tensorboard.backend.event_processing.event_accumulator")
    run, stops = train_with_kills(tiny_config(tmp_path, *WORDS, "logger=tensorboard"), every=19)
    assert stops > 1 and run == train(tiny_config(tmp_path, *WORDS))
    for key in (None, *run.record().transfers):
        read = events.EventAccumulator(str(run.path / "tensorboard" / (key or "training")))
        scalars, curve = read.Reload().Scalars("test_score"), run.curve(key)
        assert [each.step for each in scalars] == curve["epoch"].tolist()
        assert [each.value for each in scalars] == pytest.approx(curve["test_score"].tolist())


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs /dev/full")
def test_tensorboard_on_a_full_disk_fails_in_a_line(tmp_path):
    pytest.importorskip("tensorboard")
    logger = Tensorboard()
    with pytest.raises(GamebiasError, match="No space left"), opened(logger, tmp_path, {}):
        logger.begin("training", 0)
        logger.path = Path("/dev/full")
        logger.log("training", {"epoch": 1, "topsim": 0.5})


def records(path):
    """Those in one of wandb's files. They are small, and fit in one block."""
    from wandb.proto.wandb_internal_pb2 import Record

    data, at = path.read_bytes(), 7
    while at < len(data):
        size = int.from_bytes(data[at + 4 : at + 6], "little")
        yield Record.FromString(data[at + 7 : at + 7 + size])
        at += 7 + size


def logged(folder):
    """The rows and the exit codes of every session, in order."""
    files = sorted(folder.glob("wandb/offline-run-*/*.wandb"))
    assert len({file.name for file in files}) == 1
    found = [record for file in files for record in records(file)]
    rows = [
        {item.key or "".join(item.nested_key): json.loads(item.value_json) for item in items}
        for items in (record.history.item for record in found)
        if items
    ]
    return pd.DataFrame(rows), [r.exit.exit_code for r in found if r.HasField("exit")]


@pytest.fixture
def wandb(tmp_path, monkeypatch):
    library = pytest.importorskip("wandb")
    for name in ("CONFIG_DIR", "CACHE_DIR", "DATA_DIR"):
        monkeypatch.setenv(f"WANDB_{name}", str(tmp_path / "home"))
    monkeypatch.setenv("WANDB_ERROR_REPORTING", "false")
    yield library
    library.teardown()


def test_wandb_has_a_run_of_its_own_with_each_epoch_once(tmp_path, wandb):
    theirs = wandb.init(mode="offline", dir=tmp_path, settings=wandb.Settings(console="off"))
    words = [*WORDS, "logger=wandb", "logger.mode=offline"]
    config, steps = tiny_config(tmp_path, *words), count(1)
    with pytest.raises(ZeroDivisionError):  # with no checkpoint, so all its epochs are redone
        train(config, should_stop=lambda: 1 / (next(steps) - 30) > 1)
    with pytest.raises(KeyboardInterrupt):
        train(config, should_stop=lambda: next(steps) == 65)
    [key] = (run := train(config)).record().transfers
    first = run.curve(key)
    train(tiny_config(tmp_path, *words, "train.epochs=16"))
    assert wandb.run is theirs
    theirs.log({"still": 1})
    wandb.teardown()

    assert [name for name in logged(tmp_path)[0] if not name.startswith("_")] == ["still"]
    rows, exit_codes = logged(run.path)
    assert exit_codes == [1, 255, 0, 0]
    curves = {"training": run.curve(), key: first, f"{key}-after-16": run.curve(key)}
    for series, curve in curves.items():
        for name in ("epoch", "train_loss"):
            assert list(rows[f"{series}/{name}"].dropna()) == pytest.approx(list(curve[name]))


def test_wandb_is_refused_inside_its_own_sweep(tmp_path, wandb, monkeypatch):
    monkeypatch.setenv("WANDB_SWEEP_ID", "theirs")
    with pytest.raises(GamebiasError, match="inside a W&B sweep"):
        plan([tiny_config(tmp_path, "logger=wandb")])


def test_a_missing_library_is_named_before_the_start(tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "wandb", None)
    with pytest.raises(GamebiasError, match=r"pip install 'gamebias\[wandb\]'"):
        plan([tiny_config(tmp_path, "logger=wandb")])
