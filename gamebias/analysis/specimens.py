"""The languages that a report shows: one typical run of each condition."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy import special

from gamebias.analysis.conditions import Condition
from gamebias.analysis.run_result import Result
from gamebias.analysis.study_measures import StudyMeasure
from gamebias.language import Language


@dataclass(frozen=True)
class Specimen:
    condition: Condition
    result: Result
    language: Language

    @property
    def title(self) -> str:
        label = self.result.settings.get("language.label")
        which = label if self.condition.unit == "language" else f"seed {self.result.record.seed}"
        return f"{self.condition.name}, {which}"


def typical(condition: Condition, measure: StudyMeasure) -> Result:
    """The run with the median value. Runs without one rank lowest, and damaged ones give way."""
    runs = condition.finished
    runs = [result for result in runs if not result.damage] or runs
    ranked = sorted(runs, key=lambda r: np.nan_to_num(measure.of(r), nan=-np.inf))
    return ranked[len(ranked) // 2]


def information(language: Language) -> pd.DataFrame:
    """Attributes by positions: the share of an attribute's entropy that a position explains."""
    shares = np.full((language.meanings.shape[1], language.messages.shape[1]), np.nan)
    for i, name in enumerate(language.meanings):
        values = pd.factorize(language.meanings[name])[0]
        for j, column in enumerate(language.messages.T if values.any() else ()):
            symbols = pd.factorize(column)[0]
            joint = _entropy(values * (symbols.max() + 1) + symbols)
            shares[i, j] = max(0, 1 + (_entropy(symbols) - joint) / _entropy(values))
    return pd.DataFrame(shares, language.meanings.columns, range(1, shares.shape[1] + 1))


def _entropy(codes: np.ndarray) -> float:
    return float(special.entr(np.unique(codes, return_counts=True)[1] / len(codes)).sum())
