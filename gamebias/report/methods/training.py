"""The paragraphs on the conditions, the game, the agents and the course of their training."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from statistics import median

from gamebias.analysis import failures
from gamebias.analysis.conditions import Condition
from gamebias.analysis.protocol_records import summary_of
from gamebias.analysis.results import Analysis
from gamebias.analysis.run_result import Result
from gamebias.config import LINK, stored_items
from gamebias.part_sentences import built_in_template, sentences
from gamebias.report.methods import parts
from gamebias.report.methods.holders import attributed, whole_list
from gamebias.store.folder import TRANSCRIPTS
from gamebias.words import count

TRAINING = "gamebias.training.build.training_for"
FREQUENCIES = "gamebias.datasets.frequencies.with_frequencies"
LINKS = ("gamebias.channels.links.symbol_link", "gamebias.channels.links.vector_link")
# Keys that are said from the runs themselves or with the items, or that change no result.
SAID_APART = ("epochs", "frequencies", "ranks", "snapshot_every")
MEASURED = ("distance",)  # the option of a built-in dataset that is said with the measures


def design(study: Analysis) -> Iterator[str]:
    conditions = study.conditions
    names = whole_list([condition.name for condition in conditions])
    yield f"We studied {count(len(conditions), 'condition')}: {names}."
    sizes = {c.name: [[f"There {_were(failures.size(c), c.unit)}."]] for c in conditions}
    is_alike = len({str(size) for size in sizes.values()}) == 1
    if is_alike and len(conditions) > 1:
        yield f"Each had {count(failures.size(conditions[0]), conditions[0].unit)}."
    else:
        yield from attributed(sizes)
    if waiting := sum(len(c.results) - len(failures.ended(c)) for c in study.requested):
        yield f"We left out {count(waiting, 'further run')} that had no results."
    yield from of_each_run(conditions, _items)
    yield from of_each_run(conditions, _given_language)
    if 0 < len(trained := _trained(study)) < len(conditions):
        yield f"Agents were trained only in {whole_list([c.name for c in trained])}, as follows."


def game(study: Analysis) -> list[str]:
    trained = _trained(study)
    return [
        *of_each_run(trained, lambda result: parts.of_group(result, "game")),
        *of_each_run(trained, _channel),
    ]


def agents(study: Analysis) -> list[str]:
    return of_each_run(_trained(study), _agents)


def course(study: Analysis) -> list[str]:
    trained = _trained(study)
    groups: dict[tuple[int, bool], list[Result]] = defaultdict(list)
    for result in (result for condition in trained for result in condition.finished):
        train = result.config["train"]
        has_rule = train["stop_at"] is not None or bool(train["patience"])
        groups[result.epochs, has_rule].append(result)
    lengths: dict[Result, str] = {}
    for (limit, _), results in groups.items():
        lasts = [r.record.training.last_epoch for r in results if r.record.training]
        lengths |= dict.fromkeys(results, length_sentence(lasts, limit, "run"))
    return [
        *of_each_run(trained, _protocol),
        *of_each_run(trained, lambda result: parts.of_group(result, "optimiser")),
        *of_each_run(trained, _learning),
        *of_each_run(trained, lambda result: [lengths[result], *_generations(result)]),
        *_diverged(study),
    ]


def of_each_run(conditions: Sequence[Condition], say: Callable[[Result], list[str]]) -> list[str]:
    return attributed({c.name: [say(result) for result in c.finished] for c in conditions})


def length_sentence(lasts: Sequence[int], limit: int, stage: str) -> str:
    """How long some stages really were, given the epoch at which each ended."""
    if not (early := sum(last < limit for last in lasts)):
        return f"Training lasted {count(limit, 'epoch')}."
    if len(lasts) == 1:
        return f"Training ended early, after {count(lasts[0], 'epoch')} of a possible {limit:,}."
    middle = f"{median(lasts):,.1f}".removesuffix(".0")
    return (
        f"Of {count(len(lasts), stage)} with a limit of {count(limit, 'epoch')}, {early:,} ended "
        f"early, and over all of them the median number of epochs was {middle} (the least was "
        f"{min(lasts):,}, and the most {max(lasts):,})."
    )


def precision(result: Result) -> list[str]:
    is_lower = result.settings["precision"] == "bf16"
    return ["The large matrix products were in bfloat16."] if is_lower else []


def _trained(study: Analysis) -> list[Condition]:
    return [condition for condition in study.conditions if condition.kind == "trained"]


def _diverged(study: Analysis) -> Iterator[str]:
    for condition in study.requested:
        if diverged := sum(map(failures.has_diverged, condition.results)):
            runs = count(len(failures.ended(condition)), "run")
            yield f"In {condition.name}, {diverged:,} of {runs} diverged, and so ended sooner."


def _were(n: int, noun: str) -> str:
    return f"{'was' if n == 1 else 'were'} {count(n, noun)}"


def _items(result: Result) -> list[str]:
    data = result.record.data
    sides = [f"{_were(data.train, 'item')} for training"]
    if data.validation:
        sides.append(f"{data.validation:,} for validation")
    if data.test:
        sides.append(f"{data.test:,} for testing")
    rule = result.config.get("train") or {"frequencies": "uniform"} | stored_items(result.config)
    return [
        *parts.of_group(result, "dataset", _measured(result)),
        *parts.of_group(result, "split"),
        f"There {whole_list(sides)}.",
        *sentences(built_in_template(FREQUENCIES) or "", rule),
    ]


def _measured(result: Result) -> Sequence[str]:
    is_own = not parts.is_built_in(parts.target_of("dataset", result.config["dataset"]))
    return () if is_own else MEASURED


def _given_language(result: Result) -> list[str]:
    if "language" not in result.config:
        return []
    origin = ("path", "label") if result.settings["language"] == "imported" else ()
    found = parts.of_group(result, "language", origin)
    if "train" in result.config:
        found.append("That fixed language took the sender's place, and only listeners learned.")
    return found


def _channel(result: Result) -> list[str]:
    if "language" not in result.config:
        return parts.of_group(result, "channel")
    # A fixed language has only the link of a channel.
    link = {key: result.settings[f"channel.{key}"] for key in LINK} | {"eos": False}
    return [each for target in LINKS for each in sentences(built_in_template(target) or "", link)]


def _agents(result: Result) -> list[str]:
    config, facts = result.config, parts.facts_of(result)
    makers = {"sender": "agent", "listener": "listener" if config["listener"] else "agent"}
    if facts.has_fixed_language:
        del makers["sender"]
    training = result.record.training
    converses = training is not None and TRANSCRIPTS in training.digests
    found = []
    for role, group in makers.items():
        if said := parts.recorded(result, group):
            found += said
        elif converses:  # each player has a sender's module and a listener's, fed by its state
            of_state = replace(facts, images=False)
            whose = f"{role}'s " if config["listener"] else "player's "
            found += parts.of_agent(config[group], f"{whose}speaking part", True, of_state)
            found += parts.of_agent(config[group], f"{whose}listening part", False, of_state)
        else:
            set_keys = parts.set_options(result, group)
            found += parts.of_agent(config[group], role, role == "sender", facts, set_keys)
    return list(dict.fromkeys(found))


def _protocol(result: Result) -> list[str]:
    found = parts.of_group(result, "protocol")
    summary = summary_of(result.record, result.config)
    if summary and summary.skipped_steps:
        skipped = count(summary.skipped_steps, "update")
        found.append(f"Empty lessons caused {skipped} of imitation to be skipped.")
    return found


def _learning(result: Result) -> list[str]:
    train = {key: v for key, v in result.config["train"].items() if key not in SAID_APART}
    return parts.of_settings(TRAINING, "train", train, parts.facts_of(result)) + precision(result)


def _generations(result: Result) -> Iterator[str]:
    training, begun = result.record.training, parts.generations_begun(result)
    if begun > 1 and training:
        cut_short = ", of which the last was cut short" if training.generations < begun else ""
        yield f"A run had {count(begun, 'generation')}{cut_short}."
    summary = summary_of(result.record, result.config)
    if not summary or result.settings["protocol"] == "pair":
        return
    updates = {"sender": summary.sender_updates, "listener": summary.listener_updates}
    inherited = ", counting those of any that it replaced" if begun > 1 else ""
    for role, number in updates.items():
        if number is not None:
            yield f"On average, a {role} had {count(number, 'update')}{inherited}."
