"""`compile` and `precision`.

The compiler takes half a minute a graph. So one test uses it, and the others run the traced graph
as it is, which is all of the work that is ours.
"""

import shutil
from dataclasses import replace
from functools import partial
from types import SimpleNamespace

import pytest
import torch
from torch.fx.experimental.proxy_tensor import make_fx
from torch.nn.utils import parameters_to_vector
from torch.utils._python_dispatch import TorchDispatchMode

from gamebias import GamebiasError, GamebiasWarning, Part, load_agents, optimisers, train
from gamebias.games.reconstruction import Reconstruction
from gamebias.runner import engines, speed
from gamebias.sweep.launching.plan import plan
from gamebias.training import build, precision
from gamebias.training.adam import DirectAdam
from gamebias.training.build import transfer_for
from gamebias.training.compiled import graph
from tests.studies import (
    csvs,
    fitted,
    loop_of,
    tiny_config,
    train_with_kills,
    with_engine,
)

SHORT = ["train.epochs=4", "train.eval_every=1", "train.batches=2", "channel.length=2"]
EPS = 1e-4  # with a smaller one, Adam magnifies the rounding of a gradient that is truly 0
SHORT += [f"optimiser.eps={EPS}"]
REINFORCE = "channel=reinforce channel.reward=success train.listener_loss=reward"
CASES = [
    "channel.decay=0.5 train.schedule=linear train.schedule_epochs=2 train.clip=0.01",
    "game=contrastive agent=gru channel=straight_through optimiser=adamw optimiser.weight_decay=9",
    "game=classification agent=mlp channel=reinforce channel.eos=true channel.noise=0.3",
    "game=concept agent=transformer optimiser=rmsprop",
    "dataset=sprites dataset.size=16 agent=rnn",
    f"{REINFORCE} protocol=resets protocol.every=2 protocol.listeners=2 "
    "protocol.restart_sender=true",
    "protocol=iterated protocol.every=2 protocol.imitation_steps=3 protocol.warm_up_steps=2 "
    "agent=one_hot game.encoder=relu",
    "protocol=population protocol.senders=2 protocol.listeners=2 game=reconstruction",
    "game=dialogue game.memory=false channel.decay=0.5 channel.erasure=0.2 split=none",
    "game=dialogue game.rounds=1 channel=reinforce agent=mlp",
    "game=classification game.known=2 agent=mlp",
]


@pytest.fixture
def traced(monkeypatch):
    """The graphs that would have gone to the compiler."""
    graphs = []

    def uncompiled(module, examples):
        graphs.append(module)
        return torch.no_grad()(module)

    monkeypatch.setattr(graph, "_compiled", uncompiled)
    monkeypatch.setattr(graph, "_built", {})
    for module in (speed, engines):
        monkeypatch.setattr(module, "missing_for_compiling", lambda: None)
    return graphs


def assert_same_training(ours, eager):
    assert ours.engine.graphs and not ours.engine.notes
    losses = [[row["train_loss"] for row in loop.rows] for loop in (ours, eager)]
    assert losses[0] == pytest.approx(losses[1], rel=1e-4)
    for seat, player in (item for item in eager.players.items() if item[1].updater.weights):
        a, b = (parameters_to_vector(p.parameters()) for p in (ours.players[seat], player))
        assert (a - b).abs().max() < 1e-5  # a step moves a weight by up to 1e-3


@pytest.mark.parametrize("case", CASES)
def test_a_graph_trains_as_the_eager_step_does(traced, case):
    words = [*SHORT, *case.split()]
    assert_same_training(fitted(loop_of(*words, "compile=true")), fitted(loop_of(*words)))
    assert len(traced) == (3 if "iterated" in case else 1)  # a new player needs no new graph


def test_peers_of_one_size_that_compute_differently_train_as_they_do_eagerly(traced):
    members = "agent.members=[{agent:transformer,heads:1},{agent:transformer,heads:2}]"
    words = [*SHORT, "protocol=peers", "protocol.agents=2", "agent=mixed", members]
    assert_same_training(fitted(loop_of(*words, "compile=true")), fitted(loop_of(*words)))


def test_a_graphs_adam_never_reads_from_the_device():
    weight = torch.nn.Parameter(torch.zeros(3, device="meta"))
    optimiser = optimisers.Adam([weight], lr=0.1)
    optimiser.param_groups[0] |= {"fused": True, "initial_lr": 0.1}  # so its count is on meta too
    adam = DirectAdam(optimiser)
    sizes = [adam.advance(1.0)[1] for _ in range(2)]
    assert sizes == pytest.approx([0.1 / (1 - 0.9), 0.1 / (1 - 0.9**2)])


@pytest.mark.parametrize("eos", ["false", "true"])
def test_so_does_a_transfer(traced, monkeypatch, eos):
    source = loop_of(f"channel.eos={eos}", "agent.hidden_size=64")
    language = source.evaluation().languages[0]
    assert (len(set(language.lengths)) > 1) == (eos == "true")

    monkeypatch.setattr(
        build, "optimisers", SimpleNamespace(adam=partial(optimisers.adam, eps=EPS))
    )

    def taught(*words):
        config = tiny_config("unused", "transfer.batches=2", *words)
        cpu = torch.device("cpu")
        return fitted(
            with_engine(
                transfer_for(config, "reconstruction", language, source.dataset, cpu), config
            )
        )

    assert_same_training(taught("compile=true"), taught())


@pytest.mark.slow
@pytest.mark.skipif(not shutil.which("g++"), reason="needs a C++ compiler")
def test_the_compiled_step_gives_the_same_numbers_and_resumes_byte_for_byte(tmp_path):
    words = ["game=reconstruction", "agent=mlp", "agent.encoder_layers=1", "game.layers=1"]
    words += [*SHORT, "transfer.epochs=0"]
    eager = train(tiny_config(tmp_path / "eager", *words))
    whole = train(tiny_config(tmp_path / "whole", *words, "compile=true"))
    _, stops = train_with_kills(tiny_config(tmp_path / "killed", *words, "compile=true"), 5)
    assert stops and csvs(tmp_path / "killed") == csvs(tmp_path / "whole")
    assert (whole.record().notes, whole.record().id) == ([], eager.record().id)
    assert list(whole.curve()["train_loss"]) == pytest.approx(list(eager.curve()["train_loss"]))


class Counting(Reconstruction):
    calls = 0

    def loss(self, heard, batch):
        self.calls += 1
        return super().loss(heard, batch) * self.calls


class Doubled(Reconstruction):
    pure = True

    def loss(self, heard, batch):
        return super().loss(heard, batch) * 2


class Peeking(Reconstruction):
    pure = True

    def loss(self, heard, batch):
        return super().loss(heard, batch) * (2 if heard.sum() > 0 else 3)


@pytest.mark.parametrize(("game", "is_compiled"), [(Counting, 0), (Doubled, 1), (Peeking, 0)])
def test_a_users_part_is_compiled_only_where_that_is_right(tmp_path, traced, game, is_compiled):
    config = replace(tiny_config(tmp_path, *SHORT, "transfer.epochs=0"), game=Part(game))
    run, eager = train(replace(config, compile=True)), train(replace(config, study="eager"))
    assert list(run.curve()["train_loss"]) == pytest.approx(list(eager.curve()["train_loss"]))
    assert len(traced) == is_compiled
    assert len([n for n in run.record().notes if "without compiling" in n]) == 1 - is_compiled


def test_with_no_compiler_it_is_refused_up_front(tmp_path, monkeypatch):
    monkeypatch.setenv("CXX", "no-such-compiler")
    with pytest.raises(GamebiasError, match=r"needs a C\+\+ compiler"):
        train(tiny_config(tmp_path, "compile=true"))
    assert not (tmp_path / "default").exists()


class Products(TorchDispatchMode):
    def __init__(self):
        super().__init__()
        self.seen = set()

    def __torch_dispatch__(self, func, types, args=(), kwargs=None):
        result = func(*args, **(kwargs or {}))
        if getattr(result, "dtype", None) == torch.bfloat16 and not func.is_view:
            self.seen.add(str(func).split(".")[1])
        return result


@pytest.mark.filterwarnings("ignore:This CPU has no bf16")
def product_and_gradients(x, weight):
    with precision.InBf16():
        product = x @ weight
    return product, *torch.autograd.grad(product, (x, weight), product.detach() / 3)


@pytest.mark.parametrize("compiles", [False, pytest.param(True, marks=pytest.mark.slow)])
def test_without_bf16_instructions_the_numbers_are_those_of_bf16(monkeypatch, compiles):
    torch.manual_seed(0)
    factors = [torch.randn(40, 40, requires_grad=True) for _ in range(2)]
    monkeypatch.setattr(precision, "has_bf16", lambda device: True)
    native = product_and_gradients(*factors)
    for module in (precision, graph):
        monkeypatch.setattr(module, "has_bf16", lambda device: False)
    function = product_and_gradients
    if compiles:
        module, factors = make_fx(function)(*factors), [each.detach() for each in factors]
        for node in module.graph.nodes:
            node.meta.clear()
        function = graph._compiled(module, factors)
    for ours, theirs in zip(function(*factors), native, strict=True):
        assert (ours == theirs).float().mean() > 0.98


def test_bf16_is_for_the_large_products_alone_and_enters_the_id(tmp_path, traced, monkeypatch):
    monkeypatch.setattr(precision, "has_bf16", lambda device: True)
    words = [*SHORT, "agent.hidden_size=32", "transfer.epochs=0"]
    with Products() as products:
        eager = fitted(loop_of(*words, "precision=bf16"))
    assert products.seen == {"mm", "_to_copy", "add"}  # the last sums a weight's gradients
    assert_same_training(fitted(loop_of(*words, "precision=bf16", "compile=true")), eager)
    runs = [train(tiny_config(tmp_path, *words, f"precision={p}")) for p in ("fp32", "bf16")]
    usual, lower = (run.curve()["train_loss"] for run in runs)
    assert runs[0] != runs[1] and 0 < (usual - lower).abs().max() < 1e-3
    assert {p.dtype for p in load_agents(runs[1]).sender.parameters()} == {torch.float32}


def test_bf16_convolves_images():
    words = [*SHORT, "dataset=sprites", "dataset.size=16", "game=reconstruction"]
    usual, lower = (fitted(loop_of(*words, f"precision={p}")).loss for p in ("fp32", "bf16"))
    assert usual != lower and usual == pytest.approx(lower, rel=0.01)


def test_without_bf16_instructions_there_is_a_warning(tmp_path, monkeypatch):
    monkeypatch.setattr(speed, "has_bf16", lambda device: False)
    speed._check_bf16.cache_clear()
    with pytest.warns(GamebiasWarning, match="will be slower"):
        plan([tiny_config(tmp_path, "precision=bf16")])
