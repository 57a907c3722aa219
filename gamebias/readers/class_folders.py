"""What the folders that pictures are in say of them: a class, and a side of a split."""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from gamebias.readers.attributes import SIDES
from gamebias.readers.spelling import plain
from gamebias.readers.table import Source, cell, fold

Folders = tuple[str, ...]  # those on the way to one picture, the outermost first


class Layout(NamedTuple):
    """For each picture. A list is None where the folders do not give it."""

    labels: list[str | None] | None  # None for a picture that is in no class's folder
    sides: list[str | None] | None


def read_layout(source: Source, paths: Sequence[Folders], class_level: int | None) -> Layout:
    """`class_level` counts folders from 1. With 0 there are no classes."""
    level = usual_level(paths) if class_level is None else class_level
    if class_level is None:
        _check_layout(source, paths, level)
    labels = [_at(path, level) for path in paths]
    if level and not any(labels):
        raise source.error(f"dataset.class_level={level}, but no picture is that deep in folders.")
    classed = [path for path, label in zip(paths, labels, strict=True) if label or not level]
    fork = _fork(classed)
    sides = None
    if fork != level and _is_split(_names(classed, fork)):
        sides = [side_of(_at(path, fork) or "") for path in paths]
    return Layout(_spelt(labels) if level else None, sides)


def usual_level(paths: Sequence[Folders]) -> int:
    """The first at which the folders differ, or if those are a split, the first within a side."""
    fork = _fork(paths)
    if not _is_split(_names(paths, fork)):
        return fork
    return min(filter(None, map(_fork, _grouped(paths, fork))), default=0)


def side_of(folder: str) -> str | None:
    """From a name such as train, seg_test, val2017 or TrainingSet."""
    words = [folder, *re.findall(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])", folder)]
    sides = {SIDES.get(fold(word).removesuffix("set")) for word in words} - {None}
    return sides.pop() if len(sides) == 1 else None


def _is_split(names: Sequence[str]) -> bool:
    sides = [side_of(name) for name in names]
    return bool(sides) and None not in sides and len(set(sides)) == len(sides)


def _check_layout(source: Source, paths: Sequence[Folders], level: int) -> None:
    """Refuse folders that can be read in another way as well."""
    if not level:
        return
    flag, names = f"dataset.class_level={level}", _names(paths, level)
    fork = _fork(paths)
    if fork != level:
        _check_sides(source, _grouped(paths, fork), level)
    for inside in _grouped(paths, level):
        if deeper := _fork(inside):
            outer, inner = inside[0][level - 1], _names(inside, deeper)[0]
            raise source.error(
                f"'{outer}' has several subfolders, so the classes are unclear. Add {flag} for "
                f"classes like '{outer}', or dataset.class_level={deeper} for those like '{inner}'."
            )
    held_out = [name for name in names if SIDES.get(fold(name)) in ("test", "validation")]
    if held_out or len(set(map(side_of, names)) - {None}) > 1:
        raise source.error(
            f"'{next(filter(side_of, held_out or names))}' may be a class or a side of a split. "
            f"Add {flag} if the folders are classes, or dataset.class_level=0 if not."
        )
    spellings: dict[str, str] = {}
    for name in names:
        if (other := spellings.setdefault(fold(name), name)) != name:
            raise source.error(
                f"it has the folders '{other}' and '{name}'. Spell them alike if they are one "
                f"class, or add {flag} if they are two."
            )
    if 2 * (loose := sum(len(path) < level for path in paths)) > len(paths):
        raise source.error(
            f"{loose:,} of its {len(paths):,} pictures are in no class's folder. Add {flag} to "
            "leave them out, or dataset.class_level=0 to use all pictures, without classes."
        )


def _check_sides(source: Source, sides: Sequence[list[Folders]], level: int) -> None:
    """A folder such as test/images or train/train is no class."""
    classes = [_names(side, level) for side in sides]
    for side, names in zip(sides, classes, strict=True):
        if len(names) == 1 and sum(names[0] in others for others in classes) == 1:
            folder = "/".join(max(side, key=len)[:level])
            raise source.error(
                f"'{folder}' is where the other sides of the split have their classes, but none "
                f"has that one. If it is a class, add dataset.class_level={level}. If not, arrange "
                "the sides alike, or move it away."
            )


def _spelt(labels: Sequence[str | None]) -> list[str | None]:
    """Numbers are spelt as in a table, unless that would join two classes, as 1.1 and 1.10."""
    spelt = {name: plain(name) for name in labels if name}
    if len(set(spelt.values())) < len(spelt):
        return list(labels)
    return [name and spelt[name] for name in labels]


def _fork(paths: Sequence[Folders]) -> int:
    """The first level at which there are several folders, or else 0."""
    levels = range(1, max(map(len, paths), default=0) + 1)
    return next((level for level in levels if len(_names(paths, level)) > 1), 0)


def _at(path: Folders, level: int) -> str | None:
    return str(cell(path[level - 1])) if 0 < level <= len(path) else None


def _names(paths: Iterable[Folders], level: int) -> list[str]:
    return list(dict.fromkeys(filter(None, (_at(path, level) for path in dict.fromkeys(paths)))))


def _grouped(paths: Iterable[Folders], level: int) -> list[list[Folders]]:
    """The distinct paths through each folder of that level."""
    groups = defaultdict(list)
    for path in dict.fromkeys(paths):
        if len(path) >= level:
            groups[path[:level]].append(path)
    return list(groups.values())
