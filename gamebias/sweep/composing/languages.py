"""Turn languages from elsewhere into runs that skip training and go straight to transfer."""

import hashlib
import warnings
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import pandas as pd

from gamebias.config import RunConfig
from gamebias.datasets import imported
from gamebias.errors import GamebiasError, GamebiasWarning
from gamebias.files import csv_text, write_text
from gamebias.language import Language
from gamebias.part import Part
from gamebias.store import Run
from gamebias.store.language_text import with_frequency_column
from gamebias.sweep.composing.references import BY_FREQUENCY, code_within


@dataclass(frozen=True)
class Entry:
    label: str
    group: str | None
    language: Language


def align(entries: Sequence[Entry], keep_split: bool = False) -> list[Entry]:
    """Put every language in one order of rows and columns. Refuses differing meanings."""
    first = entries[0]
    names = {str(name).casefold(): str(name) for name in first.language.meanings}
    if keep_split and all(entry.language.held_out is None for entry in entries):
        raise GamebiasError("--keep-split has no effect, since no file has a split column.")
    aligned: list[Entry] = []
    for entry in entries:
        meanings = entry.language.meanings.rename(columns=lambda name: str(name).casefold())
        if meanings.columns.empty:
            raise GamebiasError(f"{entry.label} has no meanings, so there is no game to play.")
        if set(meanings) != set(names):
            raise GamebiasError(
                f"{entry.label} has the attributes {_listed(entry.language.meanings)}, but "
                f"{first.label} has {_listed(names.values())}. Choose the same ones with --meaning."
            )
        meanings = meanings[list(names)].rename(columns=names).astype(str)
        _check_copies(entry)
        numeric = {name.casefold() for name in entry.language.numeric}
        language = replace(
            _sorted(replace(entry.language, meanings=meanings)),
            numeric=tuple(name for key, name in names.items() if key in numeric),
            circular={names[name.casefold()]: p for name, p in entry.language.circular.items()},
        )
        aligned.append(replace(entry, language=language))
        _check_kinds(aligned[-1], aligned[0])
        _check_meanings(aligned[-1], aligned[0])
        _check_split(aligned[-1], keep_split)
    return aligned


def configs_for(
    entries: Sequence[Entry], templates: Sequence[RunConfig], folder: Path
) -> list[RunConfig]:
    """Write the languages into `folder`, and give a run for each language and template.

    A language keeps its own split. If all those splits agree, the other languages take it too.
    """
    first = entries[0].language
    dataset = Part(
        imported.meanings,
        path=_store(folder, "meanings", first.meanings),
        numeric=first.numeric or None,
        circular=dict(first.circular) or None,
    )
    splits = [_split(entry.language, folder) for entry in entries]
    given = {split for split in splits if split}
    shared = given.pop() if len(given) == 1 else None
    languages = [
        Part(imported.imported, path=_store(folder, "language", _frame(e.language)), label=e.label)
        for e in entries
    ]
    configs = []
    for template in templates:
        base = replace(template, dataset=dataset, split=shared or template.split)
        if template.language:
            configs.append(_reference(base, template.language.name, entries, folder))
            continue
        for entry, language, split in zip(entries, languages, splits, strict=True):
            own = replace(base, language=language, condition=entry.group)
            configs.append(replace(own, split=split) if split else own)
    return configs


def _reference(base: RunConfig, name: str, entries: Sequence[Entry], folder: Path) -> RunConfig:
    """It takes the first file's frequencies, if all files have those in some order."""
    languages = [entry.language for entry in entries]
    given = [np.sort(f / f.sum()) for each in languages if (f := each.frequencies) is not None]
    if len(given) == len(languages) and np.allclose(given, given[0], atol=0):
        table = with_frequency_column(pd.DataFrame(), languages[0])
        options = base.dataset.options | {"frequencies": _store(folder, "frequencies", table)}
        base = replace(base, dataset=Part(imported.meanings, **options))
    elif given and name in BY_FREQUENCY:
        raise GamebiasError(
            f"references has {name}, which follows the items' frequencies, but the files differ in "
            "those. Transfer them apart, or add --ignore frequency."
        )
    if name not in BY_FREQUENCY:
        return base
    symbols = max(len(language.symbols) for language in languages)
    length = max(int(language.lengths.max()) for language in languages)
    return replace(base, language=code_within(name, symbols, length))


def _frame(language: Language) -> pd.DataFrame:
    return with_frequency_column(language.to_frame(), language)


def check_groups(configs: Sequence[RunConfig]) -> None:
    """A report pools a group's runs, so an edited or dropped file would stay in it unseen."""
    files = defaultdict(set)
    for config in configs:
        if config.language and config.condition:
            files[config.condition].add(config.language.paths["path"].name)
    for path in configs[0].study_dir.glob("imported-*/seed-*/config.yaml") if files else ():
        stored = Run(path.parent).config()
        group, language = stored["condition"], stored["language"]
        if group in files and Path(language["path"]).name not in files[group]:
            raise GamebiasError(
                f"In {configs[0].study_dir}, the group {group} has {language['label']}, whose file "
                "has changed or is left out. Give it as it was, or add study=NAME for a new study."
            )
        kinds = [
            (dataset.get("numeric"), dataset.get("circular"))
            for dataset in (stored["dataset"], configs[0].dataset.to_dict())
        ]
        if group in files and kinds[0] != kinds[1]:
            raise GamebiasError(
                f"In {configs[0].study_dir}, the group {group} was measured with other --numeric "
                "or --circular flags. Give those again, or add study=NAME for a new study."
            )


def _sorted(language: Language) -> Language:
    """Rows with the same meaning are put in order by split and message."""
    table = _frame(language)
    order = table.sort_values(list(table)).index.to_numpy()
    return Language.from_frame(table.iloc[order])


def _check_copies(entry: Entry) -> None:
    language = entry.language
    if language.copies is None:
        return
    inputs = language.meanings.assign(message=language.copies).drop_duplicates()
    if inputs.duplicated(list(language.meanings)).any():
        warnings.warn(
            f"{entry.label} has different inputs with one meaning. The listeners see only the "
            "meanings, so those count as copies here, unlike in gamebias measure.",
            GamebiasWarning,
            stacklevel=2,
        )


def _check_kinds(entry: Entry, first: Entry) -> None:
    ours, theirs = ((e.language.numeric, e.language.circular) for e in (entry, first))
    if ours != theirs:
        raise GamebiasError(
            f"--numeric and --circular find other attributes in {entry.label} than in "
            f"{first.label}. Give the columns by name, not by position."
        )


def _check_meanings(entry: Entry, first: Entry) -> None:
    ours, theirs = (Counter(e.language.meanings.itertuples(False, None)) for e in (entry, first))
    for meaning in (ours - theirs) + (theirs - ours):
        raise GamebiasError(
            f"The languages must cover the same meanings, but ({_listed(meaning)}) is in "
            f"{ours[meaning]} of {entry.label}'s rows and in {theirs[meaning]} of {first.label}'s."
        )


def _check_split(entry: Entry, keep_split: bool) -> None:
    language = entry.language
    if language.held_out is None:
        return
    if language.held_out.all() or not language.held_out.any():
        raise GamebiasError(f"The split of {entry.label} needs both train and test rows.")
    sides = language.meanings.assign(split=language.held_out).drop_duplicates()
    both = int(sides.duplicated(list(language.meanings)).sum())
    if both and not keep_split:
        raise GamebiasError(
            f"The split of {entry.label} has {both} meanings on both sides, so listeners would be "
            "tested on what they trained on. Add --ignore split for a split by meaning, or "
            "--keep-split to follow it all the same."
        )


def _split(language: Language, folder: Path) -> Part | None:
    if language.held_out is None:
        return None
    table = pd.DataFrame({"split": np.where(language.held_out, "test", "train")})
    return Part(imported.given, path=_store(folder, "split", table))


def _store(folder: Path, kind: str, table: pd.DataFrame) -> Path:
    text = csv_text(table)
    path = folder / f"{kind}-{hashlib.sha256(text.encode()).hexdigest()[:12]}.csv"
    if not path.exists():
        write_text(path, text, within=folder.parent)
    return path


def _listed(names: Iterable[object]) -> str:
    return ", ".join(map(str, names))
