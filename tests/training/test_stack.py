"""Seeds in a stack train as they do alone, but for rounding."""

from dataclasses import replace
from functools import partial
from itertools import count, islice

import pytest
import torch
from torch.nn.utils import parameters_to_vector

from gamebias import Part, train
from gamebias.datasets import load_dataset
from gamebias.games.reconstruction import Reconstruction
from gamebias.runner.engines import engine_for
from gamebias.runner.stacks import complete_stack
from gamebias.runner.warm import started_training
from gamebias.training.compiled import mapped
from gamebias.training.compiled.mapped import MappedGraph
from gamebias.training.compiled.stack import Stack
from tests.studies import csvs, fitted, tiny_config
from tests.training.test_compile import CASES, SHORT, traced  # noqa: F401

TINY = [*SHORT, "agent.hidden_size=8"]
RUN = [*TINY, "agent=mlp", "transfer.listener=mlp", "transfer.games=[reconstruction]"]
RUN += ["transfer.batches=1", "transfer.epochs=3"]


def loops_of(*words, seeds=3, device="cpu"):
    configs = [replace(tiny_config("unused", *words), seed=seed) for seed in range(seeds)]
    return [started_training(c, load_dataset(c), torch.device(device)) for c in configs]


def stacked(loops, work=fitted, compiles=False):
    stack = Stack()
    for loop in loops:
        loop.context.engine = engine_for("fp32", compiles, stack)
    stack.run([partial(work, loop) for loop in loops])
    return loops


@pytest.fixture
def sizes(monkeypatch):
    """How many rows each stacked step had."""
    found, call = [], MappedGraph.__call__

    def counting(graph, lasting, fresh):
        found.append(len(fresh[0]))
        return call(graph, lasting, fresh)

    monkeypatch.setattr(MappedGraph, "__call__", counting)
    return found


def assert_same(ours, alone):
    assert not ours.engine.notes
    for row, expected in zip(ours.rows, alone.rows, strict=True):
        assert row["train_loss"] == pytest.approx(expected["train_loss"], rel=1e-4)
    for seat, player in alone.players.items():
        a, b = (parameters_to_vector(p.parameters()) for p in (ours.players[seat], player))
        assert (a - b).abs().max() < 1e-5


@pytest.mark.parametrize("case", CASES)
def test_each_seed_trains_as_it_does_alone(sizes, case):
    words = [*TINY, *case.split()]
    loops = stacked(loops_of(*words))
    assert_same(loops[-1], fitted(loops_of(*words)[-1]))
    assert set(sizes) == {3}


@pytest.mark.parametrize("pairing", ["all", "random"])
def test_peers_keep_their_halves_on_one_core(pairing):
    words = [*TINY, "protocol=peers", "protocol.agents=3", f"protocol.pairing={pairing}"]
    loops = stacked(loops_of(*words))
    assert_same(loops[-1], fitted(loops_of(*words)[-1]))


def test_each_seed_scales_its_vectors_by_its_own_split(tmp_path):
    vectors = torch.randn(40, 3, generator=torch.Generator().manual_seed(0)).exp()
    torch.save(vectors, tmp_path / "vectors.pt")
    words = [*TINY, "dataset=features", f"dataset.path={tmp_path / 'vectors.pt'}", "agent=mlp"]
    words += ["game=reconstruction"]
    assert_same(stacked(loops_of(*words))[-1], fitted(loops_of(*words)[-1]))


@pytest.mark.parametrize(("compiles", "rows_later"), [(False, [3, 3, 2, 2, 2, 2]), (True, [3] * 6)])
@pytest.mark.usefixtures("traced")
def test_a_seed_that_diverges_leaves_the_others_as_they_were(
    request, monkeypatch, sizes, compiles, rows_later
):
    monkeypatch.setattr(mapped, "STEPS_BEFORE_SHRINKING", 2)
    loops, errors = loops_of(*TINY, "agent=mlp"), []
    with torch.no_grad():
        next(loops[0].sender.parameters()).fill_(torch.nan)

    def work(loop):
        try:
            fitted(loop)
        except Exception as error:
            errors.append(str(error))

    stacked(loops, work, compiles)
    assert len(errors) == 1 and "diverged" in errors[0]
    assert sizes == [3] * 2 + rows_later and len(request.getfixturevalue("traced")) == compiles
    assert_same(loops[1], fitted(loops_of(*TINY, "agent=mlp")[1]))


def test_a_stacked_step_reads_nothing_back_from_the_device(sizes):
    """The meta device has no values, so reading one raises an error."""
    loops = loops_of("agent=mlp", "channel=reinforce", "train.batches=4", device="meta")
    stacked(loops, lambda loop: list(islice(loop.steps(), 4)))
    assert sizes == [3] * 4 and not loops[0].engine.notes


def configs_in(folder, *words):
    return [replace(tiny_config(folder, *RUN, *words), seed=seed) for seed in range(2)]


def test_a_stack_resumes_byte_for_byte_and_its_runs_can_go_on_alone(tmp_path, sizes):
    words = ["transfer.listeners=2"]
    assert complete_stack(configs_in(tmp_path / "whole", *words), True, bool, 0) == [None, None]
    assert sizes == [2] * (8 + 2 * 3)

    for name in ("resumed", "alone"):
        asked = count(1)
        configs = configs_in(tmp_path / name, *words)
        errors = complete_stack(configs, True, lambda asked=asked: next(asked) > 8, 0)
        assert [type(error) for error in errors] == [KeyboardInterrupt] * 2
    complete_stack(configs_in(tmp_path / "resumed", *words), True, bool, 0)
    assert csvs(tmp_path / "resumed") == csvs(tmp_path / "whole")

    ours, whole = (train(configs_in(tmp_path / name, *words)[1]) for name in ("alone", "whole"))
    assert "training from epoch 1" in (ours.path / "run.log").read_text()
    for key in (None, *whole.record().transfers):
        expected = pytest.approx(list(whole.curve(key)["train_loss"]), rel=1e-4)
        assert list(ours.curve(key)["train_loss"]) == expected


def test_seeds_with_other_histories_each_transfer_to_the_right_game(tmp_path):
    """These two games have weights of the same shapes."""
    games = {name: Part(name) for name in ("classification", "reconstruction")}
    first, second = configs_in(tmp_path / "stack")
    train(first)
    configs = [replace(config, targets=games) for config in (first, second)]
    assert complete_stack(configs, True, bool, 0) == [None, None]
    for config in configs:
        ours, alone = train(config), train(replace(config, output_dir=tmp_path / "alone"))
        for key in config.transfers():
            expected = pytest.approx(list(alone.curve(key)["train_loss"]), rel=1e-4)
            assert list(ours.curve(key)["train_loss"]) == expected


class Own(Reconstruction):
    pure = True


def test_a_game_of_ones_own_runs_alone_with_a_note(tmp_path):
    configs = [replace(c, game=Part(Own)) for c in configs_in(tmp_path, "transfer.listeners=1")]
    assert complete_stack(configs, True, bool, 0) == [None, None]
    [note] = train(configs[0]).record().notes
    assert note == "Some steps ran alone, outside their stack: Own is not built in."
