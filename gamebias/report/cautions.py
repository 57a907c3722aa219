"""What could mislead a reader of a whole study: missing runs, edited data, mixed versions."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterator

import pandas as pd

from gamebias.analysis import failures
from gamebias.analysis.collect import MACHINERY, Problem
from gamebias.analysis.conditions import Condition
from gamebias.analysis.results import Analysis
from gamebias.analysis.run_result import Result
from gamebias.config import Target
from gamebias.metrics.vector_messages import NOT_SYMBOLS
from gamebias.report.channel_words import lacking_channel_scores
from gamebias.report.flags import Flag, flags_of, sentences
from gamebias.report.planning import plan_cautions
from gamebias.words import count, listed


def problems(study: Analysis) -> list[Problem]:
    found, damaged = [], []
    for condition in study.requested:
        shared = _never_defined(condition)
        for result in condition.results:
            name = f"{result.run} ({condition.name})"
            damaged += [Problem(name, "damaged", sentence) for sentence in result.damage]
            if failures.has_diverged(result):
                found.append(Problem(name, "failed", f"{result.record.error} It ranks last."))
            elif missing := _missing(result):
                status = "unfinished" if result.status in ("done", "damaged") else result.status
                found.append(
                    Problem(name, status, f"{result.record.error or ''} {missing}".strip())
                )
            elif result.record.status == "failed":
                found.append(Problem(name, "failed", result.record.error or ""))
            if result.is_trained and result.record.training and condition.kind != "reference":
                if result.has_collapsed:
                    detail = "Every meaning has the same message, so its topsim counts as 0."
                    found.append(Problem(name, "collapsed", detail))
                elif undefined := _undefined(result).items() - shared.items():
                    detail = " ".join(f"{k}: {why.rstrip('.')}." for k, why in sorted(undefined))
                    found.append(Problem(name, "undefined", detail))
    return found + damaged + study.skipped


def _undefined(result: Result) -> dict[str, str]:
    """That vectors have no measure of symbols is nobody's fault, and is said elsewhere."""
    reasons = result.record.training.undefined if result.record.training else {}
    return {name: why for name, why in reasons.items() if why != NOT_SYMBOLS}


def _never_defined(condition: Condition) -> dict[str, str]:
    """The measures that all of its runs lack for one reason. No one run needs attention then."""
    each = [_undefined(result) for result in condition.finished if not result.has_collapsed]
    if not each or condition.kind == "reference":
        return {}
    return {name: why for name, why in each[0].items() if all(r.get(name) == why for r in each)}


def _without_values(study: Analysis) -> Iterator[str]:
    measures: dict[tuple[str, str], list[str]] = defaultdict(list)
    for condition in study.conditions:
        for name, why in _never_defined(condition).items():
            label = study.measures[name].label if name in study.measures else name
            measures[condition.name, why.rstrip(".")].append(label)
    conditions = defaultdict(list)
    for (name, why), labels in measures.items():
        conditions[listed(labels), why].append(name)
    for (lacking, why), names in conditions.items():
        where = "" if len(names) == len(study.conditions) else f" for {listed(names)}"
        yield f"There is no value of {lacking}{where}, because {why}."


def problem_table(study: Analysis) -> pd.DataFrame:
    return pd.DataFrame(problems(study), columns=list(Problem._fields))


def unfinished(study: Analysis) -> str | None:
    """What to say first, if results that were asked for are missing."""
    results = [result for condition in study.unselected.requested for result in condition.results]
    unread = len({problem.run for problem in study.skipped if problem.problem == "damaged"})
    lacking = (r for r in results if _missing(r) or r.damage)
    tally = Counter(result.status.replace("done", "incomplete") for result in lacking)
    tally += Counter(damaged=unread)
    if not tally:
        return None
    return (
        f"This study is unfinished: results are missing from {tally.total():,} of "
        f"{count(len(results) + unread, 'run')} "
        f"({listed([f'{n} {status}' for status, n in tally.items()])}). "
        "Each n counts only what has finished."
    ) + (" The same launch restores what is damaged." if "damaged" in tally else "")


def cautions(study: Analysis, said: Collection[Flag] = ()) -> list[str]:
    """All of them, but for the flags that have been `said` beside verdicts."""
    flags = (flag for c in study.conditions for flag in flags_of(study)[c] if flag not in said)
    found = [unfinished(study), *gravest(study), *_editions(study), *sentences(flags)]
    found += [*lacking_channel_scores(study), *_without_values(study)]
    return [caution for caution in (*found, *_runs(study), *_pooling(study)) if caution]


def gravest(study: Analysis) -> list[str]:
    """Those on the whole study that stand on the first screen."""
    found = [*_selected(study), *plan_cautions(study)]
    return [*found, *_below_the_floor(study), *_all_diverged(study)]


def dropped(study: Analysis, names: Collection[str]) -> str:
    """What a rule on outcomes took from these conditions. It is empty if it took nothing."""
    if study.selection is None:
        return ""
    counts = study.selection.counts
    if not (own := counts[counts["condition"].isin(list(names))])["dropped"].any():
        return ""
    lost = [f"{r.dropped} of {r.runs} of {r.condition}" for r in own.itertuples()]
    return (
        f"Only runs with {listed(study.selection.rules)} are kept, which drops "
        f"{listed(lost, len(lost))}. That biases a comparison, since a condition that often does "
        "badly is judged by its best runs."
    )


def _selected(study: Analysis) -> Iterator[str]:
    if study.selection is None:
        return
    if not (sentence := dropped(study, list(study.selection.counts["condition"]))):
        yield f"Only runs with {listed(study.selection.rules)} are kept, which drops none."
        return
    if study.selection.emptied:
        sentence += f" No run of {listed(study.selection.emptied)} is left."
    kept, everything = (_primary_verdicts(each) for each in (study, study.unselected))
    if shared := kept.keys() & everything.keys():
        changed = sum(kept[test] != everything[test] for test in shared)
        sentence += f" With all runs, {changed} of {count(len(shared), 'verdict')} would differ."
    yield sentence


def _primary_verdicts(study: Analysis) -> dict[tuple, str]:
    tests = study.comparisons.query("family == 'primary'")
    return tests.set_index(["measure", "a", "b"])["verdict"].to_dict()


def _below_the_floor(study: Analysis) -> Iterator[str]:
    tests = study.comparisons.query("family == 'primary' and test != 'none'")
    if not (few := tests.dropna(subset="fewest_seeds")).empty:
        unit = few["unit"].iloc[0]
        which = "any" if len(few) == len(tests) else f"{len(few):,}"
        yield (
            f"This study has {count(len(tests), 'primary test')} of pairs, and too few {unit}s to "
            f"decide {which} of them. That takes at least {few['fewest_seeds'].max():,} {unit}s a "
            "condition."
        )


def _all_diverged(study: Analysis) -> Iterator[str]:
    lost = [c.name for c in study.requested if not c.finished and failures.ended(c)]
    if lost:
        yield f"Every run of {listed(lost)} diverged, so there are no numbers to compare."


def _missing(result: Result) -> str:
    """What has not been done yet, as opposed to what was done and then damaged."""
    if failures.has_diverged(result):
        return ""
    if result.record.training is None:
        return "It has not finished training, and is left out."
    if result.longer:
        return f"It is reported at {result.epochs:,} epochs, of the {result.longer:,} now asked."
    targets = [Target(t.target, t.at) for t in result.record.transfers.values() if t.score is None]
    return f"It lacks the transfer to {listed(targets)}." if targets else ""


def _editions(study: Analysis) -> Iterator[str]:
    readers = defaultdict(list)
    for condition in study.requested:
        if condition.edition:
            readers[condition.edition.file, condition.edition.is_renamed].append(condition.name)
    for (file, is_renamed), names in readers.items():
        how = ", though only in its names or layout" if is_renamed else ""
        yield (
            f"The data file {file} changed between launches{how}. The runs on each version are "
            f"kept apart: {listed(names)}."
        )


def _runs(study: Analysis) -> Iterator[str]:
    if single := [c.name for c in study.conditions if len(failures.ended(c)) == 1]:
        yield f"With a single seed, no test is possible for {listed(single)}."
    if unsplit := [c.name for c in study.conditions if not c.has_test_split]:
        order = " Their expressivity cannot be judged." if study.has_transfers else ""
        yield (
            f"With split=none nothing is held out, so there are no held-out scores for "
            f"{listed(unsplit)}. Their scores are on the items that were learned.{order}"
        )
    own = [result for condition in study.conditions for result in condition.finished]
    if stopped := sum(bool(result.stopped) for result in own):
        yield (
            f"A rule ended the training or a transfer in {stopped:,} of {count(len(own), 'run')}. "
            "Such a stage counts with its last evaluation, and its curve is drawn level after it."
        )
    if copies := sum(problem.problem == "duplicate" for problem in study.skipped):
        yield f"{count(copies, 'duplicate run')} counted once."
    if copies := sum(problem.problem == "conflict" for problem in study.skipped):
        yield (
            f"{count(copies, 'run')} came twice with different numbers. Of each, the copy that has "
            "finished more is used, or else the first."
        )
    notes = (note for c in study.conditions for r in c.results for note in r.record.notes)
    yield from dict.fromkeys(notes)


def _pooling(study: Analysis) -> Iterator[str]:
    mixed = [
        f"{key}{'' if key in MACHINERY else ' version'} ({listed(values)})"
        for key, values in study.versions.items()
        if len(values) > 1
    ]
    if mixed:
        yield f"These runs differ in {listed(mixed, len(mixed))}, yet are used together."
    own = [r for c in study.conditions if c.kind != "reference" for r in c.results]
    if len({result.config.get("headline") for result in own}) > 1:
        yield "These runs ask for different headlines. The verdicts use topsim (Pearson)."
    uneven = [
        c.name
        for c in study.conditions
        if len({result.config.get("train", {}).get("eval_every") for result in c.finished}) > 1
    ]
    if uneven:
        yield f"The runs of {listed(uneven)} were evaluated at different epochs (train.eval_every)."
    for measure in study.measures.values():
        if measure.is_transfer and measure.name != f"transfer_{measure.target}":
            yield (
                f"The transfer to {measure.target} was run with other settings too, which are "
                f"kept apart as {measure.name}. A pair's verdict uses the latest that both have."
            )
