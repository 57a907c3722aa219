"""How compositional a language is. NumPy only."""

from gamebias.metrics.measures import MEASURES, Measures, measure_language

__all__ = ["MEASURES", "Measures", "measure_language"]
