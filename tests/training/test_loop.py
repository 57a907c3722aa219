from dataclasses import replace
from itertools import product

import numpy as np
import pytest
import torch

from gamebias import Batch, GamebiasError, train
from gamebias.datasets import load_dataset
from gamebias.references import compositional
from gamebias.runner.machine import resolve_device
from gamebias.training.build import training_for, transfer_for
from tests.studies import are_equal, configs_of, fitted, pair_of, tiny, tiny_config, weights_of
from tests.twins import CPU


@pytest.mark.parametrize("game, level", [("referential", 0.8), ("reconstruction", 0.875)])
def test_the_papers_agents_learn(game, level):
    config = configs_of(f"game={game}", "train.epochs=100")[0]
    last = fitted(training_for(config, load_dataset(config), CPU)).rows[-1]
    assert last["test_score"] > level
    assert last["topsim"] > 0.2


@pytest.fixture(scope="module")
def datasets(tmp_path_factory):
    folder = tmp_path_factory.mktemp("data")
    rows = [",".join(row) for row in product("abc", "de", "fgh")]
    (folder / "table.csv").write_text("\n".join(["x,y,z", *rows, *rows[:3]]))
    classes = np.indices((1, 3, 2, 1, 2, 1)).reshape(6, -1).T
    images = np.random.default_rng(0).integers(2, size=(12, 64, 64), dtype=np.uint8)
    np.savez(folder / "d.npz", imgs=images, latents_classes=classes, latents_values=1.0 * classes)
    return {
        "symbolic": ["dataset.values=3"],
        "table": [f"dataset.path={folder / 'table.csv'}"],
        "sprites": ["dataset.size=16", "dataset.colours=2", "dataset.positions=1"],
        "dsprites": [
            f"dataset.path={folder / 'd.npz'}",
            "dataset.scale=2",
            "dataset.x=2",
            "dataset.y=1",
        ],
    }


@pytest.fixture(scope="module")
def players():
    """Composed once, since that takes longer than training them."""
    words = ["agent=lstm,gru,rnn,transformer,mlp", "channel=gumbel,straight_through,reinforce"]
    configs = configs_of(*tiny("unused", *words, "channel.eos=false,true", "seed=0"), multirun=True)
    return [{"agent": config.agent, "channel": config.channel} for config in configs]


@pytest.mark.parametrize("dataset", ["symbolic", "table", "sprites", "dsprites"])
@pytest.mark.parametrize("game", ["referential", "reconstruction", "contrastive", "classification"])
def test_every_combination_steps_and_transfers(tmp_path, datasets, players, game, dataset):
    words = [f"game={game}", f"dataset={dataset}", *datasets[dataset], f"transfer.games=[{game}]"]
    base = tiny_config(tmp_path, *words, "train.epochs=1", "transfer.epochs=1")
    configs = [replace(base, **parts) for parts in players]
    assert len(configs) == 30
    for config in configs:
        data = load_dataset(config)
        trainer = training_for(config, data, CPU)
        before = {name: p.detach().clone() for name, p in pair_of(trainer).named_parameters()}
        fitted(trainer)
        moved = [
            name for name, p in pair_of(trainer).named_parameters() if not p.equal(before[name])
        ]
        for module in ("speaker.sender.encoder", "listener", "game"):
            assert any(name.startswith(module) for name in moved)
        assert 0 <= trainer.rows[0]["test_score"] <= 1
    language = trainer.evaluation().languages[0]
    assert 0 <= fitted(transfer_for(config, game, language, data, CPU)).rows[0]["test_score"] <= 1


@pytest.mark.parametrize("agent", ["lstm", "transformer"])
@pytest.mark.parametrize("words", [[], ["channel.eos=true", "channel.noise=0.1"]])
def test_messages_of_one_symbol_work(tmp_path, agent, words):
    run = train(tiny_config(tmp_path, f"agent={agent}", "channel.length=1", *words))
    assert run.language().lengths.max() == 1
    assert run.status() == "done"


@pytest.mark.parametrize("game", ["referential", "contrastive", "reconstruction"])
def test_no_held_out_item_is_seen_in_training_or_transfer(tmp_path, monkeypatch, game):
    config = tiny_config(tmp_path, f"game={game}", f"transfer.games=[{game}]")
    dataset, seen = load_dataset(config), set()
    trainers = [training_for(config, dataset, CPU)]
    trainers.append(transfer_for(config, game, compositional(dataset, None), dataset, CPU))
    of = Batch.of

    def spy(batch, items):
        seen.update(items if torch.is_grad_enabled() else ())
        return of(batch, items)

    monkeypatch.setattr(Batch, "of", spy)
    for trainer in trainers:
        fitted(trainer)
    assert seen == set(dataset.train)


def test_evaluating_more_often_does_not_change_training(tmp_path):
    configs = [tiny_config(tmp_path, f"train.eval_every={n}", "channel.noise=0.1") for n in (1, 99)]
    often, once = (fitted(training_for(c, load_dataset(c), CPU)) for c in configs)
    assert (len(often.rows), len(once.rows)) == (12, 1)
    assert are_equal(weights_of(pair_of(often)), weights_of(pair_of(once)))


@pytest.mark.parametrize("channel", ["gumbel", "straight_through", "reinforce"])
@pytest.mark.parametrize("game", ["referential", "reconstruction", "contrastive", "classification"])
def test_a_step_never_waits_for_the_device(tmp_path, game, channel):
    """The meta device has no values, so reading one back, or mixing in a CPU tensor, raises."""
    words = [f"game={game}", f"channel={channel}", f"transfer.games=[{game}]"]
    config = tiny_config(tmp_path, *words, "channel.eos=true", "channel.noise=0.1")
    dataset, meta = load_dataset(config), torch.device("meta")
    frozen = transfer_for(config, game, compositional(dataset, None), dataset, meta)
    for trainer in (training_for(config, dataset, meta), frozen):
        steps = trainer.steps()
        assert [next(steps) for _ in range(3)] == [False] * 3
        with pytest.raises(RuntimeError, match="meta tensors"):
            next(steps)  # the epoch's loss is the first thing read


def test_workers_take_the_gpus_in_turn(monkeypatch):
    monkeypatch.setattr(torch.cuda, "device_count", lambda: 2)
    monkeypatch.setattr(torch.cuda, "is_available", lambda: True)
    monkeypatch.setattr(torch.cuda, "get_arch_list", lambda: ["sm_80"])
    monkeypatch.setattr(torch.cuda, "get_device_capability", lambda gpu: (8, 0))
    assert [resolve_device("auto", slot).index for slot in range(4)] == [0, 1, 0, 1]
    assert resolve_device("cuda:1", 0).index == 1
    with pytest.raises(GamebiasError, match="device=cuda:2, but torch sees 2"):
        resolve_device("cuda:2")
    monkeypatch.setattr(torch.cuda, "device_count", lambda: 0)
    assert resolve_device("auto") == CPU
    with pytest.raises(GamebiasError, match="device=cuda, but torch sees 0"):
        resolve_device("cuda")
