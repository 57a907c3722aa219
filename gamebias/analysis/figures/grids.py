"""Heat maps and pictures: the transfer matrix, what each position carries, reconstructions."""

import math

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from PIL import Image

from gamebias.analysis.collect import Problem
from gamebias.analysis.figures.style import (
    INK,
    label,
    measure_label,
    name_rows,
    panels,
    row_height,
)
from gamebias.analysis.specimens import information
from gamebias.analysis.statistics import mean
from gamebias.analysis.study import Study
from gamebias.analysis.wording import number

MAX_ATTRIBUTES, MAX_POSITIONS = 20, 12


def transfer_matrix(study: Study) -> Figure:
    names, shades, cells = [], [], []
    for data in dict.fromkeys(condition.data for condition in study.drawn):
        conditions = [c for c in study.drawn if c.data == data]
        scores, floors, ceilings = np.array(
            [
                [
                    (
                        mean(list(c.sample(target).values())),
                        c.score_level(target.key, "baseline"),
                        c.score_level(target.key, "ceiling"),
                    )
                    for target in study.targets
                ]
                for c in conditions
            ]
        ).transpose(2, 0, 1)
        low = np.fmin.reduce(np.where(np.isnan(floors), scores, floors))
        high = np.fmax.reduce(np.fmax(scores, ceilings))
        shades += [*((scores - low) / np.maximum(high - low, 1e-9)), np.zeros(len(low))]
        for row in zip(scores, ceilings, strict=True):
            cells.append([_score(*cell) for cell in zip(*row, strict=True)])
        cells.append([_span(column) for column in floors.T])
        names += [*(label(condition.name) for condition in conditions), "no message"]
    figure, (panel,) = panels(1, max(0.42, row_height(names)) * len(names) + 0.8)
    _heat(panel, np.array(shades), cells)
    name_rows(panel, names)
    width = max(10, 64 // len(study.targets))
    titles = [measure_label(study, t, width) for t in study.targets]
    is_crowded = len(titles) > 5
    if is_crowded:
        titles = [label(t.label.removeprefix("transfer to "), 24) for t in study.targets]
        figure.set_size_inches(max(7, 2 + 0.6 * len(titles)), figure.get_figheight() + 0.8)
    panel.set_xticks(range(len(titles)), titles, rotation=90 * is_crowded)
    panel.xaxis.tick_top()
    panel.tick_params(length=0)
    return figure


def positions(study: Study) -> Figure:
    tables = [
        information(s.language).iloc[:MAX_ATTRIBUTES, :MAX_POSITIONS] for s in study.specimens
    ]
    rows, length = np.max([table.shape for table in tables], axis=0)
    columns = 3 if length <= 3 else 2 if length <= 6 else 1
    titles = [label(specimen.title, 72 // columns) for specimen in study.specimens]
    names = [[label(name, 16) for name in table.index] for table in tables]
    height = rows * max(map(row_height, names)) + row_height(titles) + 0.5
    figure, axes = panels(len(tables), height, columns)
    for panel, table, title, attributes in zip(axes, tables, titles, names, strict=True):
        if not table.empty:
            cells = [[number(share, places=2) for share in row] for row in table.to_numpy()]
            _heat(panel, table.to_numpy(), cells)
        name_rows(panel, attributes)
        panel.set_xticks(range(table.shape[1]), list(map(str, table.columns)))
        panel.set(title=title, xlabel="position in the message")
    return figure


def cross_play_tables(study: Study) -> dict[str, pd.DataFrame]:
    """By condition: senders by listeners, of the mean score over the seeds."""
    found = {}
    for condition in study.drawn:
        tables = [r.cross_play for r in condition.finished if r.cross_play is not None]
        if tables:
            column = "test_score" if condition.has_test_split else "train_score"
            found[condition.name] = pd.concat(tables).pivot_table(column, "sender", "listener")
    return found


def cross_play(study: Study) -> Figure:
    tables = cross_play_tables(study)
    figure, axes = panels(len(tables), 3.0, columns=2)
    for panel, (name, table) in zip(axes, tables.items(), strict=True):
        low, high = table.min(axis=None), table.max(axis=None)
        image = panel.imshow(table, cmap="Blues", aspect="auto", interpolation="nearest")
        figure.colorbar(image, ax=panel)
        for (i, j), score in np.ndenumerate(table.to_numpy()) if max(table.shape) <= 8 else ():
            ink = "white" if score > low + 0.58 * (high - low) else INK
            panel.text(j, i, number(score, places=2), ha="center", va="center", size=7, color=ink)
        for axis, numbers in ((panel.xaxis, table.columns), (panel.yaxis, table.index)):
            step = math.ceil(len(numbers) / 10)
            axis.set_ticks(range(0, len(numbers), step), list(map(str, numbers[::step])))
        panel.set(title=label(name, 40), xlabel="listener", ylabel="sender")
    return figure


def pictures(study: Study) -> dict[str, np.ndarray]:
    """By title: each specimen's own reconstructions, or else a fresh listener's."""
    found = {}
    for specimen in study.specimens:
        result = specimen.result
        for stage in (study.measures["test_score"], *study.targets):
            if stage.key not in result.curves or not (path := result.run.samples(stage.key)):
                continue
            try:
                with Image.open(path) as image:
                    found[f"{specimen.title}: {stage.label}"] = np.asarray(image.convert("RGB"))
                break
            except OSError:
                problem = Problem(str(result.run), "damaged picture", f"{path} cannot be shown.")
                if problem not in study.skipped:
                    study.skipped.append(problem)
    return found


def reconstructions(study: Study) -> Figure:
    images = pictures(study)
    aspect = max(image.shape[0] / image.shape[1] for image in images.values())
    figure, axes = panels(len(images), min(3, 6.8 * aspect) + 0.35, columns=1)
    for panel, (title, pixels) in zip(axes, images.items(), strict=True):
        panel.imshow(pixels, interpolation="none")
        panel.set_title(label(title, 90))
        panel.set_axis_off()
    return figure


def _heat(panel: Axes, shades: np.ndarray, cells: list[list[str]]) -> None:
    y, x = (np.arange(size + 1) - 0.5 for size in shades.shape)
    panel.pcolormesh(x, y, shades, cmap="Blues", vmin=0, vmax=1, edgecolors="white", lw=1)
    for (i, j), shade in np.ndenumerate(shades):
        ink = "white" if shade > 0.58 else INK
        panel.text(j, i, cells[i][j], ha="center", va="center", size=8, color=ink, in_layout=False)
    panel.spines[:].set_visible(False)
    panel.tick_params(length=0)


def _score(score: float, ceiling: float) -> str:
    return number(score) + ("" if math.isnan(ceiling) else f"\n≤ {number(ceiling)}")


def _span(levels: np.ndarray) -> str:
    low, high = number(np.fmin.reduce(levels)), number(np.fmax.reduce(levels))
    return low if low == high else f"{low} to\n{high}"
