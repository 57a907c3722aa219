"""`pytest -m gpu`: every kind of part on CUDA, against the CPU.

A GPU has its own generator, so both draw their noise on the CPU for these tests.
"""

import os

import pytest
import torch

from gamebias import load_agents, train
from gamebias.datasets import load_dataset
from gamebias.training.assemble import training_for
from tests.studies import fitted, tiny_config, train_with_kills

DEVICE = os.environ.get("GAMEBIAS_TEST_DEVICE", "cuda")  # `cpu` tries the tests themselves
pytestmark = [
    pytest.mark.gpu,
    pytest.mark.skipif(DEVICE == "cuda" and not torch.cuda.is_available(), reason="needs CUDA"),
]

SHORT = ["train.epochs=4", "train.eval_every=1"]
CASES = [
    *(f"game={g}" for g in ("referential", "reconstruction", "contrastive", "classification")),
    *("game=modular", "game=concept", "game.distractors=hard"),
    *(f"agent={agent}" for agent in ("gru", "rnn", "one_hot", "transformer", "mlp")),
    *("channel=straight_through", "channel=reinforce", "channel.eos=true", "language=holistic"),
    "channel=reinforce channel.reward=success train.listener_loss=reward",
    "dataset=sprites",
    "dataset=sprites game=reconstruction",
    "protocol=resets protocol.every=2 protocol.listeners=2",
    "protocol=iterated protocol.every=2 protocol.filter=drop protocol.imitation_steps=3",
    "protocol=population",
]


def losses(device, *words):
    config = tiny_config("unused", *SHORT, *words)
    loop = fitted(training_for(config, load_dataset(config), torch.device(device)))
    assert not loop.engine.notes
    return [row["train_loss"] for row in loop.rows]


@pytest.mark.parametrize("case", CASES)
def test_the_first_losses_are_the_cpus(monkeypatch, case):
    monkeypatch.setattr(torch.backends.cudnn, "allow_tf32", False)
    monkeypatch.setattr(torch, "rand_like", lambda like: torch.rand(like.shape).to(like.device))
    assert losses(DEVICE, *case.split()) == pytest.approx(losses("cpu", *case.split()), rel=2e-3)


@pytest.mark.parametrize("words", [["compile=true"], ["precision=bf16"]], ids=str)
def test_compiling_and_bf16_train_as_the_plain_step_does(words):
    shared = ["agent.hidden_size=64", "train.batches=3"]
    assert losses(DEVICE, *shared, *words) == pytest.approx(losses(DEVICE, *shared), rel=0.01)


@pytest.mark.parametrize("protocol", ["pair", "iterated protocol.every=2", "population"])
def test_a_run_resumes_and_its_agents_load_on_the_cpu(tmp_path, protocol):
    words = [*SHORT, f"device={DEVICE}", "channel.noise=0.1", *f"protocol={protocol}".split()]
    whole = train(tiny_config(tmp_path / "whole", *words))
    killed, stops = train_with_kills(tiny_config(tmp_path / "killed", *words), 11)
    assert stops and killed.record().device == DEVICE
    expected = pytest.approx(list(whole.curve()["train_loss"]), rel=1e-3)
    assert list(killed.curve()["train_loss"]) == expected
    assert 0 < load_agents(killed).score(killed.language()) <= 1
