import math
from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pytest
import torch
from torch import nn

import gamebias
from gamebias import Game, Part
from gamebias.datasets import load_dataset
from gamebias.errors import GamebiasError
from gamebias.runner import memory, rehearsal
from gamebias.runner.checks import check, checked_stages
from gamebias.sweep.launching import launcher
from gamebias.sweep.launching.plan import Job, plan
from tests.studies import tiny_config

GB = 10**9
MANY = ("dataset.attributes=4", "dataset.values=12")
SHARED = nn.Linear(16, 1)


class Wide(Game):
    """Keeps `width` floats for each item of a batch, which no weight's shape gives away."""

    def __init__(self, dataset, hidden_size, *, width: int = 1, reads: bool = False):
        super().__init__()
        self.head, self.width, self.reads = SHARED, width, reads

    def loss(self, heard, batch):
        if self.reads:
            float(heard.sum())
        return (self.head(heard).expand(-1, self.width) + 1).detach().mean(1) + heard.sum(1)

    def evaluate(self, heard, split):
        return heard.sum(1)


@pytest.fixture(autouse=True)
def two_gigabytes(monkeypatch):
    monkeypatch.setattr(memory, "main_memory", lambda: 2 * GB)


def needs_of(config, enough=math.inf):
    dataset = load_dataset(config)
    return memory.needs(config, dataset, checked_stages(config, dataset)[0], enough)


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        (("channel.vocab_size=100000", "channel.length=256"), "training, an evaluation.*100,000"),
        (
            (*MANY, "game.candidates=14000", "train.batch_size=8000"),
            "training, a step.*size=8000",
        ),
        (
            ("dataset.values=30", "transfer.games=[contrastive]", "transfer.batch_size=20000"),
            "transfer to contrastive, a step.*transfer.batch_size=20000",
        ),
    ],
)
def test_what_cannot_fit_is_refused_before_anything_is_written(tmp_path, monkeypatch, words, cause):
    monkeypatch.setattr(rehearsal, "DEALT_BYTES", 2_000_000)
    config = tiny_config(tmp_path, *words)
    with pytest.raises(GamebiasError, match=cause) as refusal:
        check(config, load_dataset(config))
    assert "more than the 2.0 GB" in str(refusal.value)
    assert not list(tmp_path.iterdir())
    assert check(config, load_dataset(config), local=False) == 0


def test_a_users_game_is_measured_and_left_as_it_was(tmp_path):
    config = replace(tiny_config(tmp_path), game=Part(Wide, width=10**9))
    checked_stages(config, load_dataset(config))
    weight, state = SHARED.weight.clone(), torch.get_rng_state()
    assert needs_of(config)[0].tensors == pytest.approx(64 * 10**9 * 4, rel=1e-4)
    assert SHARED.weight.equal(weight) and SHARED.weight.grad is None and SHARED.training
    assert torch.get_rng_state().equal(state)


def test_a_game_that_cannot_be_rehearsed_is_let_through(tmp_path, monkeypatch):
    monkeypatch.setattr(memory, "SURELY_FITS", 0)
    config = replace(tiny_config(tmp_path, "transfer.epochs=0"), game=Part(Wide, reads=True))
    assert 0 < check(config, load_dataset(config)) < 0.01


def test_speaking_holds_every_logit_and_symbol(tmp_path):
    config = tiny_config(tmp_path, "channel.vocab_size=100000", "channel.length=12")
    weights = 4 * 4 * 3 * 17 * 100_000  # two embeddings and an output, with Adam's copies
    spoken = 2 * 216 * 12 * 100_000 * 4
    assert needs_of(config)[1].tensors == pytest.approx(weights + spoken, rel=0.03)


@pytest.mark.parametrize("game", [("game=contrastive",), ("game.candidates=40",)])
def test_extrapolating_a_round_comes_close_to_dealing_it(tmp_path, monkeypatch, game):
    config = tiny_config(tmp_path, "dataset.values=18", "train.batch_size=4000", *game)
    dealt = needs_of(config)[0]
    # Megabytes at least, beside which NumPy's own buffers do not bend the curve.
    monkeypatch.setattr(rehearsal, "DEALT_BYTES", dealt.arrays // 5)
    guessed = needs_of(config, enough=GB)[0]
    assert guessed.arrays != dealt.arrays
    assert guessed[:2] == pytest.approx(dealt[:2], rel=0.2)


def test_a_small_run_is_not_rehearsed(monkeypatch):
    monkeypatch.delattr(memory, "needs")
    config = gamebias.RunConfig()
    assert check(config, load_dataset(config)) == 0


def test_a_finished_run_opens_on_a_machine_too_small_to_train_it(tmp_path, monkeypatch):
    config = tiny_config(tmp_path, "train.epochs=1", "transfer.epochs=0")
    gamebias.train(config)
    monkeypatch.setattr(memory, "SURELY_FITS", 0)
    monkeypatch.setattr(memory, "main_memory", lambda: 1000)
    assert gamebias.train(config).status() == "done"
    with pytest.raises(GamebiasError, match="needs more than"):
        gamebias.train(replace(config, seed=1))


def test_on_a_gpu_it_is_the_gpus_memory_that_counts(tmp_path, monkeypatch):
    config = tiny_config(tmp_path, "channel.vocab_size=100000", "channel.length=12")
    config = replace(config, targets={})
    gpu = SimpleNamespace(total_memory=22 * GB)
    monkeypatch.setattr(memory, "usable_gpus", lambda name: [0])
    monkeypatch.setattr(torch.cuda, "get_device_properties", lambda device: gpu)
    assert check(config, load_dataset(config)) == 1 / 6  # 2.2 GB and a CUDA context each
    gpu.total_memory = GB
    with pytest.raises(GamebiasError, match=r"1\.0 GB of the GPU's memory"):
        check(config, load_dataset(config))


@pytest.mark.parametrize(
    ("line", "limits", "expected"),
    [
        ("0::/job/step", {"job/step/memory.max": "max", "job/memory.max": 3000}, 3000),
        ("4:memory:/job", {"memory/job/memory.limit_in_bytes": 2000}, 2000),
        ("4:memory:/job", {"memory/job/memory.limit_in_bytes": np.iinfo(np.int64).max}, 8000),
        (None, {}, 8000),
    ],
)
def test_a_control_groups_limit_counts(tmp_path, monkeypatch, line, limits, expected):
    monkeypatch.undo()
    monkeypatch.setattr(memory.psutil, "virtual_memory", lambda: SimpleNamespace(total=8000))
    monkeypatch.setattr(memory.psutil, "swap_memory", lambda: SimpleNamespace(total=5))
    files = {f"sys/fs/cgroup/{name}": limit for name, limit in limits.items()}
    for name, text in (files | ({"proc/self/cgroup": f"1:cpu:/\n{line}"} if line else {})).items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(f"{text}\n")
    assert memory.main_memory(tmp_path) == expected + 5


def test_no_more_runs_start_at_a_time_than_fit_unless_a_number_is_asked(tmp_path, monkeypatch):
    monkeypatch.setattr(launcher, "effective_n_jobs", lambda asked: 8 if asked < 0 else asked)
    jobs = [[Job(tiny_config(tmp_path), None, share=0.3)]] * 10
    assert (launcher.at_a_time(jobs, -1), launcher.at_a_time(jobs, 5)) == (3, 5)


@pytest.mark.parametrize(("gpus", "at_a_time"), [([0], 8), ([0, 1], 16), ([], 32)])
def test_small_runs_count_their_cuda_contexts(tmp_path, monkeypatch, gpus, at_a_time):
    monkeypatch.setattr(launcher, "effective_n_jobs", lambda asked: 32)
    monkeypatch.setattr(memory, "usable_gpus", lambda name: gpus)
    gpu = SimpleNamespace(total_memory=8 * GB)
    monkeypatch.setattr(torch.cuda, "get_device_properties", lambda device: gpu)
    assert launcher.at_a_time([plan([tiny_config(tmp_path, "stack=1")])] * 40, -1) == at_a_time


def test_a_cluster_job_is_not_held_to_the_login_nodes_memory(tmp_path, monkeypatch):
    monkeypatch.setattr(memory, "main_memory", lambda: 10**6)
    monkeypatch.setattr(memory, "SURELY_FITS", 0)
    config = tiny_config(tmp_path, "agent.hidden_size=256")
    assert len(plan([config], local=False)) == 1
    with pytest.raises(GamebiasError, match="memory"):
        plan([config])
