"""Measures that see the agents: their values on agents built by hand, and in a study."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
import torch

import gamebias
from gamebias import Agents, Dataset, GamebiasError, Language, Listener, Measure, train
from gamebias.games.classification import Classification
from gamebias.runner.listening import dictionary_obeyed, positive_listening, shuffled_score
from gamebias.training.players import Player
from gamebias.training.speakers import FixedSpeaker
from tests.studies import csvs, tiny_config, train_with_kills

ALL = ("shuffled_score", "positive_listening", "dictionary_obeyed")
SHORT = ("train.epochs=3", "transfer.epochs=0")
NORM = Measure(
    "norm", lambda agents: next(agents.listener.parameters()).norm(), takes="agents", margin=0.5
)


class Verbatim(Listener):
    """Its last state is the one-hot symbols, each times its weight."""

    def __init__(self, vocab_size, weights):
        super().__init__(vocab_size)
        self.weights = weights

    def forward(self, symbols):
        state = torch.cat([w * s for w, s in zip(self.weights, symbols, strict=True)], dim=1)
        return [state] * len(symbols)


def by_hand(size, weights, **known):
    """Symbol i of a message is the value of attribute i, and the state is the logits."""
    meanings = pd.DataFrame(list(np.ndindex(*[size] * len(weights)))).add_prefix("a")
    dataset = replace(Dataset.from_meanings(meanings), **known)
    language = Language.from_messages(meanings, meanings.to_numpy()).on(dataset)
    game = Classification(dataset, size * len(weights))
    game.head = torch.nn.Identity()
    listener = Player(listener=Verbatim(size, weights), game=game)
    sender = Player(speaker=FixedSpeaker.of(language))
    return Agents(sender, listener, dataset, [0], [0], torch.device("cpu"))


def test_positive_listening_has_its_closed_form():
    assert positive_listening(by_hand(2, [np.log(9)])) == pytest.approx(0.5310, abs=5e-5)
    assert positive_listening(by_hand(2, [0.0])) == 0
    unequal = by_hand(2, [50.0], frequencies=np.array([0.75, 0.25]))
    assert positive_listening(unequal) == pytest.approx(0.8113, abs=5e-5)


def test_the_shuffled_score_of_a_perfect_pair_is_chance():
    assert shuffled_score(by_hand(6, [9.0, 9.0])) == pytest.approx(1 / 6)
    assert shuffled_score(by_hand(6, [9.0] * 3)) == pytest.approx(1 / 6, abs=0.01)


def test_a_dictionary_is_obeyed_as_far_as_the_listener_reads_it():
    assert dictionary_obeyed(by_hand(6, [9.0, 9.0])) == 1
    assert dictionary_obeyed(by_hand(6, [0.0, 0.0])) == 0
    # Deaf to the second symbol, it always says 0, so the swaps to 0 are not counted.
    assert dictionary_obeyed(by_hand(6, [9.0, 0.0])) == pytest.approx(180 / (180 + 150))


def test_the_listener_s_guesses_are_values():
    agents = by_hand(3, [9.0, 9.0])
    assert agents.guess(agents.speak()).equals(agents.dataset.meanings)


def test_adding_them_later_or_resuming_gives_the_same_files(tmp_path):
    def config(name, measures):
        return replace(tiny_config(tmp_path / name, *SHORT), measures=measures)

    measures = (*ALL, NORM)
    run = train(config("at_once", measures))
    train(config("later", ()))
    train(config("later", measures))
    train_with_kills(config("killed", measures), every=5)
    assert csvs(tmp_path / "at_once") == csvs(tmp_path / "later") == csvs(tmp_path / "killed")
    runs = gamebias.load_study(run.path.parent.parent).runs
    assert runs["shuffled_score"].item() == pytest.approx(0.5)
    assert runs["norm"].item() == pytest.approx(NORM.function(gamebias.load_agents(run)).item())


def test_without_its_weights_a_finished_run_is_refused_and_stays_finished(tmp_path):
    config = tiny_config(tmp_path, *SHORT, "checkpoint.keep=false")
    run = train(replace(config, measures=["shuffled_score"]))
    with pytest.raises(GamebiasError, match="has not kept its final weights"):
        train(replace(config, measures=["shuffled_score", "positive_listening"]))
    assert run.status() == "done" and run.curve()["shuffled_score"].notna().any()


@pytest.mark.parametrize(
    ("words", "undefined"),
    [
        ("game=dialogue dataset.values=4 dataset.attributes=2", "dialogue"),
        (
            "game=reconstruction language=compositional teach=true",
            None,
        ),
        ("game=contrastive language=compositional teach=true", None),
        ("game=modular language=compositional teach=true", "no attribute values"),
        ("protocol=peers game=classification channel.eos=true dataset.values=3", ""),
    ],
)
def test_each_kind_of_run_has_a_value_or_a_reason(tmp_path, words, undefined):
    config = tiny_config(tmp_path, "train.epochs=1", "transfer.epochs=0", *words.split())
    run = train(replace(config, measures=ALL))
    last, reasons = run.curve().iloc[-1], run.record().training.undefined
    assert 0 <= last["shuffled_score"] <= 1 and last["positive_listening"] >= 0
    if undefined is None:
        assert 0 <= last["dictionary_obeyed"] <= 1
    elif undefined:
        assert undefined in reasons["dictionary_obeyed"]


def test_vectors_have_all_but_the_dictionary(tmp_path):
    config = tiny_config(tmp_path, *SHORT, "channel=continuous", "dataset.values=3")
    assert train(replace(config, measures=ALL[:2])).curve().iloc[-1][list(ALL[:2])].notna().all()
    with pytest.raises(GamebiasError, match="dictionary_obeyed needs symbols"):
        train(replace(config, measures=ALL))


def test_a_language_alone_does_not_give_them():
    with pytest.raises(GamebiasError, match="a measure of trained agents"):
        gamebias.measure([[0], [1]], ["a", "b"], measures=["shuffled_score"])
