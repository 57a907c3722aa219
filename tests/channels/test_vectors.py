"""Channels that send vectors, and their languages."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
import torch
from scipy import stats
from scipy.cluster import vq
from scipy.spatial.distance import pdist

import gamebias
from gamebias import GamebiasError, Language, Message, Part, VectorChannel, load_agents, train
from gamebias.channels.continuous import Continuous
from gamebias.channels.gumbel import Gumbel
from gamebias.channels.turn import Needs, Turn
from gamebias.channels.vectors import bounded
from gamebias.channels.vq import VQ
from gamebias.cli import main
from gamebias.datasets import load_dataset
from gamebias.metrics import measure_language
from gamebias.report.cautions import problems
from gamebias.report.methods import methods
from gamebias.runner.checks import check
from gamebias.runner.warm import started_training
from gamebias.training import scoring
from tests.studies import csvs, tiny_config, train_with_kills

SMALL = ("dataset.attributes=2", "transfer.games=[referential]")


@pytest.fixture(autouse=True)
def few_rounds(monkeypatch):
    monkeypatch.setattr(scoring, "NOISY_ROUNDS", 40)


@pytest.fixture(scope="module", params=["continuous", "vq"])
def trained(request, tmp_path_factory):
    words = (f"channel={request.param}", "transfer.sigma=0.2", "train.lr=0.01", *SMALL)
    config = tiny_config(tmp_path_factory.mktemp("vectors"), *words)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(scoring, "NOISY_ROUNDS", 40)
        return config, train(config)


def score_by_hand(agents, items):
    """With no evaluation code between the sender and the listener."""
    batch = agents.batch(items)
    with torch.no_grad():
        heard = agents.listener(agents.sender(batch.inputs, agents.channel).symbols)[-1]
        return float(agents.game.evaluate(heard, batch).mean())


def test_no_output_escapes_the_bound_on_power():
    outputs = (
        torch.randn(200, 3, generator=torch.manual_seed(0)) * torch.logspace(-3, 6, 200)[:, None]
    )
    for channel in (Continuous(width=3), VQ(width=3)):
        for weight in channel.parameters():
            weight.data *= 1e6
        assert channel.draw(outputs).square().mean(1).max() == pytest.approx(1, abs=1e-5)


def test_vq_sends_the_nearest_code_and_has_the_papers_gradients():
    torch.manual_seed(0)
    channel, outputs = VQ(codes=5, width=2, commitment=0.5), torch.randn(40, 2).requires_grad_()
    wanted, codes = bounded(outputs), bounded(channel.codebook)
    chosen = codes[torch.tensor(vq.vq(wanted.detach().numpy(), codes.detach().numpy())[0])]
    sent, pull = channel.draw(outputs), torch.randn(40, 2)
    assert sent.equal(chosen)

    turn = Turn(Message([sent], [outputs]), None, Needs(), list)
    ours = (sent * pull).mean() + channel.estimate(turn, None, None).term.mean()
    error = torch.nn.functional.mse_loss
    papers = (wanted * pull).mean() + error(chosen, wanted.detach())
    papers = papers + 0.5 * error(wanted, chosen.detach())
    both = [outputs, channel.codebook]
    torch.testing.assert_close(*(torch.autograd.grad(loss, both) for loss in (ours, papers)))


@pytest.mark.parametrize("width", [1, 3])
def test_vectors_are_read_back_exactly(width):
    rng = np.random.default_rng(width)
    vectors = rng.integers(2**32, size=(500, 2, width), dtype=np.uint32).view(np.float32)
    vectors = np.where(np.isfinite(vectors), vectors, np.float32(1))
    table = Language.from_vectors(pd.DataFrame({"a": range(500)}), vectors).to_frame()
    assert np.array_equal(Language.from_frame(table).message_vectors, vectors)


def test_symbols_in_angle_brackets_are_no_vectors():
    assert not Language.from_messages(pd.DataFrame(), [["<1>"], ["<2>"]]).has_vector_messages


@pytest.mark.parametrize("has_ties", [False, True])
def test_topsim_is_scipys_correlation_with_euclidean_distance(has_ties):
    rng = np.random.default_rng(0)
    codes = np.indices((3, 4, 5)).reshape(3, -1).T
    vectors = (codes[:, :, None] + rng.normal(size=(60, 3, 2))).astype(np.float32)
    vectors = vectors.round() if has_ties else vectors
    meanings = pd.DataFrame(codes, columns=list("abc"))
    x, y = pdist(codes, "hamming"), pdist(vectors.reshape(60, -1).astype(float))
    with_copies = np.r_[:60, 0, 0, 7]
    for rows in (np.arange(60), with_copies):
        found = measure_language(Language.from_vectors(meanings.iloc[rows], vectors[rows]))
        assert found.values["topsim"] == pytest.approx(stats.pearsonr(x, y)[0])
        assert found.values["topsim_spearman"] == pytest.approx(stats.spearmanr(x, y)[0])
        assert set(found.undefined) == {"posdis", "bosdis", "message_entropy", "mean_length"}


def test_a_run_is_scored_on_the_vectors_that_it_sends(trained):
    _, run = trained
    agents, last = load_agents(run), run.curve().iloc[-1]
    stored = run.language_on(agents.dataset)
    assert last["distinct_messages"] > 1
    assert np.array_equal(stored.message_vectors, agents.speak().message_vectors)
    assert last["test_score"] == pytest.approx(score_by_hand(agents, agents.dataset.test))
    assert agents.score(run.language()) == pytest.approx(last["test_score"])
    with pytest.raises(GamebiasError, match="hears messages of 3 × 4 numbers, but these are sym"):
        agents.score(Language.from_messages(stored.meanings, [[1, 2, 3]] * len(stored)))


def test_its_file_gives_its_topsim(trained, tmp_path, capsys):
    _, run = trained
    copy = tmp_path / "copy.csv"
    pd.read_csv(run.path / "language.csv").drop(columns="split").to_csv(copy, index=False)
    for path in (run.path / "language.csv", copy):
        found = gamebias.measure(path).iloc[0]
        assert found["topsim"] == pytest.approx(run.curve()["topsim"].iloc[-1])
    main(["measure", str(copy)])
    printed = capsys.readouterr().out
    assert "Euclidean" in printed and printed.count("are vectors") == 1
    with pytest.raises(GamebiasError, match="Euclidean"):
        gamebias.measure(copy, distance="hamming")
    with pytest.raises(GamebiasError, match="a dictionary needs symbols"):
        gamebias.dictionary(copy)


def test_it_resumes_byte_for_byte(trained, tmp_path):
    config, _ = trained
    assert train_with_kills(replace(config, output_dir=tmp_path), 8)[1]
    assert csvs(tmp_path) == csvs(config.output_dir)


def test_a_warm_start_takes_the_codebook_too(trained):
    config, run = trained
    warm = replace(config, train=replace(config.train, warm_start=str(run.path)))
    loop = started_training(warm, load_dataset(warm), torch.device("cpu"))
    assert loop.evaluate()["topsim"] == pytest.approx(run.curve()["topsim"].iloc[-1])


def test_the_report_says_what_was_sent(trained):
    config, _ = trained
    study = gamebias.load_study(config.study_dir)
    text = methods(study)
    assert "3 vectors of 4 real numbers" in text
    assert "Euclidean" in text and "edit distance" not in text
    assert text.count("measures of symbols do not apply") == 1 and "vocabulary" not in text
    assert not problems(study)
    assert study.runs["channel_score_transfer_referential"].notna().all()


@pytest.mark.parametrize(
    ("words", "error"),
    [
        (["channel.vocab_size=5"], "vocab_size"),
        (["channel.eos=true"], "eos"),
        (["protocol=iterated", "protocol.every=6"], "lessons of protocol=iterated need symbols"),
        (["game=dialogue"], "game=dialogue needs symbols"),
        (["measures=[tre]"], "The measure tre needs symbols"),
        (["transfer.noise=0.1"], "Use transfer.sigma"),
    ],
)
def test_what_needs_symbols_is_refused_by_name(tmp_path, words, error):
    with pytest.raises(GamebiasError, match=error):
        config = tiny_config(tmp_path, "channel=continuous", *words)
        check(config, load_dataset(config))


class BySample(Gumbel):
    def sample(self, logits):
        return logits.tanh()


class ByDraw(Gumbel):
    def draw(self, logits):
        return logits.softmax(1)


class Squashed(VectorChannel):
    def send(self, outputs):
        return outputs.tanh()


class Restless(VectorChannel):
    def send(self, outputs):
        return outputs + torch.rand_like(outputs)


@pytest.mark.parametrize(
    ("kind", "error"),
    [(BySample, "VectorChannel"), (ByDraw, "VectorChannel"), (Restless, "random vectors")],
)
def test_a_channel_that_would_be_scored_wrongly_is_refused(tmp_path, kind, error):
    with pytest.raises(GamebiasError, match=error):
        train(replace(tiny_config(tmp_path), channel=Part(kind)))
    assert not list(tmp_path.glob("default/*"))


def test_ones_own_vectors_are_scored_rightly_in_a_population(tmp_path):
    words = ("protocol=population", "protocol.senders=2", "protocol.listeners=1", *SMALL)
    run = train(replace(tiny_config(tmp_path, *words), channel=Part(Squashed, width=1)))
    agents = load_agents(run, sender=1, trust=True)
    expected = score_by_hand(agents, agents.dataset.test)
    assert run.cross_play()["test_score"].iloc[1] == pytest.approx(expected)
