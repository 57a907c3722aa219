"""What holds for every figure: it can be read on a phone, and nothing is cut off."""

import base64
import io
from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from PIL import Image

from gamebias import load_study
from gamebias.report.figures import charts
from gamebias.report.figures.chart import DPI
from tests.analysis.simulated import write_condition, write_run

PHONE = 328  # pixels inside the page's margins, on a screen of 360


def drawn_texts(panel):
    """Matplotlib also keeps labels for ticks beyond the ends of an axis."""
    texts = [panel.title, *panel.texts]
    for axis in (panel.xaxis, panel.yaxis) if panel.axison else ():
        low, high = sorted(axis.get_view_interval())
        ticks = zip(axis.get_majorticklocs(), axis.get_majorticklabels(), strict=False)
        texts += [axis.label, *(text for place, text in ticks if low <= place <= high)]
    texts += panel.get_legend().get_texts() if panel.get_legend() else []
    return [text for text in texts if text.get_text().strip()]


def test_every_text_is_inside_its_panel_and_ten_pixels_high_on_a_phone(tmp_path):
    for size in (5, 10, 20):
        name = f"a_warm_channel_with_many_seeds_and_a_vocabulary_of_{size}"
        write_condition(tmp_path, {"channel.vocab_size": size}, range(2), condition=name)
    for chart in charts(load_study(tmp_path)):
        if not chart.section:
            continue
        sheet = chart.figure()
        parts = list(zip(map(drawn_texts, sheet.axes), sheet.panel_boxes, strict=True))
        parts += [(legend.get_texts(), sheet.key_box) for legend in sheet.legends]
        sheet.draw_without_rendering()
        for texts, inches in parts:
            room = inches.transformed(sheet.dpi_scale_trans).padded(1)
            for text in texts:
                box = text.get_window_extent()
                assert room.contains(*box.min) and room.contains(*box.max), (chart.name, text)
                assert text.get_fontsize() / 72 * PHONE / inches.width >= 10, (chart.name, text)
        for a, b in combinations(sheet.panel_boxes, 2):
            assert not a.padded(-0.01).overlaps(b)


@pytest.mark.renders
def test_the_page_s_panels_hold_all_the_ink_of_the_file_and_the_bytes_repeat(tmp_path):
    write_condition(tmp_path, {}, range(2))
    chart = next(charts(load_study(tmp_path)))
    rendered = chart.render()

    def ink(content):
        return (255 - np.asarray(Image.open(io.BytesIO(content)).convert("RGB"), int)).sum()

    tiles = [rendered.key, *rendered.panels]
    parts = [base64.b64decode(tile.source.partition(",")[2]) for tile in tiles]
    assert sum(map(ink, parts)) == ink(rendered.png) > 0
    assert len(rendered.panels) == 3 and max(tile.width for tile in tiles) <= 3.4 * DPI
    assert b"/FontFile2" in rendered.pdf and chart.render() == rendered


def test_the_gallery_has_every_condition_and_its_long_captions_do_not_overlap(tmp_path):
    captions = [f"{' '.join([str(row)] * 30)} ({row + 1})" for row in range(3)]
    for length in range(1, 7):
        run = write_run(tmp_path, 0, {"channel.length": length})
        run.save_gallery(np.zeros((3 * 50, 12 * 50, 3), np.uint8), captions)
    panels = load_study(tmp_path).figure("shared_messages").axes
    assert len(panels) == 6
    texts = panels[0].texts
    assert [text.get_text()[-5:] for text in texts] == ["… (1)", "… (2)", "… (3)"]
    for a, b in combinations([panels[0].title, *texts], 2):
        assert not a.get_window_extent().overlaps(b.get_window_extent())
    assert texts[0].get_window_extent().x1 < panels[0].bbox.x1


def test_cross_play_is_white_at_chance_and_darkest_only_at_a_perfect_score(tmp_path):
    write_run(tmp_path, 0)
    study = load_study(tmp_path)
    study.conditions[0].finished[0].cross_play = pd.DataFrame(
        {"sender": [0, 0, 1, 1], "listener": [0, 1, 0, 1], "test_score": [0.5, 0.5, 0.75, 1]}
    )
    pixels = study.figure("cross_play").axes[0].images[0].get_array()
    chance, halfway, perfect = (pixels[i, j, :3].sum() for i, j in ((0, 0), (-1, 0), (-1, -1)))
    assert 3 * 255 == chance > halfway > perfect
