import math
from itertools import product

import numpy as np
import pytest
from scipy import stats

from gamebias import load_study
from gamebias.report.figures import charts
from tests.analysis.simulated import write_condition, write_paper, write_run

GAMES = ("referential", "reconstruction")


def marked(panel, marker):
    """The points that are drawn with this marker and no line, as (x, y)."""
    lines = [each for each in panel.lines if each.get_linestyle() == "None"]
    chosen = [each.get_xydata() for each in lines if each.get_marker() == marker]
    return np.concatenate(chosen) if chosen else np.empty((0, 2))


def legend(figure):
    return [text.get_text() for text in figure.legends[0].get_texts()]


def reported(study):
    return {chart.name for chart in charts(study) if chart.section}


def test_it_has_every_seed_and_scipys_interval_for_each_primary_measure(tmp_path):
    study = load_study(write_paper(tmp_path, seeds=range(4)))
    panels = study.figure("answer").axes
    for panel, measure in zip(panels, study.main_measures, strict=True):
        assert marked(panel, "o")[:, 0] == pytest.approx(study.runs[measure.name].to_numpy())
        seeds = study.runs.query("game == 'referential'")[measure.name]
        expected = stats.ttest_1samp(seeds, 0).confidence_interval()
        assert panel.collections[0].get_segments()[0][:, 0] == pytest.approx(list(expected))
    assert "seeds" in set(study.figure_names) - reported(study)


def test_an_interaction_is_two_lines_that_cross(tmp_path):
    for game, agent in product(GAMES, ("gru", "lstm")):
        topsim = 0.6 if (game == "referential") == (agent == "gru") else 0.4
        write_condition(tmp_path, {"game": game, "agent": agent}, means=(topsim, 1, 1))
    study = load_study(tmp_path, primary=["topsim"])
    (panel,) = study.figure("answer").axes
    lines = [line.get_ydata() for line in panel.lines if line.get_linestyle() == "-"]
    assert [tick.get_text() for tick in panel.get_xticklabels()] == ["gru", "lstm"]
    assert np.array(lines) == pytest.approx(np.array([[0.6, 0.4], [0.4, 0.6]]), abs=0.01)
    assert len(marked(panel, "o")) == 32
    assert "interactions" in set(study.figure_names) - reported(study)


def test_a_sweep_of_more_conditions_than_colours_draws_them_all(tmp_path):
    for size, agent in product(range(3, 10), ("lstm", "gru")):
        write_run(tmp_path, 0, {"channel.vocab_size": size, "agent": agent}, topsim=size / 10)
    figure = load_study(tmp_path, primary=["topsim"]).figure("answer")
    assert sorted(marked(figure.axes[0], "o")[:, 1]) == pytest.approx(np.arange(6, 20) // 2 / 10)
    assert {"kind of agent: gru", "kind of agent: lstm"} <= set(legend(figure))


def test_a_run_that_never_learned_is_marked_and_gives_no_median(tmp_path):
    for agent, seed in product(("lstm", "gru"), range(3)):
        is_slow = agent == "gru" and seed > 0
        settings = {"agent": agent, "train.stop_at": 1.0, "train.stop_on": "train_score"}
        write_run(tmp_path, seed, settings, train_score=lambda at, s=is_slow: 0 * at + 1 - s / 10)
    figure = load_study(tmp_path, primary=["acquisition_speed"]).figure("answer")
    (panel,) = figure.axes
    assert panel.get_xscale() == "log"
    assert list(marked(panel, ">")[:, 0]) == [100, 100]
    assert list(marked(panel, "o")[:, 0]) == [10] * 4
    assert sorted(marked(panel, "|")[:, 0]) == [10, math.inf]
    assert "had not learned by then" in legend(figure)


def test_a_collapsed_run_is_marked_as_failed(tmp_path):
    write_run(tmp_path, 0)
    write_run(tmp_path, 1, topsim=math.nan, distinct_messages=1)
    panel = load_study(tmp_path).figure("answer").axes[0]
    assert (list(marked(panel, "x")[:, 0]), list(marked(panel, "o")[:, 0])) == ([0], [0.4])


@pytest.mark.parametrize("other, is_drawn", [(0.7, True), (0.91, False)])
def test_a_scale_starts_from_no_message_unless_that_hides_the_difference(tmp_path, other, is_drawn):
    write_run(tmp_path, 0, test_score=0.92)
    write_run(tmp_path, 0, {"agent": "gru"}, test_score=other)
    (panel,) = load_study(tmp_path, primary=["test_score"]).figure("answer").axes
    assert (panel.get_xlim()[0] < 0.5) == is_drawn
    assert ("no message: 0.50" in panel.get_title()) != is_drawn


def test_an_interval_ends_where_its_measure_does(tmp_path):
    for seed, score in enumerate((1.0, 0.6)):
        write_run(tmp_path, seed, test_score=score, distinct_messages=2 + 20 * seed)
    study = load_study(tmp_path, primary=["test_score"])
    (panel,) = study.figure("answer").axes
    assert list(panel.collections[0].get_segments()[0][:, 0]) == [0, 1]
    for name, lowest, highest in (("own_game", 0, 1), ("distinct_messages", 1, 216)):
        edges = study.figure(name).axes[0].collections[0].get_paths()[0].vertices[:, 1]
        assert edges.min() == lowest and edges.max() <= highest


def test_a_constant_is_named_in_the_caption_and_not_drawn(tmp_path):
    study = load_study(write_paper(tmp_path, seeds=range(2)), primary=["posdis", "topsim"])
    chart = next(charts(study))
    assert [panel.get_title() for panel in chart.figure().axes] == ["topsim"]
    assert "posdis, which is 0.200 in every run" in chart.caption
