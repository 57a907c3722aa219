"""`gamebias transfer`: the expressivity test, for languages from anywhere."""

import argparse
import re
import tempfile
from collections.abc import Iterable, Sequence
from pathlib import Path

from gamebias.cli.reading import add_reading_flags, reading_of
from gamebias.cli.study import add_study_flags, run_study
from gamebias.config import TRAINING_ONLY, RunConfig
from gamebias.errors import GamebiasError
from gamebias.readers.languages import read_corpora
from gamebias.sweep.composing.compose import composer
from gamebias.sweep.composing.languages import Entry, align, check_groups, configs_for

# These describe how a language is made, or data that the files already hold.
NOT_FOR_FILES = (*TRAINING_ONLY, "language", "teach", "dataset", "experiment", "condition")


def main(argv: Sequence[str]) -> int:
    parser = argparse.ArgumentParser(
        prog="gamebias transfer",
        description="Train fresh listeners on languages over the same meanings, on each game and "
        "over ten seeds, and write the report. The same command again continues.",
        epilog="example: gamebias transfer a.csv b.csv transfer.epochs=500 'seed=range(5)' "
        "'references=[compositional,holistic,constant]'",
    )
    add = parser.add_argument
    add(
        "words",
        nargs="*",
        metavar="FILE | KEY=VALUE",
        help="each file is a condition; the keys are those of launch, such as transfer.*, seed, "
        "study, output_dir and references",
    )
    add(
        "--group",
        nargs="+",
        action="append",
        default=[],
        metavar=("NAME", "FILE"),
        help="one condition made of several languages, which are then the unit of the test",
    )
    add(
        "--keep-split",
        action="store_true",
        help="follow a split column even if it has one meaning on both sides",
    )
    add_study_flags(parser)
    add_reading_flags(parser)
    args = parser.parse_intermixed_args(argv)

    groups = [("", args.words), *((name, words) for name, *words in args.group)]
    overrides = [word for _, words in groups for word in words if _is_override(word)]
    files = [(name, Path(w)) for name, words in groups for w in words if not _is_override(w)]
    if empty := [name for name, _ in groups[1:] if name not in dict(files)]:
        raise GamebiasError(f"--group {empty[0]} has no files. Write --group NAME FILE...")
    if not files:
        raise GamebiasError("Give at least one file, as in: gamebias transfer a.csv b.csv")
    if not any(word.startswith("study=") for word in overrides):
        overrides.append("study=transfer")

    with composer(overrides, args.config_dir) as composed:
        for key in composed.given:
            if key.split(".")[0] in NOT_FOR_FILES:
                raise GamebiasError(
                    f"{key} has no effect on a language from a file. The listeners follow "
                    "transfer.*, as in transfer.epochs=500 or 'transfer.games=[referential]'."
                )
        entries = align(_read(files, args), args.keep_split)
        templates = composed.configs(multirun=True)
        with tempfile.TemporaryDirectory() as draft:  # nothing goes into the study unchecked
            drafts = configs_for(entries, templates, Path(draft))
            check_groups(drafts)
            _check_split_is_used(composed.given, drafts, templates)

            def stored() -> list[RunConfig]:
                return configs_for(entries, templates, templates[0].study_dir / "languages")

            return run_study(drafts, composed, args, finalise=stored)


def _check_split_is_used(
    keys: Iterable[str], runs: Sequence[RunConfig], templates: Sequence[RunConfig]
) -> None:
    asked = {template.split for template in templates}
    for key in keys:
        if key.split(".")[0] == "split" and not any(run.split in asked for run in runs):
            raise GamebiasError(
                f"{key} has no effect, because the files' split column decides. Remove it, or add "
                "--ignore split."
            )


def _is_override(word: str) -> bool:
    return bool(re.match(r"[+~]*[\w./]+=", word)) and not Path(word).exists()


def _read(files: Sequence[tuple[str, Path]], args: argparse.Namespace) -> list[Entry]:
    entries = []
    paths = [path for _, path in files]
    labels, corpora = _labels(paths), read_corpora(paths, reading_of(args))
    for (group, _), stem, corpus in zip(files, labels, corpora, strict=True):
        for part, language in corpus.languages.items():
            label = f"{stem} {part}" if part and len(files) > 1 else part or stem
            entries.append(Entry(label, group or None, language))
    return entries


def _labels(paths: Sequence[Path]) -> list[str]:
    """The shortest ends of the paths that differ, since every run's file is language.csv."""
    whole = [path.resolve() for path in paths]
    if twice := [path for path in paths if whole.count(path.resolve()) > 1]:
        raise GamebiasError(f"{twice[0]} is given twice. Each language counts once.")
    if len({path.stem for path in paths}) == len(paths):
        return [path.stem for path in paths]
    depth = 1
    while len({path.parts[-depth:] for path in whole}) < len(whole):
        depth += 1
    return ["/".join(path.parts[-depth:]) for path in whole]
