import math
from itertools import pairwise

import numpy as np
import pandas as pd
import pytest
from matplotlib import rc_context
from matplotlib.colors import to_hex
from scipy import stats

from gamebias import load_study
from gamebias.analysis.specimens import information
from gamebias.errors import GamebiasError
from gamebias.report.figures.curves import band
from gamebias.report.figures.style import RC
from tests.analysis.simulated import write_condition, write_paper, write_run


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    return load_study(write_paper(tmp_path_factory.mktemp("paper")))


def test_a_band_is_scipys_interval_over_seeds():
    curves = pd.DataFrame(np.random.default_rng(0).normal(size=(4, 6)), [10, 20, 30, 40])
    expected = stats.ttest_1samp(curves, 0, axis=1).confidence_interval(0.9)
    assert pytest.approx(np.array(expected)) == band(curves, 0.9)[["low", "high"]].to_numpy().T


def test_figure_3_has_the_means_the_training_line_and_the_no_message_level(study):
    (panel,) = study.figure("transfer_reconstruction").axes
    referential, reconstruction, training, chance = panel.lines
    means = study.runs.groupby("game")["transfer_reconstruction"].mean()
    assert referential.get_ydata()[-1] == pytest.approx(means["referential"])
    assert reconstruction.get_ydata()[-1] == pytest.approx(means["reconstruction"])
    assert (training.get_linestyle(), training.get_color()) == (":", reconstruction.get_color())
    assert training.get_ydata()[0] == pytest.approx(0.98)
    assert chance.get_ydata()[0] == pytest.approx(31 / 36, abs=1e-3)


def test_a_condition_keeps_its_colour(study):
    colours = {
        tuple(to_hex(line.get_color()) for line in study.figure(name).axes[0].lines[:2])
        for name in ("topsim", "transfer_referential", "topsim_against_transfer")
    }
    assert colours == {("#d55e00", "#0072b2")}


def test_the_matrix_shows_scores_ceilings_and_no_message(study):
    cells = [text.get_text() for text in study.figure("transfer_matrix").axes[0].texts]
    mean = study.runs.query("game == 'referential'")["transfer_reconstruction"].mean()
    assert cells[1] == f"{mean:.3f}\n≤ 0.950"
    assert cells[-2:] == ["0.500", "0.861"]


def test_the_order_puts_the_more_expressive_language_on_top(study):
    (panel,) = study.figure("expressivity_order").axes
    assert [tick.get_text() for tick in panel.get_yticklabels()] == [
        "reconstruction",
        "referential",
    ]
    (arrow,) = panel.texts
    assert arrow.xy[1] > arrow.xyann[1]


def test_information_finds_what_each_position_carries(study):
    expected = [[0, math.log(2) / math.log(6), 0], [0, 0, 0], [1, 0, 0]]
    assert information(study.specimens[0].language).to_numpy() == pytest.approx(np.array(expected))


def test_a_swept_number_is_drawn_in_order(tmp_path):
    for size in (40, 5, 10):
        write_run(tmp_path, 0, {"channel.vocab_size": size}, topsim=size / 100)
    line = load_study(tmp_path).figure("sweep_channel.vocab_size").axes[0].lines[0]
    assert line.get_ydata() == pytest.approx([0.05, 0.1, 0.4])
    assert line.get_xdata() == pytest.approx(np.log([5, 10, 40]))


def test_reconstructions_are_shown_where_a_run_has_them(tmp_path):
    pixels = np.random.default_rng(0).integers(0, 255, (8, 32, 3), dtype=np.uint8)
    write_run(tmp_path, 0).save_samples(pixels)
    shown = load_study(tmp_path).figure("reconstructions").axes[0].images[0].get_array()
    assert (shown == pixels).all()


@pytest.mark.filterwarnings("error::UserWarning", "error::RuntimeWarning")
def test_every_figure_draws_with_one_seed_no_topsim_and_a_missing_transfer(tmp_path):
    write_condition(tmp_path, {}, [0], topsim=math.nan, distinct_messages=1)
    write_run(tmp_path, 0, {"game.candidates": 8}, transfers={"referential": None})
    write_run(tmp_path, 0, {"dataset.values": 9}, data="other")
    write_condition(tmp_path, {"language": "constant"}, [0], topsim=math.nan)
    study = load_study(tmp_path)
    for name in study.figure_names:
        study.figure(name).draw_without_rendering()


def test_a_damaged_picture_is_named_and_left_out(tmp_path):
    (write_run(tmp_path, 0).path / "samples.png").write_bytes(b"\x89PNG")
    study = load_study(tmp_path)
    assert "reconstructions" not in study.figure_names + study.figure_names
    (detail,) = study.problems["detail"]
    assert "samples.png" in detail


def test_long_names_break_between_their_words_and_stay_inside_the_legend(tmp_path):
    names = [f"summer_sweep_with_a_warm_channel_and_many_seeds_number_{i}" for i in range(1, 4)]
    for length, name in enumerate(names, start=1):
        write_condition(tmp_path, {"channel.length": length}, [0], condition=name)
    figure = load_study(tmp_path).figure("topsim_against_transfer")
    figure.draw_without_rendering()
    (legend,) = figure.legends
    assert [text.get_text().replace("_\n", "_") for text in legend.texts] == names
    assert legend.get_window_extent().width <= figure.bbox.width


def test_an_unknown_figure_lists_the_known_ones(study):
    with pytest.raises(GamebiasError, match="transfer_matrix"):
        study.figure("matrix")


def test_the_epochs_of_a_long_run_do_not_run_together(tmp_path):
    for size in (5, 10, 20):
        settings = {"channel.vocab_size": size, "train.epochs": 150_000, "train.eval_every": 15_000}
        write_condition(tmp_path, settings, seeds=range(3))
    figure = load_study(tmp_path).figure("over_time")
    with rc_context(RC):  # as when it is saved: the size of the type sets the number of ticks
        figure.draw_without_rendering()
        boxes = [tick.get_window_extent() for tick in figure.axes[0].get_xticklabels()]
    assert min(right.x0 - left.x1 for left, right in pairwise(boxes)) > 5
