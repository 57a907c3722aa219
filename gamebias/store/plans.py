"""plan.json: every plan that a study has had, and how many of its runs had begun by then."""

import json
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from gamebias.errors import GamebiasError
from gamebias.files import write_text
from gamebias.store.damage import reading
from gamebias.store.record import now
from gamebias.store.run import find_runs
from gamebias.study_plan import StudyPlan

PLAN = "plan.json"


class Stated(NamedTuple):
    plan: StudyPlan
    time: str
    runs_begun: int


def read_plans(study: Path) -> list[Stated]:
    """The earliest first."""
    if not (path := study / PLAN).exists():
        return []
    with reading(path):
        entries = json.loads(path.read_bytes())
        return [Stated(StudyPlan.of(e), str(e["time"]), int(e["runs_begun"])) for e in entries]


def plan_after(study: Path, asked: StudyPlan) -> StudyPlan:
    """The plan that a launch which states `asked` would put in force."""
    return next((s.plan for s in read_plans(study)[::-1]), StudyPlan()).updated(asked)


def state_plan(study: Path, asked: StudyPlan) -> None:
    if (plan := plan_after(study, asked)) == plan_after(study, StudyPlan()):
        return
    begun = 0
    with suppress(GamebiasError):  # a new study has no runs
        begun = sum(
            r.has_results or bool(getattr(r.sound_record(), "started", None))
            for r in find_runs(study)
        )
    history = [*read_plans(study), Stated(plan, now(), begun)]
    entries = [{"time": s.time, "runs_begun": s.runs_begun} | s.plan.to_dict() for s in history]
    write_text(study / PLAN, json.dumps(entries, indent=1, ensure_ascii=False) + "\n")
