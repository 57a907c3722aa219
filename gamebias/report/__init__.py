"""From tables of numbers to sentences, figures, LaTeX and the page. Nothing here needs torch."""

from gamebias.report.study import Study, load_study

__all__ = ["Study", "load_study"]
