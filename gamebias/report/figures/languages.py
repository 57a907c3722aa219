"""What the languages are like: words by values, length by rank, and who agrees with whom."""

import math

import numpy as np
from matplotlib.figure import Figure

from gamebias.analysis.dialects import agreement_tables
from gamebias.analysis.dictionaries import Entry, dictionaries, words_by_values
from gamebias.analysis.lengths import has_lengths_by_rank, lengths_by_rank
from gamebias.analysis.results import Analysis
from gamebias.analysis.specimens import Specimen
from gamebias.metrics.lexicon.dictionary import spelt
from gamebias.report.figures.style import GREY, INK, colour, label, panels

MAX_DICTIONARIES, MAX_WORDS, MAX_VALUES = 4, 24, 24
MAX_LENGTHS = 6


def with_words(study: Analysis) -> list[Entry]:
    return [entry for entry in dictionaries(study) if entry.words][:MAX_DICTIONARIES]


def dictionary(study: Analysis) -> Figure:
    entries = with_words(study)
    rows = min(MAX_WORDS, max(len(entry.words) for entry in entries))
    figure, axes = panels(len(entries), 0.125 * rows + 1.3, columns=2)
    for panel, entry in zip(axes, entries, strict=True):
        assert entry.dictionary is not None
        clearest = sorted(entry.words, key=lambda word: -word.npmi)[:MAX_WORDS]
        # An ambiguous form has a word for each of its values, and needs only one row.
        words = list({(w.form, w.position): w for w in entry.words if w in clearest}.values())
        table = words_by_values(entry.dictionary, words, MAX_VALUES)
        image = panel.pcolormesh(table.to_numpy(), cmap="Blues", vmin=0, vmax=1)
        forms = [
            _short(spelt(entry.dictionary.language, word.form))
            + (" anywhere" if word.position is None else f" at {word.position + 1}")
            for word in words
        ]
        values = [_short(value) for _, value in table.columns]
        turned = 90 if max(map(len, values)) * len(values) > 36 else 0
        panel.set_yticks(np.arange(len(forms)) + 0.5, forms, size=7)
        panel.set_xticks(np.arange(len(values)) + 0.5, values, size=7, rotation=turned)
        names = table.columns.get_level_values(0)
        starts = np.flatnonzero(~names.duplicated())
        ends = np.append(starts[1:], len(names))
        above = panel.secondary_xaxis("top")
        is_crowded = len(starts) > 4
        titles = [_short(name) for name in names[starts]]
        above.set_xticks((starts + ends) / 2, titles, size=7, rotation=90 if is_crowded else 0)
        panel.vlines(starts[1:], 0, rows, color=GREY, linewidth=0.6)
        for each in (panel, above):
            each.tick_params(length=0)
        panel.set(title=label(entry.specimen.title, 40), ylim=(rows, 0))
    figure.colorbar(image, ax=axes, label="NPMI", shrink=min(1, 2 / figure.get_figheight()))
    return figure


def with_lengths(study: Analysis) -> list[Specimen]:
    return [specimen for specimen in study.specimens if has_lengths_by_rank(specimen)][:MAX_LENGTHS]


def length_by_rank(study: Analysis) -> Figure:
    specimens = with_lengths(study)
    figure, axes = panels(len(specimens), 2.4, columns=2, extra=0.3)
    lines = {}
    for panel, specimen in zip(axes, specimens, strict=True):
        table = lengths_by_rank(specimen)
        panel.plot(table["rank"], table["language"], ".-", color=colour(study, specimen.condition))
        for name, style in (("optimal code", "--"), ("random typing", ":")):
            if name in table:
                (lines[name],) = panel.plot(table["rank"], table[name], style, color=INK)
        panel.set(title=label(specimen.title, 40), xscale="log", xlabel="rank by frequency")
        panel.set(ylabel="symbols in a message", ylim=(-0.2, None))
    if lines:
        figure.legend(lines.values(), lines, loc="outside upper center", ncols=2)
    return figure


def dialects(study: Analysis) -> Figure:
    tables = agreement_tables(study)
    figure, axes = panels(len(tables), 3.0, columns=2)
    for panel, (title, table) in zip(axes, tables.items(), strict=True):
        image = panel.pcolormesh(table.to_numpy(), cmap="Blues", vmin=0, vmax=1)
        size = min(8, math.floor(150 / len(table)))
        ticks = np.arange(len(table)) + 0.5, list(map(str, table.index))
        panel.set_xticks(*ticks, size=size, rotation=90 if len(table) > 12 else 0)
        panel.set_yticks(*ticks, size=size)
        panel.tick_params(length=0)
        panel.set(title=label(title, 40), xlabel="sender", ylabel="sender", aspect="equal")
        panel.invert_yaxis()
    figure.colorbar(image, ax=axes, label="agreement", shrink=min(1, 2 / figure.get_figheight()))
    return figure


def _short(text: str, most: int = 14) -> str:
    return label(text if len(text) <= most else f"{text[: most - 1]}…", most)
