"""`pytest -m gpu`: every kind of part on CUDA, against the CPU.

A GPU has its own generator, so both draw their noise on the CPU for these tests.
"""

import os
from itertools import islice

import pytest
import torch

from gamebias import load_agents, train
from gamebias.datasets import load_dataset
from gamebias.runner.machine import tuned
from gamebias.training.build import training_for
from gamebias.training.compiled import graph
from tests.studies import fitted, tiny_config, train_with_kills, with_engine
from tests.training.test_compile import CASES as COMPILED_CASES
from tests.training.test_stack import assert_same, loops_of, stacked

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


def trained(device, *words):
    config = tiny_config("unused", *SHORT, *words)
    with tuned(1):
        loop = fitted(
            with_engine(training_for(config, load_dataset(config), torch.device(device)), config)
        )
    assert not loop.engine.notes
    return loop


def losses(device, *words):
    return [row["train_loss"] for row in trained(device, *words).rows]


@pytest.mark.parametrize("case", CASES)
def test_the_first_losses_are_the_cpus(monkeypatch, case):
    monkeypatch.setattr(torch, "rand_like", lambda like: torch.rand(like.shape).to(like.device))
    assert losses(DEVICE, *case.split()) == pytest.approx(losses("cpu", *case.split()), rel=2e-3)


@pytest.mark.parametrize("words", [["compile=true"], ["precision=bf16"]], ids=str)
def test_compiling_and_bf16_train_as_the_plain_step_does(words):
    shared = ["agent.hidden_size=64", "train.batches=3"]
    assert losses(DEVICE, *shared, *words) == pytest.approx(losses(DEVICE, *shared), rel=0.01)


@pytest.mark.parametrize("case", COMPILED_CASES)
def test_a_traced_step_trains_as_the_eager_step_does(monkeypatch, case):
    monkeypatch.setattr(graph, "_compiled", lambda module, examples: torch.no_grad()(module))
    monkeypatch.setattr(graph, "_built", {})
    words = ["train.batches=6", "optimiser.eps=1e-4", "channel.length=2", *case.split()]
    loop = trained(DEVICE, *words, "compile=true")
    traced = [row["train_loss"] for row in loop.rows]
    assert traced == pytest.approx(losses(DEVICE, *words), rel=1e-4)


@pytest.mark.parametrize("case", [*COMPILED_CASES, "compile=true"])
def test_seeds_in_a_stack_train_as_they_do_alone(case):
    words = [*SHORT, "train.batches=6", "channel.length=2", "optimiser.eps=1e-4", *case.split()]
    with tuned(1):
        loops = stacked(loops_of(*words, device=DEVICE), compiles=case == "compile=true")
        assert_same(loops[-1], fitted(loops_of(*words, device=DEVICE)[-1]))


@pytest.mark.skipif(DEVICE == "cpu", reason="only CUDA is waited for")
@pytest.mark.parametrize("words", [[], ["compile=true"]], ids=str)
def test_a_step_never_waits_for_the_gpu(words):
    config = tiny_config("unused", "train.batches=20", *words)
    loop = training_for(config, load_dataset(config), torch.device(DEVICE))
    steps = with_engine(loop, config).steps()
    assert not any(islice(steps, 10))  # the first steps are compiled
    torch.cuda.set_sync_debug_mode("error")
    try:
        assert not any(islice(steps, 10))
        with pytest.raises(RuntimeError, match="synchronizing"):
            next(steps)  # the epoch's loss is the first thing read
    finally:
        torch.cuda.set_sync_debug_mode("default")


def test_a_convolution_keeps_the_digits_of_fp32(monkeypatch):
    monkeypatch.setattr(torch.backends.cudnn, "allow_tf32", True)  # torch's default
    torch.manual_seed(0)
    images, kernels = torch.randn(64, 64, 32, 32), torch.randn(64, 64, 3, 3)
    exact = torch.conv2d(images.double(), kernels.double())
    with tuned(1):
        found = torch.conv2d(images.to(DEVICE), kernels.to(DEVICE)).cpu()
    assert (found - exact).norm() / exact.norm() < 1e-5  # TF32 gives 3e-4


@pytest.mark.parametrize(
    "protocol", ["pair", "iterated protocol.every=2", "population", "pair compile=true"]
)
def test_a_run_resumes_and_its_agents_load_on_the_cpu(tmp_path, protocol):
    words = [*SHORT, f"device={DEVICE}", "channel.noise=0.1", *f"protocol={protocol}".split()]
    whole = train(tiny_config(tmp_path / "whole", *words))
    killed, stops = train_with_kills(tiny_config(tmp_path / "killed", *words), 11)
    assert stops and killed.record().device == DEVICE
    expected = pytest.approx(list(whole.curve()["train_loss"]), rel=1e-3)
    assert list(killed.curve()["train_loss"]) == expected
    assert 0 < load_agents(killed).score(killed.language()) <= 1
