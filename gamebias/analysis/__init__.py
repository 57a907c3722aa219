"""From run folders to statistics, figures and a report. Nothing here needs torch."""

from gamebias.analysis.study import Study, load_study

__all__ = ["Study", "load_study"]
