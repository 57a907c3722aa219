"""Keeping apart the numbers of runs that share an id, but not the way that they came about."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

import numpy as np
import pandas as pd

from gamebias.analysis.run_result import VERSION, Result
from gamebias.errors import GamebiasError
from gamebias.store.trained_items import Leak, leak_of
from gamebias.store.versions import StoredCode, are_same, earlier_code, stored_code


def find_leak(result: Result) -> Leak | None:
    """Of a warm start that an earlier release let through. The run's notes then say so."""
    try:
        leak = leak_of(result.run, result.record)
    except GamebiasError as error:
        leak = Leak(False, f"an ancestor cannot be read ({str(error).rstrip('.')})")
    notes = [note for note in result.record.notes if not note.startswith("The warm start comes")]
    if leak:
        way = "" if leak.is_certain else " To have it checked, launch its ancestors and it again."
        notes.append(
            f"A run of {result.run.path.parent.name} has no held-out or validation scores, in its "
            f"own game or in transfers, since {leak.reason}.{way}"
        )
    result.record.notes = notes
    return leak


def without_held_out(curve: pd.DataFrame) -> pd.DataFrame:
    names = [name for name in curve if str(name).startswith(("test_", "validation_"))]
    return curve.assign(**dict.fromkeys(names, np.nan))


def separate_versions(results: Sequence[Result]) -> None:
    """Number the versions of each own part and measure that has several, the earliest first.

    A part's version becomes one of the run's settings. The results of a transfer or a measure
    keep their name in its latest version, and get the number in the others.
    """
    users: dict[str, list[tuple[Result, str, StoredCode]]] = defaultdict(list)
    for result in sorted(results, key=lambda result: result.record.started or ""):
        for use, code in stored_code(result.run, result.record).items():
            users[code.name].append((result, use, code))
        _drop_digests(result)
    for name, uses in users.items():
        numbers = _numbered([code for *_, code in uses])
        if (latest := max(numbers)) == 1:
            continue
        for (result, use, _), number in zip(uses, numbers, strict=True):
            kind, _, rest = use.partition("/")
            if not rest:
                result.settings[f"{kind}.{VERSION}"] = number
                result.record.note(
                    f"The code of {name} was edited between runs. Each version is a condition of "
                    "its own. If only comments changed, launch the study again to join them."
                )
        _join_the_latest(results, name, latest)
        for kind, rename in (("transfer", _rename_transfer), ("measure", _rename_measure)):
            for result, stage, number in _outdated(kind, uses, numbers):
                rename(result, stage, number)


def align_added_measures(results: Sequence[Result]) -> None:
    """A measure that some run has only for its last language is of that language in every run."""
    curves = [(r, r.curves[None]) for r in results if None in r.curves and r.record.training]
    added = {
        name
        for result, curve in curves
        if result.record.training
        for name in result.record.training.columns
        if name in curve and len(curve) > 1 and curve[name].count() == 1
    }
    for result, curve in curves:
        result.finals[None] |= {
            name: float(curve[name].iloc[-1]) for name in added if name in curve
        }


def _numbered(codes: Sequence[StoredCode]) -> list[int]:
    """From 1, and equal for codes that are the same as one another or as a third."""
    distinct = {repr((type(code), code.version, code.same_as)): code for code in codes}
    group = {key: {key} for key in distinct}
    for key, code in distinct.items():
        for other in distinct:
            if other not in group[key] and are_same(code, distinct[other]):
                joined = group[key] | group[other]
                group |= dict.fromkeys(joined, joined)
    firsts = [min(group[repr((type(code), code.version, code.same_as))]) for code in codes]
    order = list(dict.fromkeys(firsts))
    return [order.index(first) + 1 for first in firsts]


def _join_the_latest(results: Sequence[Result], name: str, latest: int) -> None:
    """A run that has no results yet will get those of today's code."""
    for result in results:
        for group, part in result.config.items():
            if group in result.settings and isinstance(part, dict) and part.get("_target_") == name:
                result.settings.setdefault(f"{group}.{VERSION}", latest)


def _outdated(
    kind: str, uses: Sequence[tuple[Result, str, StoredCode]], numbers: Sequence[int]
) -> Iterator[tuple[Result, str, int]]:
    """The runs' transfers or measures, by key or name, that another run has in a later version."""
    found = [
        (result, use.split("/")[1], number)
        for (result, use, _), number in zip(uses, numbers, strict=True)
        if use.startswith(f"{kind}/")
    ]
    latest = {stage: number for _, stage, number in sorted(found, key=lambda each: each[2])}
    return (each for each in found if each[2] != latest[each[1]])


def _rename_transfer(result: Result, key: str, number: int) -> None:
    transfers = result.record.transfers
    key = next(each for each in transfers if each == key or each.startswith(f"{key}-version-"))
    transfers[key].settings[VERSION] = number
    transfers[key].requested = ""  # so that the latest version keeps the plain name
    by_keys: list[dict] = [transfers, result.curves, result.finals]
    for by_key in by_keys:
        if key in by_key:
            by_key[f"{key}-version-{number}"] = by_key.pop(key)
    if key in result.stopped:
        result.stopped ^= {key, f"{key}-version-{number}"}


def _rename_measure(result: Result, measure: str, number: int) -> None:
    if (training := result.record.training) is None or None not in result.curves:
        return
    for name in list(training.columns):
        owners = [each for each in training.measures if f"{name}_".startswith(f"{each}_")]
        if max(owners, key=len, default=None) == measure and name in result.curves[None]:
            new, column = f"{name}_version_{number}", training.columns.pop(name)
            training.columns[new] = column | {"label": f"{column['label']} (version {number})"}
            result.curves[None] = result.curves[None].rename(columns={name: new})
            result.finals[None][new] = result.finals[None].pop(name)


def _drop_digests(result: Result) -> None:
    """Formats 1 and 2 have them among the packages' versions, which a report lists as pooled."""
    codes = earlier_code(result.run, result.record).values()
    separated = {key for code in codes for key in (code.name, *code.files)}
    for stage in (vars(result.record), *result.record.earlier):
        versions = stage.get("versions", {})
        stage["versions"] = {k: v for k, v in versions.items() if k not in separated}
