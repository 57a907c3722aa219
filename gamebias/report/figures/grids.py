"""Heat maps and pictures: the transfer matrix, what each position carries, reconstructions."""

import math
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import pandas as pd
import seaborn as sns
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from PIL import Image

from gamebias.analysis import failures
from gamebias.analysis.collect import Problem
from gamebias.analysis.results import Analysis
from gamebias.analysis.specimens import Specimen, information
from gamebias.analysis.statistics import mean
from gamebias.errors import GamebiasError
from gamebias.report.figures.style import (
    label,
    measure_label,
    name_rows,
    panels,
    row_height,
)
from gamebias.report.wording import number
from gamebias.words import listed

MAX_ATTRIBUTES, MAX_POSITIONS = 20, 12
MAX_GALLERIES = 4


def transfer_matrix(study: Analysis) -> Figure:
    names, shades, cells = [], [], []
    for data in dict.fromkeys(condition.data for condition in study.drawn):
        conditions = [c for c in study.drawn if c.data == data]
        scores, floors, ceilings = np.array(
            [
                [
                    (
                        mean(list(failures.sample(c, target).values())),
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
    _heat(panel, np.array(shades), cells, "no message (0) to ceiling (1)")
    panel.set_yticks(*_centres(names))
    width = max(10, 64 // len(study.targets))
    titles = [measure_label(study, t, width) for t in study.targets]
    is_crowded = len(titles) > 5
    if is_crowded:
        titles = [label(t.label.removeprefix("transfer to "), 24) for t in study.targets]
        figure.set_size_inches(max(7, 2 + 0.6 * len(titles)), figure.get_figheight() + 0.8)
    panel.set_xticks(*_centres(titles), rotation=90 * is_crowded)
    panel.xaxis.tick_top()
    panel.tick_params(length=0)
    return figure


def of_symbols(study: Analysis) -> list[Specimen]:
    return [each for each in study.specimens if not each.language.has_vector_messages]


def positions(study: Analysis) -> Figure:
    specimens = of_symbols(study)
    tables = [information(s.language).iloc[:MAX_ATTRIBUTES, :MAX_POSITIONS] for s in specimens]
    rows, length = np.max([table.shape for table in tables], axis=0)
    columns = 3 if length <= 3 else 2 if length <= 6 else 1
    titles = [label(specimen.title, 72 // columns) for specimen in specimens]
    names = [[label(name, 16) for name in table.index] for table in tables]
    height = rows * max(map(row_height, names)) + row_height(titles) + 0.5
    figure, axes = panels(len(tables), height, columns)
    for panel, table, title, attributes in zip(axes, tables, titles, names, strict=True):
        if not table.empty:
            cells = [[number(share, places=2) for share in row] for row in table.to_numpy()]
            _heat(panel, table.to_numpy(), cells, "share" * (panel is axes[-1]))
        panel.set_yticks(*_centres(attributes))
        panel.set_xticks(*_centres(table.columns))
        panel.set(title=title, xlabel="position in the message")
    return figure


def cross_play_tables(study: Analysis) -> dict[str, pd.DataFrame]:
    """By condition: senders by listeners, of the mean score over the seeds."""
    found = {}
    for condition in study.drawn:
        tables = [r.cross_play for r in condition.finished if r.cross_play is not None]
        if tables:
            column = "test_score" if condition.has_test_split else "train_score"
            found[condition.name] = pd.concat(tables).pivot_table(column, "sender", "listener")
    return found


def member_sentences(study: Analysis) -> Iterator[str]:
    """Which agent made which player, for each condition whose players differ."""
    for condition in study.drawn:
        table = next((r.cross_play for r in condition.finished if r.cross_play is not None), None)
        if table is None or "sender_agent" not in table:
            continue
        clauses = []
        for role in ("sender", "listener"):
            numbers = table.groupby(f"{role}_agent", sort=False)[role].unique()
            each = [f"{agent} ({', '.join(map(str, own))})" for agent, own in numbers.items()]
            clauses.append(f"the {role}s are {listed(each)}")
        yield f"In {condition.name}, {'; '.join(clauses)}."


def cross_play(study: Analysis) -> Figure:
    tables = cross_play_tables(study)
    figure, axes = panels(len(tables), 3.0, columns=2)
    scores = np.concatenate([table.to_numpy().ravel() for table in tables.values()])
    shared = {"vmin": min(0, np.nanmin(scores)), "vmax": np.nanmax(scores), "linewidths": 0}
    for panel, (name, table) in zip(axes, tables.items(), strict=True):
        cells = table.map(lambda score: number(score, places=2)) if max(table.shape) <= 6 else None
        step = math.ceil(max(table.shape) / 10)
        _heat(panel, table, cells, "score", xticklabels=step, yticklabels=step, **shared)
        panel.set(title=label(name, 40), xlabel="listener", ylabel="sender")
    return figure


def pictures(study: Analysis) -> dict[str, np.ndarray]:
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


def reconstructions(study: Analysis) -> Figure:
    images = pictures(study)
    aspect = max(image.shape[0] / image.shape[1] for image in images.values())
    figure, axes = panels(len(images), min(3, 6.8 * aspect) + 0.35, columns=1)
    for panel, (title, pixels) in zip(axes, images.items(), strict=True):
        panel.imshow(pixels, interpolation="none")
        panel.set_title(label(title, 90))
        panel.set_axis_off()
    return figure


def galleries(study: Analysis) -> dict[str, tuple[np.ndarray, list[str]]]:
    found = {}
    for specimen in study.specimens[:MAX_GALLERIES]:
        try:
            if gallery := specimen.result.run.gallery():
                found[specimen.title] = gallery
        except GamebiasError as error:
            problem = Problem(str(specimen.result.run), "damaged picture", str(error))
            if problem not in study.skipped:
                study.skipped.append(problem)
    return found


def shared_messages(study: Analysis) -> Figure:
    sheets = galleries(study)
    rows = max(len(captions) for _, captions in sheets.values())
    figure, axes = panels(len(sheets), (0.47 if len(sheets) == 1 else 0.23) * rows + 0.4, columns=2)
    for panel, (title, (pixels, captions)) in zip(axes, sheets.items(), strict=True):
        side = len(pixels) / len(captions)
        panel.imshow(pixels, extent=(0, pixels.shape[1] / side, len(captions) - 0.5, -0.5))
        name_rows(panel, [label(caption, 20) for caption in captions])
        panel.set(xticks=[], title=label(title, 40), anchor="N")
        panel.spines[:].set_visible(False)
    return figure


def _heat(panel: Axes, shades: Any, cells: Any, scale: str, **options: Any) -> None:
    """`scale` says what the shades are, beside a colour bar."""
    sns.heatmap(
        shades,
        **{"vmin": 0, "vmax": 1, "linewidths": 1, "xticklabels": False, "yticklabels": False}
        | options,
        cmap="Blues",
        annot=cells,
        fmt="",
        annot_kws={"size": 8, "in_layout": False},
        cbar=bool(scale),
        cbar_kws={"label": scale},
        ax=panel,
    )
    panel.tick_params(length=0)


def _centres(names: Sequence[object]) -> tuple[np.ndarray, list[str]]:
    return np.arange(len(names)) + 0.5, list(map(str, names))


def _score(score: float, ceiling: float) -> str:
    return number(score) + ("" if math.isnan(ceiling) else f"\n≤ {number(ceiling)}")


def _span(levels: np.ndarray) -> str:
    low, high = number(np.fmin.reduce(levels)), number(np.fmax.reduce(levels))
    return low if low == high else f"{low} to\n{high}"
