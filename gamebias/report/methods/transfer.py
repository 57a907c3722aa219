"""The paragraph on the new listeners that each language was taught to."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence

from gamebias.analysis.results import Analysis
from gamebias.analysis.run_result import Result
from gamebias.analysis.study_measures import StudyMeasure
from gamebias.report.methods import parts
from gamebias.report.methods.holders import attributed, conditions_named, whole_list
from gamebias.report.methods.training import length_sentence, of_each_run, precision

TRANSFER = "gamebias.training.build.transfer_for"
OF_LISTENER = ("listener", "hidden_size", "embedding_size")


def sentences(study: Analysis) -> Iterator[str]:
    results = [result for condition in study.conditions for result in condition.finished]
    transfers = {
        str(measure.game): (measure, done)
        for measure in study.measures.values()
        if measure.key and measure.column == "test_score"
        if (done := [result for result in results if measure.key in result.curves])
    }
    if not transfers:
        return
    yield (
        f"To test a language in transfer to {whole_list(list(transfers))}, we froze it and trained "
        "new listeners on it."
    )
    names = [condition.name for condition in study.conditions]
    trained = [condition for condition in study.conditions if condition.kind == "trained"]
    games = {tuple(parts.of_group(c.finished[0], "game")): c.name for c in reversed(trained)}
    said: dict[str, list[list[str]]] = {}
    for label, (measure, done) in transfers.items():
        having = [c.name for c in study.conditions if set(c.finished) & set(done)]
        if having != names:
            yield f"The transfer to {label} was made only in {conditions_named(having, names)}."
        lasts = [int(result.curves[measure.key]["epoch"].iloc[-1]) for result in done]
        length = length_sentence(lasts, measure.settings["epochs"], "transfer")
        runs = {r: [*_of_transfer(r, measure, games), length] for r in done}
        said |= _by_kind_of_condition(label, runs, study)
    yield from attributed(said, _transfers_named, "transfer")
    yield from of_each_run(study.conditions, precision)


def _by_kind_of_condition(
    label: str, runs: dict[Result, list[str]], study: Analysis
) -> dict[str, list[list[str]]]:
    """A transfer is described apart where it needs other words, as for pictures beside vectors."""
    kinds: dict[str, dict[str, list[list[str]]]] = defaultdict(dict)
    for condition in study.conditions:
        if said := [runs[result] for result in condition.finished if result in runs]:
            kinds[re.sub(r"[\d,.]+", "", " ".join(said[0]))][condition.name] = said
    return {
        f"{label} (for {whole_list(list(own))})" if len(kinds) > 1 else label: [
            run for said in own.values() for run in said
        ]
        for own in kinds.values()
    }


def _transfers_named(some: Sequence[str], everyone: Sequence[str]) -> str:
    return f"the transfer{'s' if len(some) > 1 else ''} to {whole_list(some)}"


def _of_transfer(
    result: Result, measure: StudyMeasure, games: dict[tuple[str, ...], str]
) -> list[str]:
    """`games` has a condition for each game that has been described already."""
    key = str(measure.key)
    settings, facts = dict(result.record.transfers[key].settings), parts.facts_of(result, key)
    game = settings.pop("game")
    name, *sizes = (settings.pop(each, None) for each in OF_LISTENER)
    given = {option: size for option, size in zip(OF_LISTENER[1:], sizes, strict=True) if size}
    listener = parts.built_in_agent(str(name), **given)
    del settings["epochs"]
    settings["at"] = measure.at
    of_game = parts.recorded(result, f"transfer/{key}/game") or parts.of_part("game", game, facts)
    if condition := games.get(tuple(of_game)):
        which = f" of {condition}" if len(games) > 1 else ""
        of_game = [f"The game was the same as in the training{which}."]
    of_listener = parts.recorded(result, f"transfer/{key}/listener")
    return [
        *of_game,
        *(of_listener or parts.of_agent(listener, "listener", False, facts)),
        *parts.of_settings(TRANSFER, "transfer", settings, facts),
    ]
