"""What the report says of items that are not equally frequent."""

import math
from collections import defaultdict
from collections.abc import Iterator

import pandas as pd

from gamebias.analysis.results import Analysis
from gamebias.report.setting_words import Describer
from gamebias.report.table import ReportTable
from gamebias.report.wording import number
from gamebias.words import listed

RANKS = {"seed": "ranks drawn by the seed", "rows": "ranks in the order of the dataset's rows"}


def frequency_sentences(study: Analysis, words: Describer) -> Iterator[str]:
    words.said |= {"train.frequencies", "train.ranks"}
    holders = defaultdict(list)
    for condition in study.conditions:
        rule = condition.settings.get("train.frequencies", "uniform")
        if rule == "zipf":
            ranks = RANKS.get(condition.settings["train.ranks"])
            holders[f"followed Zipf's law (1 / rank), with {ranks}"].append(condition.name)
        elif rule != "uniform":
            holders[f"were those of the column “{rule}”"].append(condition.name)
    for phrase, names in holders.items():
        where = f"In {listed(names)}, the" if len(names) < len(study.conditions) else "The"
        yield f"{where} items' frequencies {phrase}."
    if holders and any(condition.kind == "trained" for condition in study.conditions):
        yield "The agents' training drew the items by those frequencies."
    if "weighted_length" in study.measures:
        if not all(condition.has_vector_messages for condition in study.conditions):
            yield "Length and entropy by frequency were over all items, without the end symbol."
        yield "Topsim, the held-out scores and any transfer took all items alike."


def weighted_scores(study: Analysis) -> ReportTable:
    """Guessing the common items scores well above chance, so the score needs its own level."""
    means = study.summary.set_index(["condition", "measure"])["mean"].to_dict()
    rows = [
        {
            "condition": condition.name,
            "by frequency": means[condition.name, "weighted_score"],
            "with shuffled messages": level,
            "all alike": means.get((condition.name, "train_score"), math.nan),
        }
        for condition in study.conditions
        if not math.isnan(level := condition.score_level(None, "weighted_baseline"))
        and (condition.name, "weighted_score") in means
    ]
    data = pd.DataFrame(rows)
    text = data.map(lambda value: number(value) if isinstance(value, float) else value)
    caption = (
        "Mean scores on the training items by frequency, and the same with shuffled messages, "
        "which leaves only guessing the common items. The last column counts all items alike."
    )
    return ReportTable(caption, data, text)
