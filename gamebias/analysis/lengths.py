"""The length of a message by the rank of its meaning's frequency (Chaabouni et al. 2019)."""

from contextlib import suppress
from dataclasses import replace

import numpy as np
import pandas as pd

from gamebias import codes
from gamebias.analysis.conditions import Condition
from gamebias.analysis.specimens import Specimen
from gamebias.dataset import Dataset
from gamebias.errors import GamebiasError
from gamebias.language import Language
from gamebias.metrics.copies import combined

STEPS = 25  # ranks are pooled into at most this many ranges, of equal width on a log scale
TYPED = 5_000  # messages of random typing are drawn, language after language, up to about this many
MAX_DRAWS = 20


def has_lengths_by_rank(specimen: Specimen) -> bool:
    language = specimen.language
    may_vary = specimen.result.settings.get("channel.eos") or np.ptp(language.lengths)
    return language.frequencies is not None and bool(np.ptp(language.frequencies) and may_vary)


def lengths_by_rank(specimen: Specimen) -> pd.DataFrame:
    """The mean length in each range of ranks: its own, and those of two codes with its symbols.

    Random typing is left out if the channel has too few messages for it.
    """
    language, training = specimen.language, specimen.result.record.training
    assert training is not None
    table, frequencies = _by_rank(language)
    ranks = table["rank"].to_numpy()
    dataset = Dataset.from_meanings(
        pd.DataFrame({"rank": ranks}), ranks[:, None].astype(np.float32)
    )
    dataset, rng = replace(dataset, frequencies=frequencies), np.random.default_rng(0)
    vocab_size = len(training.symbols) + 1  # with the end symbol
    if vocab_size > 2:
        table["optimal code"] = codes.optimal(dataset, rng, vocab_size=vocab_size).lengths
        longest = _longest(specimen)
        with suppress(GamebiasError):
            typed = [
                codes.random_typing(dataset, rng, vocab_size=vocab_size, length=longest).lengths
                for _ in range(np.clip(TYPED // len(ranks), 1, MAX_DRAWS))
            ]
            table["random typing"] = np.mean(typed, axis=0)
    return _pooled(table, frequencies)


def each_run_s_lengths(condition: Condition) -> pd.DataFrame:
    """Ranks by runs: the mean length in each range of ranks."""
    runs = []
    for result in condition.finished:
        with suppress(GamebiasError):  # the report lists its damaged files elsewhere
            if (language := result.run.language()).frequencies is not None:
                runs.append(_pooled(*_by_rank(language)).set_index("rank")["language"])
    return pd.concat(runs, axis=1).sort_index()


def _by_rank(language: Language) -> tuple[pd.DataFrame, np.ndarray]:
    """Each meaning's rank and length, the commonest first, and their frequencies."""
    assert language.frequencies is not None
    ids = combined(pd.factorize(column)[0] for _, column in language.meanings.items())
    frequencies = np.bincount(ids, language.frequencies)
    lengths = np.bincount(ids, language.lengths) / np.bincount(ids)
    order = np.argsort(-frequencies, kind="stable")
    ranks = np.arange(1, len(order) + 1)
    return pd.DataFrame({"rank": ranks, "language": lengths[order]}), frequencies[order]


def _pooled(table: pd.DataFrame, frequencies: np.ndarray) -> pd.DataFrame:
    # Meanings that are equally frequent have no order among them.
    table = table.groupby(frequencies).transform("mean")
    return table.groupby(np.log(table["rank"]) * STEPS // np.log(len(table) + 1)).mean()


def _longest(specimen: Specimen) -> int:
    settings = specimen.result.settings
    if "language" in settings:
        return settings.get("language.length") or int(specimen.language.lengths.max())
    return settings.get("channel.length") or int(specimen.language.lengths.max())
