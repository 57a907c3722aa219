"""A study with its sentences, its figures and its report."""

from collections.abc import Mapping, Sequence
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pandas as pd

from gamebias.analysis.conditions import Condition
from gamebias.analysis.dictionaries import dictionary_table
from gamebias.analysis.loading import analyse
from gamebias.analysis.results import Analysis, Choices
from gamebias.analysis.where import Where, read_where
from gamebias.errors import GamebiasError
from gamebias.report import cautions
from gamebias.report.answers import Answer, find_answers
from gamebias.report.claims import annotated
from gamebias.report.flags import Flag, flags_of
from gamebias.study_plan import StudyPlan
from gamebias.words import listed

if TYPE_CHECKING:
    from matplotlib.figure import Figure


class Study(Analysis):
    """A study's runs, with the tables, verdicts and figures of its report.

    Get one from `load_study` or `launch`. These are DataFrames:

    - `runs` has a row for each run, and `summary` each condition's means.
    - `comparisons` has the tests and their verdicts, and `claims` the result of each claim.
    - `curves()` has every evaluation, and `language(run)` the messages of one run.
    """

    @property
    def flags(self) -> dict[Condition, list[Flag]]:
        return flags_of(self)

    @property
    def claims(self) -> pd.DataFrame:
        """The plan's claims with their results, and the paper's where it has those settings."""
        return annotated(self)

    @property
    def problems(self) -> pd.DataFrame:
        """The runs that are unfinished, failed, damaged, duplicated or collapsed."""
        return cautions.problem_table(self)

    @property
    def dictionary(self) -> pd.DataFrame:
        """dictionary.csv: the words of each condition's typical language."""
        return dictionary_table(self)

    @cached_property
    def cautions(self) -> list[str]:
        """What a reader should know before relying on the verdicts."""
        return cautions.cautions(self)

    @cached_property
    def answers(self) -> list[Answer]:
        """Each pair's verdicts in sentences."""
        return find_answers(self)

    @property
    def figure_names(self) -> list[str]:
        from gamebias.report.figures import charts  # matplotlib loads only when it is needed

        return [chart.name for chart in charts(self)]

    def figure(self, name: str) -> "Figure":
        """One of the report's figures, to show, restyle or save."""
        from gamebias.report.figures import charts

        for chart in charts(self):
            if chart.name == name:
                return chart.figure()
        names = listed(self.figure_names, 30)
        raise GamebiasError(f"There is no figure '{name}'. This study has {names}.")

    def write_report(self, out: str | Path) -> Path:
        """Write the report's files into the folder `out`, and return the path of its page."""
        from gamebias.report.files import write_report

        return write_report(self, Path(out).expanduser())


def load_study(
    *paths: str | Path,
    where: Where | None = None,
    baseline: str | None = None,
    margins: Mapping[str, float] | None = None,
    level: float = 0.95,
    primary: Sequence[str] = (),
    claims: Sequence[Any] = (),
    sequential: Mapping[str, int] | None = None,
) -> Study:
    """Read one or more study folders. A run that is in several counts once.

    `where` keeps the runs with a value, or one of a list of values, of each key, as in
    `{"seed": range(5)}`. It also takes the command's words, as in `"train_score>=0.99"`.
    `baseline` names the condition to compare the others with. `margins` replaces margins of
    equivalence, by measure. `level` is that of the intervals, and tests are at 1 − level.
    `primary`, `claims` and `sequential` take the place of those in the study's plan.
    """
    values, bounds = read_where(where)
    plan = StudyPlan.of({"primary": primary, "claims": claims, "sequential": sequential})
    folders = list(map(Path, paths))
    choices = Choices(folders, values, baseline, dict(margins or {}), level, plan, bounds)
    return analyse(choices, Study)
