"""A condition's language as the page shows it: a sentence, its words, and glossed messages."""

from typing import NamedTuple

import pandas as pd

from gamebias.analysis.dictionaries import Entry, Gloss, dictionaries, glossed_transcripts, glosses
from gamebias.analysis.results import Analysis
from gamebias.measures import Undefined
from gamebias.words import count, listed

MAX_WORDS = 50  # on the page; dictionary.csv has them all


class Shown(NamedTuple):
    title: str
    size: str
    sentences: list[str]
    words: pd.DataFrame
    glosses: list[Gloss]


def shown_dictionaries(study: Analysis) -> list[Shown]:
    return [_shown(entry) for entry in dictionaries(study)]


def _shown(entry: Entry) -> Shown:
    title, dictionary = entry.specimen.title, entry.dictionary
    if dictionary is None:
        return Shown(
            title, "no dictionary", [f"It has none, because {entry.reason}."], pd.DataFrame(), []
        )
    table, rows, attributes = dictionary.table(), dictionary.rows, dictionary.attributes
    items = count(len(rows.train), "training item" if len(rows.test) else "item")
    source = f"a fixed sample of {items}" if len(rows.train) < rows.distinct else f"its {items}"
    if entry.words:
        sentences = [f"These words stand out from chance in {source}."]
    else:
        sentences = [f"No word stands out from chance in {source}."]
    try:
        accuracy = dictionary.accuracy()
        if entry.words:
            tested = "the held-out items" if len(rows.test) else "items that were left out in turn"
            sentences.append(f"The dictionary reads {accuracy:.0%} of the values of {tested}.")
    except Undefined as reason:
        sentences.append(f"Its accuracy is undefined, because {reason}.")
    if (training := entry.specimen.result.record.training) and training.senders:
        sentences.append(f"This is the language of sender {training.senders[0]}.")
    if attributes.binned:
        sentences.append(f"Quantities are cut into ranges: {listed(attributes.binned)}.")
    if attributes.left_out:
        sentences.append(
            "Attributes are left out if all items have one value, or no two have the same: "
            f"{listed(attributes.left_out)}."
        )
    if len(table) > MAX_WORDS:
        sentences.append(f"The {MAX_WORDS} with the highest NPMI are shown.")
        table = table.nlargest(MAX_WORDS, "npmi").sort_index()
    words = table.assign(
        position=["any" if pd.isna(at) else str(at) for at in table["position"]],
        npmi=table["npmi"].map("{:.2f}".format),
        p=table["p"].map("{:.2g}".format),
    ).rename(columns={"npmi": "NPMI"})
    size = count(len(entry.words), "word")
    if transcripts := glossed_transcripts(entry):
        sentences.append(
            "A message here is all of the sender's replies, task after task. Each transcript is "
            "glossed with a dictionary of its own task's replies."
        )
        return Shown(title, size, sentences, words, transcripts)
    return Shown(title, size, sentences, words, glosses(dictionary) if entry.words else [])
