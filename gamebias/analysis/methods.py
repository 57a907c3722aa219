"""A methods paragraph, from the settings that the runs really had."""

from collections.abc import Iterable, Sequence
from typing import Any

from gamebias.analysis.conditions import Condition, shown
from gamebias.analysis.study import Study
from gamebias.analysis.wording import count, listed, percent
from gamebias.config import Transfer

IN_WORDS = {
    "meanings": "the meanings of the imported languages",
    "given": "given with the languages",
}
SCHEDULES: dict[str, Any] = {"channel.decay": 1, "channel.anneal_epochs": 0}
OFF = SCHEDULES | {"channel.eos": False, "channel.length_cost": 0, "channel.noise": 0}
OFF |= {"channel.reward": "loss", "channel.baseline": "item", "channel.entropy_of": "all"}
OFF |= {"game.score_pool": "split", "split.validation_fraction": 0}
PLAIN = {"protocol": "pair", "optimiser": "adam", "listener": "as the agent"}
IN_A_SENTENCE = {"train.epochs", "train.lr", "train.batch_size", "train.eval_every"}


def methods(study: Study) -> str:
    return " ".join([*_design(study), *_transfer(study), *_statistics(study)])


def _design(study: Study) -> Iterable[str]:
    conditions = study.conditions
    sizes = _either(count(len({c.unit_of(r) for r in c.finished}), c.unit) for c in conditions)
    names = listed([c.name for c in conditions])
    each = " each" if len(conditions) > 1 else ""
    yield f"We studied {count(len(conditions), 'condition')} ({names}), with {sizes}{each}."
    data = [r.record.data for c in conditions for r in c.finished]
    yield (
        f"The dataset was {_parts(conditions, 'dataset')}. Its split was "
        f"{_parts(conditions, 'split')}, with {_span(d.train for d in data)} items for training "
        f"and {_span(d.test for d in data)} held out."
    )
    if trained := [c for c in conditions if c.kind == "trained"]:
        epochs, lr, batch = (
            _either(f"{c.settings[f'train.{key}']:,}" for c in trained)
            for key in ("epochs", "lr", "batch_size")
        )
        games, agents = _parts(trained, "game"), _parts(trained, "agent")
        yield f"The game was {games}, and the agents were {agents}."
        if speaking := [c for c in trained if not c.is_taught]:
            yield f"The channel was {_parts(speaking, 'channel')}."
        if taught := [c for c in trained if c.is_taught]:
            yield f"A fixed language, {_parts(taught, 'language')}, took the sender's place."
        for group in ("listener", "protocol"):
            if any(c.settings[group] != PLAIN[group] for c in trained):
                yield f"The {group} was {_parts(trained, group)}."
        is_adam = all(c.settings["optimiser"] == "adam" for c in trained) and not any(
            key.startswith("optimiser.") for c in trained for key in c.changed
        )
        yield (
            f"The agents trained for {epochs} epochs with "
            f"{'Adam' if is_adam else _parts(trained, 'optimiser')} (learning rate {lr}, batch "
            f"size {batch})."
        )
        keys = {key for c in trained for key in c.changed if key.startswith("train.")}
        further = [
            {k: v for k, v in c.settings.items() if k in keys - IN_A_SENTENCE} for c in trained
        ]
        if options := _options(further, "train.").strip(" ()"):
            yield f"Training also had these settings: {options}."
    for kind, words in (("imported", "were imported"), ("reference", "were built as references")):
        if given := [c.name for c in conditions if c.kind == kind]:
            yield f"The languages of {listed(given)} {words}, not trained."
    correlation = "Pearson" if study.headline == "topsim" else "Spearman"
    yield (
        f"Compositionality is topographic similarity (topsim): the {correlation} correlation "
        "between the distances of meanings and the edit distances of their messages."
    )


def _transfer(study: Study) -> Iterable[str]:
    if not (targets := study.targets):
        return
    games = listed(
        [f"{t.label.removeprefix('transfer to ')} ({study.score_name(t)})" for t in targets]
    )
    plain, always = Transfer().to_dict(), ("epochs", "batch_size", "lr", "hidden_size")
    settings = [
        {k: v for k, v in t.settings.items() if k in always or v != plain.get(k)} for t in targets
    ]
    kind = _either(each.pop("listener", "LSTM") for each in settings)
    listener = _options(settings, "", skip=("game", "eval_every"))
    yield (
        f"To measure expressivity, each language was frozen and a fresh {kind} listener{listener} "
        f"was trained on each target game, then scored on the held-out items: {games}."
    )


def _statistics(study: Study) -> Iterable[str]:
    yield "A run's value of a measure is its mean over the evaluations in the last tenth of epochs."
    if any(c.has_generations for c in study.conditions):
        yield "With several generations, only the evaluations at their ends count."
    if any(result.stopped for c in study.conditions for result in c.finished):
        yield "Where a rule ended a training, its last evaluation counts instead."
    tests = study.comparisons[study.comparisons["test"] != "none"]
    tests = tests[tests["family"] != "exploratory"]
    if tests.empty:
        yield "No statistical test was possible."
        return
    level = study.choices.level
    kinds = {"paired": "t-tests paired by seed", "welch": "Welch's t-tests"}
    used = " or, where seeds and splits did not match, ".join(
        words for test, words in kinds.items() if test in set(tests["test"])
    )
    families = [
        f"{count(n, 'test')} of topsim and transfer"
        + (" against the references, as a family of their own" if family == "references" else "")
        for family, n in tests.groupby("family").size().items()
    ]
    margins = tests[["measure", "margin"]].drop_duplicates().to_numpy()
    yield (
        f"Conditions were compared with two-sided {used}, with the "
        f"{' or the '.join(tests['unit'].unique())} as the unit, at the {percent(1 - level)} level "
        f"and with {percent(level)} intervals. Holm's correction covered {listed(families)}. "
        "Equivalence was tested with two one-sided tests, with a Holm's correction of their own "
        "over the same comparisons, at margins of "
        f"{listed([f'{margin:g} for {study.measures[name].label}' for name, margin in margins])}."
    )
    if study.targets:
        yield (
            "Following Definition 4.1 of Guo et al. (2020), a language is more expressive than "
            "another if it is non-inferior on every target game and higher on at least one. "
            "The tests of non-inferiority shared the correction of the tests of equivalence."
        )


def _parts(conditions: Sequence[Condition], group: str) -> str:
    return " or ".join(
        IN_WORDS.get(name)
        or name
        + _options([c.settings for c in conditions if c.settings[group] == name], f"{group}.")
        for name in dict.fromkeys(c.settings[group] for c in conditions)
    )


def _options(settings: Sequence[dict[str, Any]], prefix: str, skip: tuple[str, ...] = ()) -> str:
    keys = dict.fromkeys(
        key
        for each in settings
        for key in each
        if key.startswith(prefix) and not key.startswith(skip) and _has_effect(key, each)
    )
    options = [
        key.removeprefix(prefix).replace("_", " ")
        + f" {_either(shown(key, each[key]) for each in settings if key in each)}"
        for key in keys
    ]
    return f" ({'; '.join(options)})" if options else ""


def _has_effect(key: str, settings: dict[str, Any]) -> bool:
    if key in OFF:
        return bool(settings[key] != OFF[key])
    if key == "channel.min_temperature":
        return any(settings.get(k, OFF[k]) != OFF[k] for k in SCHEDULES)
    return settings[key] not in (None, [], {})


def _either(values: Iterable[str]) -> str:
    *others, last = dict.fromkeys(values)
    return f"{', '.join(others)} or {last}" if others else last


def _span(values: Iterable[int]) -> str:
    distinct = sorted(set(values))
    return f"{distinct[0]:,}" + (f" to {distinct[-1]:,}" if len(distinct) > 1 else "")
