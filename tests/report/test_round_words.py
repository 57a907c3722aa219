"""The Methods say how a round was played, and of which conditions that is true."""

from types import SimpleNamespace

from gamebias.report.round_words import round_sentences
from gamebias.report.setting_words import Describer

SETTINGS = {
    "plain": {"game": "classification", "game.known": 0},
    "told": {"game": "classification", "game.known": 2},
    "own": {"game": "riddle", "game.known": 5},
    "lazimpa": {
        "game": "referential",
        "train.listener_guesses": "every_symbol",
        "channel.length_cost": 0.1,
        "channel.length_cost_power": 45.0,
        "channel.entropy_of": "mean",
    },
    "taught": {"game": "referential", "protocol.noisy_lesson": True},
}


def test_each_sentence_names_the_conditions_that_it_is_true_of():
    conditions = [SimpleNamespace(name=name, settings=own) for name, own in SETTINGS.items()]
    assert list(round_sentences(Describer(conditions), conditions)) == [
        "In told, the listener itself saw the first 2 of the attributes.",
        "In lazimpa, the listener guessed after every symbol. It learned from the mean loss of "
        "those guesses, and was scored on the last.",
        "In lazimpa, each symbol cost the sender 0.1 times the batch's accuracy to the power 45.",
        "In taught, the lessons went through the channel's noise too.",
        "In lazimpa, the sender's entropy bonus was averaged over the length of its message.",
    ]
