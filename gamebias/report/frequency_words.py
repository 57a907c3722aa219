"""What the methods paragraph says of items that are not equally frequent."""

from collections import defaultdict
from collections.abc import Iterator

from gamebias.analysis.results import Analysis
from gamebias.report.setting_words import Describer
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
        yield (
            "Length and entropy by frequency were over all items, without the end symbol. Topsim, "
            "the held-out scores and any transfer took all items alike."
        )
