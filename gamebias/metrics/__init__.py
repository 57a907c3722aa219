"""The measures of a language. No torch."""

from gamebias.measures import Measure, Undefined
from gamebias.metrics.language_measures import MEASURES, Measures, measure_language

__all__ = ["MEASURES", "Measure", "Measures", "Undefined", "measure_language"]
