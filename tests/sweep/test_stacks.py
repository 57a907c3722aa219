"""Which runs a launch stacks, and what becomes of them."""

from dataclasses import replace
from types import SimpleNamespace

import pytest
import torch

from gamebias import GamebiasError, Part
from gamebias.cli import main
from gamebias.runner import memory
from gamebias.store import find_runs
from gamebias.sweep.launching import launcher, stacks
from gamebias.sweep.launching.advice import what_stacking_saves
from gamebias.sweep.launching.plan import plan
from gamebias.sweep.launching.stacks import notes_on_stacks, stacks_of
from tests.stored.own_game import Doubled
from tests.studies import tiny, tiny_config


def jobs_of(folder, *words, seeds=7):
    games = [tiny_config(folder, f"game={g}", *words) for g in ("referential", "reconstruction")]
    return plan([replace(config, seed=seed) for seed in range(seeds) for config in games])


def seeds_in(found):
    assert all(len({job.run.path.parent for job in stack}) == 1 for stack in found)
    return sorted([job.config.seed for job in stack] for stack in found)


def test_on_a_cpu_each_run_is_alone_and_in_its_order(tmp_path):
    jobs = jobs_of(tmp_path)
    assert stacks_of(jobs, True) == [[job] for job in jobs]


def test_a_stack_is_of_one_condition_and_the_stacks_are_of_nearly_one_size(tmp_path):
    found = stacks_of(jobs_of(tmp_path, "stack=3"), True)
    assert seeds_in(found) == sorted([[0, 1], [2, 3], [4, 5, 6]] * 2)


def test_a_stack_that_the_memory_cannot_hold_is_refused(tmp_path):
    jobs = [replace(job, share=0.3) for job in jobs_of(tmp_path, "stack=4")]
    with pytest.raises(GamebiasError, match="stack=4, but the memory holds only 3 such runs"):
        stacks_of(jobs, True)


@pytest.mark.parametrize(
    ("gpus", "gigabytes", "sizes"), [(1, 80, [7, 7]), (1, 4, [3, 3, 4, 4]), (4, 80, [3, 3, 4, 4])]
)
def test_each_gpu_gets_one_process_with_as_many_seeds_as_fit(
    tmp_path, monkeypatch, gpus, gigabytes, sizes
):
    for module in (memory, stacks):
        monkeypatch.setattr(module, "usable_gpus", lambda name: list(range(gpus)))
    card = SimpleNamespace(total_memory=gigabytes * 10**9)
    monkeypatch.setattr(torch.cuda, "get_device_properties", lambda device: card)
    monkeypatch.setattr(launcher, "effective_n_jobs", lambda asked: 32)
    found = stacks_of(jobs_of(tmp_path), True)
    assert (sorted(map(len, found)), launcher.at_a_time(found, -1)) == (sizes, gpus)


def test_only_a_long_launch_of_narrow_agents_hears_of_stacks(tmp_path):
    long = jobs_of(tmp_path, "train.epochs=20000", "compile=false")
    assert "stack=7 would save roughly 21 minutes" in what_stacking_saves(long, processes=2)
    assert what_stacking_saves(long, processes=8) is None
    assert what_stacking_saves(jobs_of(tmp_path), processes=2) is None
    wide = jobs_of(tmp_path, "train.epochs=20000", "compile=false", "agent.hidden_size=256")
    assert what_stacking_saves(wide, processes=2) is None


def test_a_game_of_ones_own_is_not_stacked(tmp_path):
    jobs = [
        replace(job, config=replace(job.config, game=Part(Doubled)))
        for job in jobs_of(tmp_path, "stack=7")
    ]
    assert {len(stack) for stack in stacks_of(jobs, True)} == {1}
    assert notes_on_stacks(jobs) == [
        "note: game=doubled cannot be stacked, so its seeds train alone."
    ]


UNLUCKY = """
import os

def second(language):
    os.environ["CALLS"] = os.environ.get("CALLS", "") + "."
    if os.environ["CALLS"] == "..":
        raise RuntimeError("bad luck")
    return 0.0
"""


def test_a_launch_trains_a_stack_and_blames_only_the_seed_that_failed(tmp_path, capsys):
    (tmp_path / "mine").mkdir()
    (tmp_path / "mine/unlucky.py").write_text(UNLUCKY)
    words = ["agent=mlp", "train.batches=1", "transfer.epochs=0", "stack=3"]
    words += ["measures=[unlucky.second]"]
    flags = ["launch", "-m", "--no-report", "--config-dir", str(tmp_path / "mine")]

    assert main([*flags, *tiny(tmp_path, *words, "seed=range(3)")]) == 1

    runs = find_runs(tmp_path / "default")
    assert [run.status() for run in runs] == ["done", "failed", "done"]
    assert all("in a stack" in (run.path / "run.log").read_text() for run in runs)
    assert "1 of 3 runs failed" in capsys.readouterr().err
