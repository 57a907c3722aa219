"""What the languages are like: words by values, and positions by attributes."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from gamebias.analysis.dictionaries import Entry, dictionaries, words_by_values
from gamebias.analysis.results import Analysis
from gamebias.analysis.specimens import Specimen, information
from gamebias.metrics.lexicon.dictionary import spelt
from gamebias.report.figures.heat import shade, shade_keys
from gamebias.report.figures.sheet import NARROW, WIDE, Sheet
from gamebias.report.figures.style import GREY, TITLE, label, name_rows, row_height, shortened
from gamebias.report.wording import number

MAX_DICTIONARIES, MAX_WORDS, MAX_VALUES = 4, 20, 20
MAX_ATTRIBUTES, MAX_POSITIONS = 20, 12
MAX_WRITTEN = 6  # positions whose shares are written in their cells
LETTERS = 34  # that fit along a dictionary's plot


def distinct(study: Analysis) -> list[Specimen]:
    """The specimens, with only the first of those that were taught one given language."""
    found: dict[object, Specimen] = {}
    for specimen in study.specimens:
        condition = specimen.condition
        given = [item for item in condition.settings.items() if item[0].startswith("language")]
        found.setdefault(
            repr([given, condition.data]) if condition.is_taught else condition, specimen
        )
    return list(found.values())


def with_words(study: Analysis) -> list[Entry]:
    conditions = [specimen.condition for specimen in distinct(study)]
    return [e for e in dictionaries(study) if e.words and e.specimen.condition in conditions]


def dictionary(study: Analysis) -> Sheet:
    sheet = Sheet()
    for entry in with_words(study)[:MAX_DICTIONARIES]:
        assert entry.dictionary is not None
        clearest = sorted(entry.words, key=lambda word: -word.npmi)[:MAX_WORDS]
        # An ambiguous form has a word for each of its values, and needs only one row.
        words = list({(w.form, w.position): w for w in entry.words if w in clearest}.values())
        table = words_by_values(entry.dictionary, words, MAX_VALUES)
        panel = sheet.add_panel(0.13 * len(words), label(entry.specimen.title, TITLE))
        shade(panel, table.to_numpy())
        panel.set(xticks=[], yticks=[])  # plain texts are drawn faster than ticks
        beside = panel.get_yaxis_transform()
        for row, word in enumerate(words):
            form = shortened(spelt(entry.dictionary.language, word.form), 10)
            place = "anywhere" if word.position is None else f"at {word.position + 1}"
            name = f"{form} {place} "
            panel.text(0, row, name, transform=beside, ha="right", va="center", size=8)
        _name_values(panel, table)
    sheet.explain(shade_keys(["NPMI ≤ 0", "0.5", "1"]))
    return sheet


def _name_values(panel: Axes, table: pd.DataFrame) -> None:
    """Each column's value, and under them each attribute's name."""
    values = [shortened(value, 12) for _, value in table.columns]
    longest, room = max(map(len, values)), LETTERS / len(values)
    is_turned = longest > max(1, room - 0.5)
    below: dict[str, Any] = {"xycoords": ("data", "axes fraction"), "textcoords": "offset points"}
    below |= {"size": 8, "ha": "center", "va": "top", "annotation_clip": False}
    for column, value in enumerate(values):
        panel.annotate(value, (column, 0), (0, -3), rotation=90 if is_turned else 0, **below)
    names = table.columns.get_level_values(0)
    starts = np.flatnonzero(~names.duplicated())
    ends = np.append(starts[1:], len(names))
    depth = 7 + (5 * longest if is_turned else 8)
    for start, end in zip(starts, ends, strict=True):
        name, fits = shortened(names[start], 14), (end - start) * room
        turn = 90 if len(name) > fits else 0
        panel.annotate(name, ((start + end - 1) / 2, 0), (0, -depth), rotation=turn, **below)
    panel.vlines(starts[1:] - 0.5, -0.5, len(table) - 0.5, color=GREY, linewidth=0.6)


def of_symbols(study: Analysis) -> list[Specimen]:
    return [each for each in distinct(study) if not each.language.has_vector_messages]


def _shares(specimen: Specimen) -> pd.DataFrame:
    """An attribute that has one value is left out, unless all have."""
    table = information(specimen.language)
    varied = table.dropna(how="all")
    return (table if varied.empty else varied).iloc[:MAX_ATTRIBUTES, :MAX_POSITIONS]


def positions(study: Analysis) -> Sheet:
    specimens = of_symbols(study)
    tables = list(map(_shares, specimens))
    is_narrow = max(table.shape[1] for table in tables) <= 3 and len(tables) not in (1, 2, 4)
    sheet = Sheet(NARROW if is_narrow else WIDE)
    for specimen, table in zip(specimens, tables, strict=True):
        names = [label(name, 14) for name in table.index]
        title = label(specimen.title, sheet.title_letters)
        panel = sheet.add_panel(len(names) * row_height(names), title)
        cells = None
        if table.shape[1] <= MAX_WRITTEN:
            cells = [[number(share, places=2) for share in row] for row in table.to_numpy()]
        if not table.empty:
            shade(panel, table.to_numpy(), cells)
        name_rows(panel, names)
        panel.set_xticks(range(table.shape[1]), list(map(str, table.columns)))
        panel.set_xlabel("position in the message")
    sheet.explain(shade_keys(["share 0", "0.5", "1"]))
    return sheet
