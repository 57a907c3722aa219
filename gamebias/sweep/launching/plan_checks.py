"""Refuse a plan or a description that names a measure or a condition that no run will have."""

from collections.abc import Sequence
from contextlib import suppress

from gamebias.analysis.collect import describe
from gamebias.analysis.conditions import find_conditions
from gamebias.analysis.labels import OF_LEARNING
from gamebias.config import LINK, RunConfig
from gamebias.errors import GamebiasError
from gamebias.measures import ALWAYS, OF_CLASSES, WEIGHTED
from gamebias.metrics.vector_messages import OF_VECTORS
from gamebias.options import suggest
from gamebias.store import find_runs
from gamebias.study_description import Description
from gamebias.study_plan import StudyPlan

DETAILS = ("score", "attribute_accuracy", "exact_match")


def check_plan(plan: StudyPlan, configs: Sequence[RunConfig], conditions: Sequence[str]) -> None:
    """`conditions` are those of the experiment, of which a launch may run only some."""
    if plan.measures:
        _check_measures(plan, configs)
    if plan.claims:
        sides = [side for claim in plan.claims for side in (claim.a, claim.b)]
        _check_conditions(sides, "A claim", configs, set(conditions))
    if plan.sequential and len(configs) < 2 * plan.sequential.max:
        raise GamebiasError(
            "seeds=sequential adds seeds until conditions can be told apart, so it needs at least "
            "two. Sweep something, as in game=referential,reconstruction."
        )


def check_description(
    description: Description, configs: Sequence[RunConfig], conditions: Sequence[str]
) -> None:
    if description.about:
        _check_conditions(list(description.about), "about", configs, set(conditions))


def _check_measures(plan: StudyPlan, configs: Sequence[RunConfig]) -> None:
    known, stems = {*OF_LEARNING, "synchronisation"}, set[str]()
    known |= {f"{split}_{detail}" for split in ("train", "test") for detail in DETAILS}
    for config in (config for config in configs if config.seed == configs[0].seed):
        measures = (*ALWAYS, *OF_CLASSES, *config.further_measures)
        if config.train.of_items or config.dataset.name == "meanings":
            measures += WEIGHTED
        channel = config.channel.factory
        if config.language is None and getattr(channel, "sends_vectors", False):
            measures = tuple(m for m in measures if m.name in OF_VECTORS or not m.is_builtin)
        if config.trains and (config.link or not config.channel.is_builtin):
            known |= {"train_channel_score", "test_channel_score"}
        known |= {m.column_name(part) for m in measures for part in ("", *m.parts)}
        if config.train.of_items and config.trains:
            known.add("weighted_score")
        stems |= {f"{measure.name}_" for measure in config.further_measures}
        for label, at in config.transfers().values():
            name = f"transfer_{label}" + (f"_at_{at}" if at else "")
            known |= {name, *(f"{column}_{name}" for column in (*OF_LEARNING, *DETAILS[1:]))}
            known |= {f"peak_{name}"}
            if any(getattr(config.transfer, key) for key in LINK):
                known |= {f"channel_score_{name}", f"train_channel_score_{name}"}
        if not all(game.is_builtin for game in (config.game, *config.targets.values())):
            stems |= {"test_", "train_"}  # its details are known only once it has played
            known |= {name for name in plan.measures if "_transfer_" in name}
    for name in plan.measures:
        if name not in known and not name.startswith(tuple(stems)):
            raise GamebiasError(
                f"These runs will have no measure '{name}', which primary, claims or margins "
                f"names. {suggest(name, known)}"
            )


def _check_conditions(
    named: Sequence[str], naming: str, configs: Sequence[RunConfig], names: set[str]
) -> None:
    """A condition without a name of its own is called by the settings that set it apart."""
    names |= {config.condition for config in configs if config.condition}
    words = {part.name for c in configs if not c.condition for part in c.parts.values()}
    words |= {c.precision for c in configs if not c.condition}
    words |= {str(c.language.options.get("label")) for c in configs if c.language}
    with suppress(GamebiasError):  # a new study has no runs
        stored = [result for run in find_runs(configs[0].study_dir) if (result := describe(run)[0])]
        names |= {condition.name for condition in find_conditions(stored)}
    for side in named:
        is_made_up = words and all(word in words or "=" in word for word in side.split())
        if side not in names | words and not is_made_up:
            hint = suggest(side, names or words)
            raise GamebiasError(f"{naming} names '{side}', which is no condition. {hint}")
