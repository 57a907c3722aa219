"""What could mislead a reader of a whole study: missing runs, edited data, mixed versions."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterator
from typing import TYPE_CHECKING

from gamebias.analysis.collect import MACHINERY, Problem, Result
from gamebias.analysis.flags import Flag, sentences
from gamebias.analysis.wording import count, listed

if TYPE_CHECKING:
    from gamebias.analysis.study import Study


def problems(study: "Study") -> list[Problem]:
    found = []
    for condition in study.requested:
        for result in condition.results:
            name = f"{result.run} ({condition.name})"
            if missing := _missing(result):
                status = "unfinished" if result.status == "done" else result.status
                found.append(
                    Problem(name, status, f"{result.record.error or ''} {missing}".strip())
                )
            elif result.status == "failed":
                found.append(Problem(name, "failed", result.record.error or ""))
            if result.is_trained and result.record.training and condition.kind != "reference":
                if result.has_collapsed:
                    detail = "Every meaning has the same message, so there is no topsim."
                    found.append(Problem(name, "collapsed", detail))
                elif undefined := result.record.training.undefined:
                    detail = " ".join(f"{k}: {why.rstrip('.')}." for k, why in undefined.items())
                    found.append(Problem(name, "undefined", detail))
    return found + study.skipped


def unfinished(study: "Study") -> str | None:
    """One sentence, if results that were asked for are missing."""
    results = [result for condition in study.requested for result in condition.results]
    tally = Counter(r.status.replace("done", "incomplete") for r in results if _missing(r))
    tally += Counter(p.problem for p in study.skipped if p.problem == "damaged")
    if not tally:
        return None
    return (
        f"This study is unfinished: results are missing from {tally.total():,} of "
        f"{count(len(results) + tally['damaged'], 'run')} "
        f"({listed([f'{n} {status}' for status, n in tally.items()])}). "
        "Each n counts only what has finished."
    )


def cautions(study: "Study", said: Collection[Flag] = ()) -> list[str]:
    """All of them, but for the flags that have been `said` beside verdicts."""
    flags = (flag for c in study.conditions for flag in study.flags[c] if flag not in said)
    found = [unfinished(study), *_editions(study), *sentences(flags)]
    return [caution for caution in (*found, *_runs(study), *_pooling(study)) if caution]


def _missing(result: Result) -> str:
    if not result.is_trained:
        return "It has not finished training, and is left out."
    if result.longer:
        return f"It is reported at {result.epochs:,} epochs, of the {result.longer:,} now asked."
    targets = [t.target for key, t in result.record.transfers.items() if key not in result.curves]
    return f"It lacks the transfer to {listed(targets)}." if targets else ""


def _editions(study: "Study") -> Iterator[str]:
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


def _runs(study: "Study") -> Iterator[str]:
    if single := [c.name for c in study.conditions if len(c.finished) == 1]:
        yield f"With a single seed, no test is possible for {listed(single)}."
    if copies := sum(problem.problem == "duplicate" for problem in study.skipped):
        yield f"{count(copies, 'duplicate run')} counted once."
    if copies := sum(problem.problem == "conflict" for problem in study.skipped):
        yield (
            f"{count(copies, 'run')} came twice with different numbers. Of each, the copy that has "
            "finished more is used, or else the first."
        )
    notes = (note for c in study.conditions for r in c.results for note in r.record.notes)
    yield from dict.fromkeys(notes)


def _pooling(study: "Study") -> Iterator[str]:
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
        if len({len(result.curves[None]) for result in c.finished}) > 1
    ]
    if uneven:
        yield f"The runs of {listed(uneven)} were evaluated at different epochs (train.eval_every)."
    for measure in study.measures.values():
        if measure.is_transfer and measure.name != f"transfer_{measure.target}":
            yield (
                f"The transfer to {measure.target} was run with other settings too, which are "
                f"kept apart as {measure.name}. A pair's verdict uses the latest that both have."
            )
