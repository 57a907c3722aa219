import json
import sys

import pytest

from gamebias import GamebiasError, train
from gamebias.sweep.plan import plan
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


def logged(path):
    """The history in one of wandb's files. Its records are small, and fit in one block."""
    from wandb.proto.wandb_internal_pb2 import Record

    data, at = path.read_bytes(), 7
    while at < len(data):
        size = int.from_bytes(data[at + 4 : at + 6], "little")
        record = Record.FromString(data[at + 7 : at + 7 + size])
        at += 7 + size
        if items := record.history.item:
            yield {
                item.key or "".join(item.nested_key): json.loads(item.value_json) for item in items
            }


def test_wandb_continues_one_run_offline(tmp_path, monkeypatch):
    wandb = pytest.importorskip("wandb")
    for name in ("CONFIG_DIR", "CACHE_DIR", "DATA_DIR"):
        monkeypatch.setenv(f"WANDB_{name}", str(tmp_path / "home"))
    monkeypatch.setenv("WANDB_ERROR_REPORTING", "false")
    words = [*WORDS, "transfer.epochs=0", "logger=wandb", "logger.mode=offline"]
    run, stops = train_with_kills(tiny_config(tmp_path, *words), every=30)
    wandb.teardown()
    files = sorted(run.path.glob("wandb/offline-run-*/*.wandb"))
    assert stops == 1 and len({file.name for file in files}) == 1
    rows = [row for file in files for row in logged(file)]
    assert [row["training/epoch"] for row in rows] == run.curve()["epoch"].tolist()
    assert [row["training/topsim"] for row in rows] == pytest.approx(run.curve()["topsim"].tolist())


def test_a_missing_library_is_named_before_the_start(tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "wandb", None)
    with pytest.raises(GamebiasError, match=r"pip install 'gamebias\[wandb\]'"):
        plan([tiny_config(tmp_path, "logger=wandb")])
