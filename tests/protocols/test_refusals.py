"""A protocol that would not act, an idle key and an oversized run are refused before training."""

import time
from dataclasses import replace

import pytest
import torch

from gamebias import GamebiasError, Part, Phase, Play, Protocol, train
from gamebias.datasets import load_dataset
from gamebias.protocols import Imitate, Restart, Seat, Transmit
from gamebias.protocols.course import course_of
from gamebias.protocols.idle import idle_options
from gamebias.protocols.iterated import Iterated
from gamebias.runner import conflicts
from gamebias.sweep.launching.plan import plan, register
from gamebias.training.build import training_for
from tests.protocols.test_protocols import ITERATED, POPULATION, RESETS, Turns, small
from tests.studies import fitted

SHORT = ["protocol=iterated", "protocol.every=3"]


class Late(Protocol):
    """Generations of one epoch, and a new listener from generation `at` on."""

    def __init__(self, *, at: int = 500, warm_up: int = 1, label: str = "late"):
        self.at, self.warm_up = at, warm_up

    def generation(self, n, cast):
        sender, listener = cast.sender(0), cast.listener(n >= self.at)
        warm_up = Play(sender, listener, learners=listener, steps=self.warm_up)
        play = Play(sender, listener, epochs=1)
        return [warm_up, play] if n == self.at else [play]


def own(folder, protocol, *words):
    return replace(small(folder, *words), protocol=protocol)


@pytest.mark.parametrize(
    "words",
    [
        ["protocol=iterated"],
        ["protocol=resets", "protocol.listeners=2"],
        ["protocol=resets", "protocol.every=9"],
        ["protocol=resets", "protocol.replace=none", "protocol.restart_sender=true"],
    ],
)
def test_a_protocol_that_would_never_act_is_refused(tmp_path, words):
    with pytest.raises(GamebiasError, match=r"would never act.* lower protocol\.every"):
        plan([small(tmp_path, *words)])


def test_so_is_one_of_ones_own(tmp_path):
    with pytest.raises(
        GamebiasError, match="late would never act: it first does so after epoch 500"
    ):
        plan([own(tmp_path, Part(Late))])
    with pytest.raises(GamebiasError, match="turns would never act"):
        plan([own(tmp_path, Part(Turns), "train.epochs=2")])
    assert plan([own(tmp_path, Part(Late, at=8))])


@pytest.mark.parametrize(
    "words, ways_on",
    [
        ([*RESETS, "train.epochs=7"], "6 or 9"),
        ([*ITERATED, "train.epochs=5"], "6"),  # 3 would end before it acts
        ([*RESETS, "protocol.replace=none", "train.epochs=7", "train.stop_at=0.9"], "6 or 9"),
    ],
)
def test_a_run_that_would_end_inside_a_generation_is_refused(tmp_path, words, ways_on):
    with pytest.raises(GamebiasError, match=rf"inside a generation.* train\.epochs={ways_on}\.$"):
        plan([small(tmp_path, *words)])


LESSON = ["bottleneck=0.25", "filter=drop", "held_out=true", "lesson=argmax"]
LESSON += ["imitation_batch_size=2", "teacher_forcing=false"]


@pytest.mark.parametrize(
    "words, key",
    [
        *(([*SHORT, "protocol.replace=listener"], f"protocol.{key}") for key in LESSON),
        *(([*SHORT, "protocol.imitation_steps=0"], f"protocol.{key}") for key in LESSON),
        ([*SHORT, "protocol.replace=listener"], "protocol.imitation_steps=0"),
        ([*SHORT, "protocol.replace=listener"], "protocol.imitation_steps=7"),
        ([*SHORT, "protocol.replace=sender"], "protocol.warm_up_steps=7"),
        (RESETS, "protocol.replace=oldest"),
        ([*POPULATION, "protocol.pairs=2"], "protocol.pairing=all"),
        ([*RESETS, "language=holistic"], "protocol.restart_sender=true"),
        (
            ["protocol=population", "protocol.senders=1", "language=holistic"],
            "protocol.sender_chance=0.5",
        ),
        (["language=holistic", "train.listener_lr=0.1"], "train.lr=0.01"),
        ([*POPULATION, "protocol.sender_chance=0.0", "train.listener_lr=0.1"], "train.lr=0.01"),
        ([*POPULATION, "protocol.listener_chance=0.0"], "train.listener_lr"),
    ],
)
def test_an_idle_key_is_refused(tmp_path, words, key):
    assert plan([small(tmp_path, *words)])
    with pytest.raises(GamebiasError, match=f"^{key} has no effect"):
        plan([small(tmp_path, *words, key if "=" in key else f"{key}=0.1")])


def test_an_idle_option_of_ones_own_protocol_is_refused(tmp_path):
    assert plan([own(tmp_path, Part(Late, at=2, warm_up=3))])
    with pytest.raises(GamebiasError, match=r"protocol\.label=new has no effect"):
        plan([own(tmp_path, Part(Late, at=2, label="new"))])


@pytest.mark.parametrize(
    "words",
    [
        [*ITERATED, "protocol.replace=neither", "protocol.bottleneck=0.25"],
        ["protocol=resets", "protocol.replace=none", "protocol.listeners=2"],
        [*POPULATION, "protocol.pairs=1"],
        ["language=holistic", "train.listener_lr=0.1"],
    ],
)
def test_a_control_and_a_key_that_is_obeyed_are_accepted(tmp_path, words):
    assert plan([small(tmp_path, *words)])


@pytest.mark.parametrize("replaced", ["sender", "listener"])
def test_a_key_is_idle_exactly_where_the_training_is_the_same_without_it(tmp_path, replaced):
    config = small(tmp_path, "train.epochs=2")
    options = {"every": 1, "replace": replaced, "imitation_steps": 2, "warm_up_steps": 2}

    def last_loss(protocol):
        changed = replace(config, protocol=protocol)
        return fitted(training_for(changed, load_dataset(config), torch.device("cpu"))).loss

    without = last_loss(Part(Iterated, **options))
    for key, value in {"bottleneck": 0.25, "lesson": "argmax", "warm_up_steps": 3}.items():
        protocol = Part(Iterated, **options | {key: value})
        assert (key in idle_options(protocol, 2, False)) == (last_loss(protocol) == without), key


def test_what_a_study_holds_already_can_be_finished(tmp_path, monkeypatch):
    words = [*ITERATED, "protocol.replace=sender", "train.epochs=7"]  # warm_up_steps is idle
    with monkeypatch.context() as earlier:
        earlier.setattr(conflicts, "_of_length", lambda *_: ())
        earlier.setattr(conflicts, "_idle_keys", lambda *_: ())
        register(plan([small(tmp_path, *words)]))
    assert train(small(tmp_path, *words)).record().status == "done"
    assert plan([small(tmp_path, *words, "train.epochs=9", "seed=1")])
    with pytest.raises(GamebiasError, match="inside a generation"):
        plan([small(tmp_path, *words, "train.epochs=8")])


@pytest.mark.parametrize(
    "words, limit",
    [
        (["protocol=population", "protocol.pairs=1000000000"], "65536"),
        ([*ITERATED, "protocol.imitation_batch_size=1000000000"], "100000"),
        (
            [*ITERATED, "protocol.imitation_batch_size=9999", "protocol.imitation_steps=99999"],
            "100,",
        ),
        (
            ["protocol=resets", "protocol.every=1", "protocol.listeners=256", "train.epochs=20001"],
            "250,000 players",
        ),
        ([*ITERATED, "dataset.values=25", "protocol.bottleneck=1000.0"], "10,000,000 items"),
    ],
)
def test_a_protocol_past_a_limit_is_refused_quickly(tmp_path, words, limit):
    began = time.process_time()
    with pytest.raises(GamebiasError, match=limit):
        plan([small(tmp_path, *words)])
    assert time.process_time() - began < 5


def test_the_limits_hold_for_phases_of_ones_own():
    sender, listener = Seat("sender", 0), Seat("listener", 0)
    with pytest.raises(GamebiasError, match="draw is 1,000,000,000, and the limit is 65,536"):
        Play(sender, listener, draw=10**9)
    with pytest.raises(GamebiasError, match="the limit is 100,000"):
        Imitate(sender, batch_size=10**9)


class Prune(Phase):
    players = ()


class Forget(Restart):
    pass


class Lessons(Protocol):
    def __init__(self, *, prune: bool = False):
        self.prune = prune

    def generation(self, n, cast):
        sender, listener = cast.sender(0), cast.listener(0)
        first = Prune() if self.prune else Forget(sender)
        return [first, Transmit(sender), Imitate(sender), Play(sender, listener, epochs=1)]


def test_a_new_kind_of_phase_is_refused():
    with pytest.raises(GamebiasError, match="has a phase Prune, which training cannot carry out"):
        course_of(Part(Lessons, prune=True), 2)


def test_a_subclass_of_a_phase_is_accepted_and_imitation_has_a_default(tmp_path):
    run = train(own(tmp_path, Part(Lessons), "train.epochs=1"))
    # The sender has had 100 steps of imitation and 2 of play.
    assert run.weights()["sender-0/optimiser.state.0.step"] == 102
