import gc
import weakref
from collections import Counter
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
import torch

import gamebias
from gamebias import Batch, GamebiasError, Language, Part, Play, Protocol, load_agents, train
from gamebias.metrics.synchronisation import synchronisation
from gamebias.protocols import Imitate, Rest, Seat
from gamebias.protocols.course import course_of
from gamebias.runner import memory
from gamebias.sweep.launching.plan import Job, plan
from gamebias.sweep.launching.progress import Tracker
from gamebias.training import lessons, scoring
from gamebias.training.evaluation import Evaluation, scored_pairs
from gamebias.training.phases import Playing
from tests.studies import (
    are_equal,
    csvs,
    fitted,
    loop_of,
    pair_of,
    tiny_config,
    tokens_of,
    train_with_kills,
    weights_of,
)

SMALL = ["dataset.values=3", "train.batch_size=12", "train.epochs=9", "train.eval_every=4"]
SMALL += ["transfer.epochs=1", "transfer.games=[referential]", "agent.hidden_size=8"]
ITERATED = ["protocol=iterated", "protocol.every=3", "protocol.imitation_steps=2"]
ITERATED += ["protocol.warm_up_steps=2"]
RESETS = ["protocol=resets", "protocol.every=3"]
POPULATION = ["protocol=population", "protocol.senders=3", "protocol.listeners=3"]


def merged(*words):
    return {word.partition("=")[0]: word for word in (*SMALL, *words)}.values()


def small(folder, *words):
    return tiny_config(folder, *merged(*words))


def small_loop(*words):
    return loop_of(*merged(*words))


def tables(run):
    return {str(p.relative_to(run.path)): p.read_bytes() for p in run.path.rglob("*.csv")}


@pytest.mark.parametrize(
    "words",
    [
        ["protocol=population", "protocol.senders=1", "protocol.listeners=1"],
        ["protocol=resets", "protocol.every=10", "protocol.replace=none"],
        ["protocol=iterated", "protocol.every=10", "protocol.replace=neither"],
    ],
)
def test_a_protocol_with_nothing_to_do_is_a_pair(tmp_path, words):
    assert tables(train(small(tmp_path, *words))) == tables(train(small(tmp_path)))


@pytest.mark.parametrize(
    "words",
    [
        [
            *RESETS,
            "protocol.listeners=2",
            "protocol.replace=oldest",
            "protocol.restart_sender=true",
        ],
        [*ITERATED, "protocol.filter=randomise", "channel=reinforce", "channel.eos=true"],
        [*POPULATION, "protocol.sender_chance=0.5", "channel.decay=0.8"],
    ],
    ids=lambda words: words[0],
)
def test_kills_at_every_moment_and_extensions_change_no_byte(tmp_path, words):
    train(small(tmp_path / "whole", *words))
    assert train_with_kills(small(tmp_path / "killed", *words), every=1)[1] > 20
    for epochs in (6, 9):
        train(small(tmp_path / "longer", *words, f"train.epochs={epochs}"))
    assert csvs(tmp_path / "whole") == csvs(tmp_path / "killed") == csvs(tmp_path / "longer")


SOME_OF_EACH = [
    ["game=reconstruction", "agent=gru", "channel=straight_through"],
    ["game=contrastive", "agent=transformer", "channel=reinforce", "channel.noise=0.1"],
    ["game=classification", "agent=mlp", "channel.eos=true", "train.frequencies=zipf"],
    ["agent=rnn", "dataset=sprites", "dataset.size=16", "dataset.colours=2", "dataset.positions=1"],
]


@pytest.mark.parametrize("words", SOME_OF_EACH, ids=lambda words: words[0])
@pytest.mark.parametrize("protocol", [[*RESETS, "protocol.listeners=2"], ITERATED, POPULATION])
def test_protocols_work_with_every_kind_of_part(monkeypatch, protocol, words):
    monkeypatch.setattr(scoring, "NOISY_ROUNDS", 50)  # their precision is not at issue
    words = merged(*protocol, *words)
    is_images = "dataset=sprites" in words
    loop = fitted(loop_of(*(w for w in words if not (is_images and "values" in w))))
    assert 0 <= loop.rows[-1]["test_score"] <= 1


def test_ends_of_generations_are_evaluated_and_their_languages_kept(tmp_path):
    run = train(small(tmp_path, *ITERATED))
    assert run.curve()[["epoch", "generation"]].to_numpy().tolist() == [
        [3, 0],
        [4, 1],
        [6, 1],
        [8, 2],
        [9, 2],
    ]
    assert (run.history(), run.record().training.generations) == ([3, 6, 9], 3)
    for epoch, topsim in run.curve().set_index("epoch")["topsim"][[3, 6]].items():
        found = gamebias.measure(run.language(epoch=epoch), permutations=0)["topsim"].item()
        assert found == pytest.approx(topsim, nan_ok=True)
    assert load_agents(run).senders == [1, 2]


@pytest.mark.parametrize(
    "words, senders, listeners",
    [
        ([*RESETS, "protocol.listeners=2"], [0], [4, 5]),
        ([*RESETS, "protocol.listeners=2", "protocol.replace=oldest"], [0], [2, 3]),
        ([*RESETS, "protocol.replace=none"], [0], [0]),
        (ITERATED, [2], [2]),
        ([*ITERATED, "protocol.replace=sender"], [2], [0]),
        ([*ITERATED, "protocol.replace=listener"], [0], [2]),
        ([*ITERATED, "protocol.replace=neither"], [0], [0]),
    ],
)
def test_those_who_are_named_are_replaced(words, senders, listeners):
    play = fitted(small_loop(*words)).play
    assert [[s.number for s in side] for side in (play.senders, play.listeners)] == [
        senders,
        listeners,
    ]


@pytest.mark.parametrize("restart, steps", [("true", 6), ("false", 18)])
def test_a_restart_clears_only_the_senders_optimiser(restart, steps):
    loop = fitted(
        small_loop(*RESETS, "protocol.replace=none", f"protocol.restart_sender={restart}")
    )
    taken = [p.updater.optimiser.state[p.updater.weights[0]]["step"] for p in loop.players.values()]
    assert taken == [steps, 18]


def test_a_player_that_sits_out_is_bit_for_bit_unchanged():
    """With images and REINFORCE a sender has running statistics, besides Adam's momentum."""
    words = [
        w for w in merged(*ITERATED, *SOME_OF_EACH[3], "channel=reinforce") if "values" not in w
    ]
    loop, warm_ups = loop_of(*words), 0
    before = {}
    for _ in loop.steps():
        phase = loop.task.phase
        now = {seat: weights_of(player) for seat, player in loop.players.items()}
        moved = {
            seat for seat in now.keys() & before.keys() if not are_equal(now[seat], before[seat])
        }
        assert moved <= set(getattr(phase, "learners", phase.players * isinstance(phase, Imitate)))
        warm_ups += isinstance(phase, Play) and not phase.is_joint and len(moved) == 1
        before = now
    assert warm_ups == 4


def test_in_a_population_only_the_drawn_pair_moves_and_each_with_its_chance():
    words = [*POPULATION, "protocol.sender_chance=[1.0,0.5,0.0]", "train.epochs=150", "agent=mlp"]
    loop = small_loop(*words, "train.eval_every=999")
    first = weights_of(loop.players[Seat("sender", 2)])
    fitted(loop)
    assert are_equal(first, weights_of(loop.players[Seat("sender", 2)]))
    steps = [
        int(p.updater.optimiser.state[p.updater.weights[0]]["step"])
        for p in loop.players.values()
        if p.updater.optimiser
    ]
    assert steps == pytest.approx([100, 50, 100, 100, 100], abs=25)
    assert sum(steps[2:]) == 300


def test_a_ring_plays_only_neighbours(monkeypatch):
    met = Counter()

    def spy(self, sender, listeners, *_):
        met[sender.number, listeners[0].number] += 1
        return torch.zeros(())

    monkeypatch.setattr(Playing, "_play", spy)
    fitted(small_loop(*POPULATION, "protocol.pairing=ring"))
    assert met == dict.fromkeys([(0, 0), (0, 1), (1, 1), (1, 2), (2, 2), (2, 0)], 18)


def test_all_hear_one_round_and_the_sender_gets_the_mean():
    """Two listeners that are one and the same must each move as a single listener does."""
    one, two = (
        small_loop(*RESETS, f"protocol.listeners={n}", "optimiser=sgd", "train.lr=1.0")
        for n in (1, 2)
    )
    first, second = (two.players[seat] for seat in two.play.listeners)
    assert not are_equal(weights_of(first), weights_of(second))
    second.load_state_dict(first.state_dict())
    for loop in (one, two):
        next(loop.steps())
    torch.testing.assert_close(weights_of(pair_of(one)), weights_of(pair_of(two)))
    assert are_equal(weights_of(first), weights_of(second))


@pytest.mark.parametrize("leak", ["false", "true"])
@pytest.mark.parametrize(
    "game", [["game.redraw=false"], ["game.distractors=hard"], ["game=contrastive"]]
)
def test_no_held_out_item_reaches_a_lesson_a_warm_up_or_a_distractor(monkeypatch, game, leak):
    words = [*ITERATED, "protocol.filter=randomise", "protocol.bottleneck=9.0", *game]
    loop = small_loop(*words, f"protocol.held_out={leak}", "split.validation_fraction=0.1")
    seen, of = set(), Batch.of
    monkeypatch.setattr(loop, "evaluate", dict)
    monkeypatch.setattr(Batch, "of", lambda batch, items: seen.update(items) or of(batch, items))
    fitted(loop)
    assert seen == set(range(27) if leak == "true" else loop.dataset.train)


def at_lesson(*words):
    loop = small_loop(*ITERATED, *words)
    steps = loop.steps()
    while loop.context.lesson is None:
        next(steps)
    elders = Play(Seat("sender", 0), Seat("listener", 1))
    return loop, steps, Evaluation(loop.evaluator, elders).senders[Seat("sender", 0)]


@pytest.mark.parametrize("forced", ["true", "false"])
def test_a_pupil_learns_the_lesson_of_its_elder(forced):
    words = ["protocol.lesson=argmax", "protocol.imitation_steps=150", "agent.hidden_size=32"]
    loop, steps, spoken = at_lesson(*words, "train.lr=0.01", f"protocol.teacher_forcing={forced}")
    items, tokens = loop.context.lesson
    assert len(set(items)) == len(items) == 11 and len(np.unique(tokens, axis=0)) > 1
    assert np.array_equal(tokens, spoken.speaker.tokens[items])
    while not isinstance(loop.task.phase, Play):
        next(steps)
    assert np.array_equal(tokens_of(loop)[items], tokens)


def test_imitation_has_the_scale_of_torchs_cross_entropy():
    loop = small_loop("channel.length=4")
    pupil, batch = loop.sender, loop.context.everything
    wanted = torch.randint(7, (len(batch), 4), generator=torch.Generator().manual_seed(0))
    seen = []
    pupil.speaker.sender.output.register_forward_hook(lambda _, inputs, logits: seen.append(logits))
    loss = lessons.imitation_loss(pupil, batch, wanted, teacher_forcing=True).mean()
    torch.testing.assert_close(loss, torch.nn.CrossEntropyLoss()(torch.stack(seen, 2), wanted))


def test_a_sampled_lesson_follows_the_senders_distribution():
    loop, _, _ = at_lesson("protocol.bottleneck=500.0", "channel.length=1", "train.lr=0.03")
    (items, tokens), elder = loop.context.lesson, loop.players[Seat("sender", 0)].speaker
    chances = (
        elder.sender(loop.context.everything.of(items).inputs, elder.channel).logits[0].softmax(1)
    )
    shares = np.bincount(tokens[:, 0], minlength=7) / len(items)
    assert shares == pytest.approx(chances.mean(0).tolist(), abs=0.015)


def test_only_understood_messages_pass_the_filter():
    words = ["game=classification", "protocol.lesson=argmax", "protocol.bottleneck=1.0"]
    words += ["train.lr=0.03", "protocol.every=20", "train.epochs=21"]
    loop, _, spoken = at_lesson(*words, "protocol.filter=drop")
    judge, batch = loop.players[Seat("listener", 0)], loop.evaluator.splits["train"]
    heard = judge.read(None, spoken.speaker(batch).symbols)
    right = batch.items[judge.game.evaluate(heard, batch) == 1]
    assert 0 < len(right) < len(batch) and sorted(loop.context.lesson.items) == right.tolist()


def test_retired_players_are_freed():
    loop, alive = small_loop(*ITERATED, "protocol.every=1"), weakref.WeakSet()
    for _ in loop.steps():
        alive.update(player for player in loop.players.values())
    gc.collect()
    assert loop.progress.generation == 8 and len(alive) == 3


def test_a_population_keeps_every_language_and_its_cross_play(tmp_path):
    run = train(small(tmp_path, *POPULATION, "train.lr=0.03"))
    languages, last = (
        [run.language(list("0123456"), sender=n) for n in range(3)],
        run.curve().iloc[-1],
    )
    assert last["synchronisation"] == pytest.approx(synchronisation(languages))
    each = [gamebias.measure(one, permutations=0)["distinct_messages"].item() for one in languages]
    assert last["distinct_messages"] == pytest.approx(np.mean(each))
    table = run.cross_play()
    assert len(table) == 9 and last["test_score"] == pytest.approx(table["test_score"].mean())
    agents = load_agents(run, sender=1, listener=2)
    assert agents.speak().messages.tolist() == languages[1].messages.tolist()
    scores = [agents.score(language) for language in languages]
    assert scores == pytest.approx(table.query("listener == 2")["test_score"].tolist())
    with pytest.raises(GamebiasError, match=r"no living sender 3, only \[0, 1, 2\]"):
        load_agents(run, sender=3)


def test_synchronisation_has_its_worked_value():
    meanings = pd.DataFrame({"a": [0, 0, 1, 1], "b": [0, 1, 0, 1]})
    a, b, c = (
        Language.from_messages(meanings, words.split(), symbols="0123")
        for words in ("02 03 12 13", "02 03 13 12", "02 02 02 13")
    )
    assert [synchronisation(two) for two in ((a, b), (a, c), (b, c))] == [0.75, 0.75, 0.5]
    assert synchronisation([a, b, c]) == pytest.approx(2 / 3)


def test_in_a_large_population_every_player_is_scored():
    seats = [
        [Seat(role, n) for n in range(size)] for role, size in (("sender", 30), ("listener", 9))
    ]
    pairs = scored_pairs(Play(*seats))
    assert len(pairs) == 30 and {seat for pair in pairs for seat in pair} == {*seats[0], *seats[1]}


def test_a_population_that_cannot_fit_is_refused(tmp_path, monkeypatch):
    monkeypatch.setattr(memory, "main_memory", lambda: 2_000_000_000)
    words = ["protocol=population", "agent.hidden_size=256", "transfer.epochs=0"]
    plan([small(tmp_path, *words, "protocol.senders=40", "protocol.listeners=40")])
    with pytest.raises(GamebiasError, match=r"So many players need 4\.\d GB"):
        plan([small(tmp_path, *words, "protocol.senders=200", "protocol.listeners=200")])


def test_the_work_left_counts_imitation_and_warm_ups(tmp_path):
    config = small(tmp_path, *ITERATED, "transfer.epochs=0")
    with pytest.raises(KeyboardInterrupt):
        train(config, should_stop=lambda: True)
    tracker = Tracker(Job(config, plan([config])[0].run))
    assert tracker.left() == 9 + 2 * (2 + 2) / 2
    tracker.job.run.save_progress(key=None, stage="training", epoch=3, steps_aside=3)
    assert tracker.left() == 6 + 5 / 2


class Turns(Protocol):
    def __init__(self, *, rest: bool = True):
        self.rest = rest

    def generation(self, n, cast):
        play = Play(cast.sender(0), cast.listener(n % 2), epochs=2)
        return [play, Rest(cast.listener(1 - n % 2))] if self.rest else [play]


def test_a_protocol_of_ones_own_runs_and_cannot_lose_a_player_unawares(tmp_path):
    run = train(replace(small(tmp_path, "train.epochs=8"), protocol=Part(Turns)))
    assert load_agents(run).listeners == [0, 1]
    with pytest.raises(GamebiasError, match="names listener-0, which was retired"):
        course_of(Part(Turns, rest=False), 7)


@pytest.mark.parametrize(
    "words, cause",
    [
        ([*ITERATED, "game=reconstruction", "protocol.filter=drop"], "with a right answer"),
        ([*ITERATED, "language=holistic"], "needs senders that learn"),
        ([*ITERATED, "split=none", "protocol.held_out=true"], "no effect with split=none"),
        ([*POPULATION, "protocol.listeners=2", "protocol.pairing=ring"], "as many senders"),
        ([*POPULATION, "protocol.sender_chance=[0.5]"], "lists 1 chances for 3"),
        ([*RESETS, "train.epochs=1000000"], "over 20,000 generations"),
    ],
)
def test_what_cannot_be_done_is_refused(tmp_path, words, cause):
    with pytest.raises(GamebiasError, match=cause):
        plan([small(tmp_path, *words)])
