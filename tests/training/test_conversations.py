"""A game of several turns, with each of the other parts and through a whole run."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from gamebias import GamebiasError, GamebiasWarning, load_agents, load_study, train
from gamebias.datasets import load_dataset
from gamebias.report.methods import methods
from gamebias.runner import memory, transcripts
from gamebias.runner.checks import check, checked_stages
from gamebias.training import scoring
from tests.studies import (
    are_equal,
    csvs,
    fitted,
    loop_of,
    tiny_config,
    train_with_kills,
    weights_of,
)

SMALL = ["game=dialogue", "dataset.values=3", "channel.length=2", "channel.vocab_size=4"]
SMALL += ["train.epochs=2", "train.batch_size=11", "transfer.epochs=0"]


@pytest.fixture(autouse=True)
def few_noisy_rounds(monkeypatch):
    monkeypatch.setattr(scoring, "NOISY_ROUNDS", 1)


@pytest.mark.parametrize(
    "case",
    [
        "agent=lstm channel=reinforce channel.reward=success train.listener_loss=reward",
        "agent=gru channel=straight_through channel.noise=0.2",
        "agent=rnn channel=reinforce channel.erasure=0.2",
        "agent=mlp listener=transformer listener.hidden_size=8",
        "agent=transformer channel=reinforce channel.noise=0.2",
        "agent=one_hot dataset.attributes=2 game.asked=1",
    ],
)
def test_both_players_learn_to_speak_and_to_listen(case):
    loop = loop_of(*SMALL, *case.split())
    players = [loop.sender, loop.listener]
    before = [weights_of(player) for player in players]
    row = fitted(loop).rows[-1]
    for player, old in zip(players, before, strict=True):
        moved = {n.split(".")[0] for n, w in player.named_parameters() if not w.equal(old[n])}
        assert moved == {name for name, _ in player.named_children()}
    assert ("test_channel_score" in row) == ("noise" in case or "erasure" in case)


@pytest.mark.parametrize(
    "case",
    [
        "channel=reinforce channel.noise=0.1 game.memory=false",
        "protocol=population protocol.senders=2 protocol.listeners=2",
        "protocol=resets protocol.every=1 protocol.restart_sender=true",
    ],
)
def test_it_resumes_byte_for_byte(tmp_path, case):
    config = tiny_config(tmp_path / "whole", *SMALL, *case.split())
    train(config)
    _, stops = train_with_kills(replace(config, output_dir=tmp_path / "killed"), every=3)
    assert stops and csvs(tmp_path / "killed") == csvs(tmp_path / "whole")


@pytest.fixture(scope="module")
def stored(tmp_path_factory):
    words = [*SMALL[:-1], "transfer.games=[classification]", "train.lr=0.01"]
    config = tiny_config(tmp_path_factory.mktemp("dialogue"), *words)
    return config, train(config)


def test_the_transcripts_hold_the_language_and_the_score(stored):
    config, run = stored
    table = run.transcripts().astype({"item": int, "score": float})
    assert len(table) == 27 * 6 * 4
    assert list(table["speaker"][:4]) == ["listener", "sender"] * 2
    replies = table[table["speaker"] == "sender"].groupby("item")["message"].agg(" ".join)
    assert list(replies) == list(run.language_on(load_dataset(config)).to_frame()["message"])
    for split, score in table.groupby("split")["score"].mean().items():
        assert score == pytest.approx(run.curve()[f"{split}_score"].iloc[-1])


def test_the_report_has_its_measures_its_transfer_and_its_methods(stored):
    study = load_study(stored[0].study_dir)
    assert {"topsim", "test_score", "transfer_classification"} <= set(study.runs)
    assert stored[1].record().training.score.baseline == pytest.approx(1 / 9)
    assert "A dialogue had 2 rounds" in methods(study)


def test_its_agents_load_and_give_a_warm_start(stored):
    _, run = stored
    agents = load_agents(run)
    assert np.array_equal(agents.speak().messages, run.language_on(agents.dataset).messages)
    with pytest.raises(GamebiasError, match="cannot answer"):
        agents.score(agents.speak())
    warm = loop_of(*SMALL, f"train.warm_start={run.path}")
    assert are_equal(weights_of(warm.sender), weights_of(agents.sender_player))
    assert are_equal(weights_of(warm.listener), weights_of(agents.listener_player))
    with pytest.raises(GamebiasError, match="does not fit"):
        loop_of("dataset.values=3", f"train.warm_start={run.path}")


def test_transcripts_keep_text_as_text_and_are_made_again_if_edited(tmp_path, monkeypatch):
    items = pd.DataFrame({"=A1": list("xxyyzz"), "task": ["@a", "b"] * 3})
    items.to_csv(tmp_path / "items.csv", index=False)
    monkeypatch.setattr(transcripts, "MAX_ROWS", 4 * 2 * 4)
    words = ["game=dialogue", "dataset=table", f"dataset.path={tmp_path / 'items.csv'}"]
    config = tiny_config(tmp_path, *words, "split=none", "train.epochs=1", "transfer.epochs=0")
    run = train(config)
    assert "The transcripts are of a fixed sample: 4 of 6 items." in run.record().notes
    assert set(run.transcripts()["task_"]) == {"=A1, task", "task, =A1"}
    text = (path := run.path / "transcripts.csv").read_text()
    assert text.startswith("'=A1,task,") and '"\'=A1, task"' in text and ",@" not in text
    path.write_text(text.replace("listener", "sender", 1))
    assert "transcripts.csv" in run.damage()[0]
    with pytest.warns(GamebiasWarning, match="will be restored"):
        train(config)
    assert not run.damage() and path.read_text() == text


def test_the_memory_check_plays_every_round():
    def step_bytes(rounds):
        config = tiny_config("unused", *SMALL, f"game.rounds={rounds}", "train.batches=1")
        config = replace(config, train=replace(config.train, batch_size=10_000))
        dataset = load_dataset(config)
        return memory.needs(config, dataset, checked_stages(config, dataset)[0])[0].fleeting

    assert step_bytes(4) / step_bytes(2) == pytest.approx(2, rel=0.2)


@pytest.mark.parametrize(
    ("case", "reason"),
    [
        ("language=compositional", "a fixed language"),
        ("channel.eos=true", "channel.eos=true"),
        ("train.listener_guesses=every_symbol", "every_symbol"),
        ("protocol=iterated protocol.every=2", "the lessons of protocol=iterated"),
        ("protocol=resets protocol.every=2 protocol.listeners=2", "several listeners"),
        ("transfer.games=[dialogue]", "cannot answer questions"),
        ("game.rounds=60", "from 1 to 1,024"),
    ],
)
def test_what_needs_one_turn_is_refused_by_name(tmp_path, case, reason):
    config = tiny_config(tmp_path, "game=dialogue", *case.split())
    with pytest.raises(GamebiasError, match=reason):
        check(config, load_dataset(config))
