"""Which senders of a population agree with which."""

from dataclasses import replace
from functools import lru_cache

import numpy as np
import pandas as pd

from gamebias.analysis.results import Analysis
from gamebias.analysis.specimens import Specimen
from gamebias.errors import GamebiasError
from gamebias.metrics.synchronisation import agreements

MAX_SENDERS = 32
MAX_POPULATIONS = 6


@lru_cache(maxsize=1)
def agreement_tables(study: Analysis) -> dict[str, pd.DataFrame]:
    """By title: senders by senders, in an order that puts those who agree side by side."""
    found = {}
    for specimen in study.specimens:
        training = specimen.result.record.training
        if not training or not training.senders or training.vector_messages:
            continue
        try:
            found[specimen.title] = _agreement(
                specimen, training.senders[:MAX_SENDERS], training.symbols
            )
        except GamebiasError:  # the report lists its damaged files elsewhere
            continue
        if len(found) == MAX_POPULATIONS:
            break
    return found


def _agreement(specimen: Specimen, senders: list[int], symbols: list[str]) -> pd.DataFrame:
    from scipy.cluster.hierarchy import leaves_list, linkage  # slow to import
    from scipy.spatial.distance import squareform

    languages = []
    for sender in senders:
        language = specimen.result.run.language(symbols, sender=sender)
        rows = language.meanings.sort_values(list(language.meanings), kind="stable").index
        languages.append(replace(language, messages=language.messages[rows]))
    distances = 1 - agreements(languages)
    order = leaves_list(linkage(distances, "average", optimal_ordering=True))
    names = np.array(senders)[order]
    return pd.DataFrame(1 - squareform(distances)[np.ix_(order, order)], names, names)
