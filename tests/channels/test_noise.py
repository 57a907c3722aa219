"""Scores through noise, against closed forms. The agents are written by hand and learn nothing."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
import torch
from scipy import stats
from torch import nn

from gamebias import (
    Agent,
    Game,
    GamebiasError,
    Language,
    Listener,
    Message,
    Part,
    RunConfig,
    Transfer,
    load_study,
    train,
)
from gamebias.channels.continuous import Continuous
from gamebias.channels.gumbel import Gumbel
from gamebias.datasets import load_dataset
from gamebias.datasets.splits import none
from gamebias.datasets.symbolic import symbolic
from gamebias.options import Probability
from gamebias.report.cautions import cautions
from gamebias.report.methods import methods
from gamebias.report.tables import tables
from gamebias.runner.checks import check
from gamebias.training import evaluation, lessons, scoring
from gamebias.training.build import training_for, transfer_for
from tests.studies import csvs, loop_of, tiny_config, train_with_kills

CPU = torch.device("cpu")
ROUNDS = 30_000
CLOSE = 0.012  # four standard errors


class Echo(Listener):
    """Its state has each step so far: 1 for a symbol above 0 or a positive number, -1 for any
    other, and 0 for a blank."""

    def forward(self, symbols):
        signs = torch.stack([read(symbol) for symbol in symbols], dim=1)
        signs = nn.functional.pad(signs, (0, 3 - len(symbols)))
        return [signs * (torch.arange(3) <= step) for step in range(len(symbols))]


def read(symbol):
    if symbol.shape[1] == 1:
        return symbol[:, 0].sign()
    return (symbol.argmax(1) > 0).float().mul(2).sub(1) * (symbol.amax(1) == 1)


class Plain(nn.Module):
    """Says the first two attributes in turn."""

    def forward(self, inputs, channel):
        logits = [50 * inputs[:, :2], 50 * inputs[:, 2:4]]
        return Message([channel.draw(step) for step in logits], logits)


class ByHand(Agent):
    def __init__(self, *, hidden_size: int = 3):
        self.hidden_size = 3

    def sender(self, dataset, channel):
        return Plain()

    def listener(self, vocab_size, steps):
        return Echo(vocab_size)


class Naming(Game):
    """The share of the two attributes that are read rightly. A blank is never right."""

    def __init__(self, dataset, hidden_size, *, is_entangled: bool = False, exact: bool = False):
        super().__init__()
        self.is_entangled, self.exact = is_entangled, exact
        self.idle = nn.Parameter(torch.zeros(1))

    def loss(self, heard, batch):
        return self.idle + heard[:, 0]

    def evaluate(self, heard, split):
        first, second = heard[:, 0], heard[:, 1]
        guess = torch.stack([first, -first * second if self.is_entangled else second], dim=1)
        right = (guess == 2 * split.inputs[:, [1, 3]] - 1).float()
        return right.prod(1) if self.exact else right.mean(1)


class Length(Naming):
    def evaluate(self, heard, split):
        return (heard != 0).sum(1).float()


class Erasure(Gumbel):
    """As in docs/how-to/extending.md."""

    def __init__(self, *, lost: Probability = 0.3, **options) -> None:
        super().__init__(**options)
        self.lost = lost

    def deliver(self, symbols):
        blank = 1 / self.vocab_size
        kept = [s.masked_fill(torch.rand_like(s[:, :1]) < self.lost, blank) for s in symbols]
        return super().deliver(kept if self.training else symbols)


def plain(dataset, rng):
    return Language.from_messages(dataset.meanings, dataset.codes[:, :2])


def entangled(dataset, rng):
    a, b = dataset.codes[:, :2].T
    return Language.from_messages(dataset.meanings, np.stack([a, a ^ b], axis=1))


def ragged(dataset, rng):
    """Half of the messages have only their first symbol."""
    return Language.from_messages(dataset.meanings, [[a, b][: 1 + b] for a, b, _ in dataset.codes])


def signs(dataset, rng):
    return Language.from_vectors(dataset.meanings, dataset.codes[:, :2, None] - 0.5)


def by_hand(game=None, **settings):
    items = Part(symbolic, attributes=3, values=[2, 2, 150])
    game = game or Part(Naming)
    return RunConfig(dataset=items, split=Part(none), agent=Part(ByHand), game=game, **settings)


@pytest.fixture
def scores(monkeypatch):
    """The plain score and that through noise, in training or else in a language's transfer."""
    monkeypatch.setattr(scoring, "NOISY_ROUNDS", ROUNDS)

    def of(config, language=None):
        dataset = load_dataset(config)
        if language:
            loop = transfer_for(config, "own", language(dataset, None).on(dataset), dataset, CPU)
        else:
            loop = training_for(config, dataset, CPU)
        row = loop.evaluate()
        return row["train_score"], row["train_channel_score"]

    return of


def taught(language, game=None, channel=Gumbel, **link):
    return by_hand(game, language=Part(language), teach=True, channel=Part(channel, **link))


@pytest.mark.parametrize(
    ("language", "exact", "expected"),
    [
        (plain, False, 1 - 0.20 / 2),
        (entangled, False, 1 - 0.28 / 2),
        (plain, True, 0.81),
        (entangled, True, 0.81),
    ],
)
def test_noise_costs_an_entangled_language_more_attributes(scores, language, exact, expected):
    """With two symbols, a replacement of 0.2 swaps a tenth of them."""
    game = Part(Naming, is_entangled=language is entangled, exact=exact)
    assert scores(taught(language, game, noise=0.2)) == pytest.approx((1, expected), abs=CLOSE)


@pytest.mark.parametrize(
    ("kind", "link", "expected"),
    [(Gumbel, {"noise": 0.2}, 0.9), (Gumbel, {"erasure": 0.3}, 0.7), (Erasure, {}, 0.7)],
)
def test_a_senders_argmax_goes_through_its_link(scores, kind, link, expected):
    config = by_hand(channel=Part(kind, length=2, vocab_size=2, **link))
    assert scores(config) == pytest.approx((1, expected), abs=CLOSE)


def test_gaussian_noise_flips_a_sign_as_the_normal_law_says(scores):
    config = taught(signs, channel=Continuous, sigma=0.4)
    assert scores(config) == pytest.approx((1, stats.norm.cdf(0.5 / 0.4)), abs=CLOSE)


@pytest.mark.parametrize(
    ("language", "link", "expected"),
    [
        (plain, {"noise": 0.2}, 0.9),
        (plain, {"erasure": 0.3}, 0.7),
        (signs, {"sigma": 0.5}, stats.norm.cdf(1)),
    ],
)
def test_a_transfer_has_its_own_link(scores, language, link, expected):
    transfer = Transfer(listener=f"{__name__}.ByHand", **link)
    config = by_hand(transfer=transfer, targets={"own": Part(Naming)})
    assert scores(config, language) == pytest.approx((1, expected), abs=CLOSE)


def test_an_end_symbol_is_neither_made_nor_lost(scores):
    """The listener counts what it could read, up to and with the end symbol."""
    assert scores(taught(ragged, Part(Length), noise=1.0)) == (2.5, 2.5)
    assert scores(taught(ragged, Part(Length), erasure=1.0)) == (2.5, 1)
    # Here symbol 0 is the end, so the messages are "", "", "1" and "1 1".
    channel = Part(Gumbel, length=2, vocab_size=2, eos=True, erasure=0.4)
    expected = (1.75, 1 + 0.75 * 0.6)
    assert scores(by_hand(Part(Length), channel=channel)) == pytest.approx(expected, abs=CLOSE)


@pytest.mark.parametrize("link", ["channel.noise=0.4", "channel.erasure=0.4"])
def test_a_noisy_lesson_has_wrong_symbols_at_the_links_rate(link):
    loop = loop_of(link, "channel.vocab_size=4")
    lesson = lessons.Lesson(np.zeros(10_000, int), np.ones((10_000, 3), int))
    torch.manual_seed(0)
    arrived = lessons.through_link(lesson, loop.sender, CPU)
    assert (arrived.tokens != 1).mean() == pytest.approx(0.4 * 3 / 4, abs=CLOSE)


SMALL = ("dataset.attributes=2", "transfer.games=[referential]", "train.epochs=4")
TAUGHT = ("language=compositional", "teach=true", *SMALL)


@pytest.fixture
def few_rounds(monkeypatch):
    monkeypatch.setattr(scoring, "NOISY_ROUNDS", 40)


def test_noisy_lessons_change_the_language_and_resume(tmp_path, few_rounds):
    words = ("protocol=iterated", "protocol.every=2", "channel.erasure=0.5", "transfer.epochs=0")
    words += ("protocol.imitation_steps=3", "protocol.warm_up_steps=0", *SMALL)
    quiet = train(tiny_config(tmp_path / "quiet", *words))
    config = tiny_config(tmp_path / "whole", *words, "protocol.noisy_lesson=true")
    assert not train(config).curve().equals(quiet.curve())
    assert train_with_kills(replace(config, output_dir=tmp_path / "cut"), 5)[1]
    assert csvs(tmp_path / "cut") == csvs(tmp_path / "whole")


def test_a_taught_language_has_its_noise_in_its_id_and_in_the_report(tmp_path, few_rounds):
    links = [(), ("channel.noise=0.3",), ("channel.erasure=0.3",)]
    runs = [train(tiny_config(tmp_path, *TAUGHT, "transfer.noise=0.2", *link)) for link in links]
    assert len({run.path for run in runs}) == 3
    assert "channel" not in runs[0].config() and "test_channel_score" not in runs[0].curve()
    assert "channel.noise=0.3" in runs[1].record().overrides

    study = load_study(tmp_path / "default")
    rows = study.runs.set_index(study.runs["run"].map(lambda run: run.split("/")[-2]))
    quiet, noisy = (rows.loc[run.path.parent.name] for run in runs[:2])
    assert quiet["test_channel_score"] == quiet["test_score"]
    assert noisy["test_channel_score"] == runs[1].curve()["test_channel_score"].iloc[-1]
    assert rows["channel_score_transfer_referential"].notna().all()
    assert rows["condition"].str.contains("noise=0.3").sum() == 1
    assert tables(study)["scores"].data["through noise"].notna().all()
    text = methods(study)
    assert "each symbol was erased on its way with a chance of 0.3" in text
    assert "was replaced on its way, with a chance of 0.2" in text.partition("in transfer")[2]


@pytest.mark.parametrize(
    ("words", "error"),
    [
        (("channel.noise=0.1", "channel.length=5"), "apart from its noise, has no effect"),
        (("channel=reinforce",), "The channel has no effect"),
        (("channel=continuous",), "channel.sigma is noise on vectors"),
    ],
)
def test_a_taught_language_takes_only_the_noise_of_a_channel(tmp_path, words, error):
    config = tiny_config(tmp_path, *TAUGHT, *words)
    with pytest.raises(GamebiasError, match=error):
        check(config, load_dataset(config))


def test_a_window_with_older_evaluations_gives_no_score_through_noise(
    tmp_path, monkeypatch, few_rounds
):
    def trained(epochs):
        words = ("dataset.attributes=2", "channel.noise=0.2", "train.eval_every=1")
        train(tiny_config(tmp_path, *words, "transfer.epochs=0", f"train.epochs={epochs}"))
        study = load_study(tmp_path / "default")
        is_said = any("no score through noise for 1 run" in line for line in cautions(study))
        return pd.notna(study.runs.iloc[0].get("test_channel_score")), is_said

    def as_release_2(self, *players, scores=evaluation.Evaluator.scores):
        return {k: v for k, v in scores(self, *players).items() if "channel" not in k}

    with monkeypatch.context() as older:
        older.setattr(evaluation.Evaluator, "scores", as_release_2)
        assert trained(12) == (False, True)
    assert trained(13) == (False, True)
    assert trained(15) == (True, False)
