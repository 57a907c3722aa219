"""A dataset: meanings, the inputs that agents see for them, and a split."""

import hashlib
import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Any, Literal, NamedTuple

import numpy as np
import pandas as pd

from gamebias.errors import GamebiasError
from gamebias.scaling import Rule, Scaling, fit

MAX_INPUT_BYTES = 2_000_000_000
MAX_ITEMS = 1_000_000


def check_size(items: int, bytes_each: int, cause: str) -> None:
    """Refuse a dataset that would not fit in memory, before any of it is built."""
    if items > MAX_ITEMS or items * bytes_each > MAX_INPUT_BYTES:
        count = f"{items:,}" if items < 10**15 else "over 10^15"
        raise GamebiasError(
            f"{cause} gives {count} items of {bytes_each:,} bytes, too big for memory: the limits "
            f"are {MAX_ITEMS:,} items and {MAX_INPUT_BYTES / 1e9:g} GB. Use a smaller dataset."
        )


def row_ids(array: np.ndarray) -> np.ndarray:
    """Numbers from 0 that are equal where the rows are. Only a hash of each row is held."""
    seen: dict[bytes, int] = {}
    # Adding 0 makes -0.0 and 0.0 the same bytes.
    hashes = (hashlib.sha256((row + 0).tobytes()).digest() for row in array)
    return np.fromiter((seen.setdefault(key, len(seen)) for key in hashes), np.int64, len(array))


def side_names(held_out: np.ndarray, for_validation: np.ndarray | None) -> np.ndarray:
    """(items,) of "train", "test" or "validation"."""
    sides = held_out.astype(np.int8) + (0 if for_validation is None else for_validation)
    return np.array(["train", "test", "validation"], dtype=object)[sides]


class Sides(NamedTuple):
    """What a split gives if it has validation items too. Each is (items,) bool."""

    test: np.ndarray
    validation: np.ndarray


@dataclass(frozen=True, eq=False)
class Vectors:
    """Meanings that are points in a space."""

    array: np.ndarray  # (items, features)
    distance: Literal["cosine", "euclidean"]


@dataclass(frozen=True, eq=False)
class Dataset:
    """The items of a game. Each has a meaning, and an input that the agents see.

    Make one with `from_meanings`. A run then holds some items out with `split`.
    """

    meanings: pd.DataFrame  # (items, attributes), as people read them
    codes: np.ndarray  # (items, attributes), each attribute's values numbered from 0
    inputs: np.ndarray  # (items, features) float32, or (items, channels, height, width) uint8
    held_out: np.ndarray  # (items,) bool, true for all that is not trained on
    fingerprint: str  # of the codes and inputs, so the same however a file was saved
    content: str  # a hash of those, and of the names of the attributes and their values
    # The attributes that the measures take as numbers on a line, or on a circle of this period.
    numeric: tuple[str, ...] = field(default=(), kw_only=True)
    circular: Mapping[str, float] = field(default_factory=dict, kw_only=True)
    # (items,) bool: the held-out items that may decide when to stop. The others are the test split.
    for_validation: np.ndarray | None = field(default=None, kw_only=True)
    frequencies: np.ndarray | None = field(default=None, kw_only=True)  # (items,), in any unit
    others: pd.DataFrame | None = field(default=None, kw_only=True)  # columns that agents never see
    # Where it is set, two items with one meaning are still two things to tell apart.
    individuals: Literal["labelled", "unlabelled"] | None = field(default=None, kw_only=True)
    # Between inputs. Where it is set, topsim uses it in place of the attributes.
    distance: Literal["cosine", "euclidean"] | None = field(default=None, kw_only=True)
    scale: Rule | None = field(default=None, kw_only=True)  # set where inputs have no bounds
    scaled: np.ndarray | None = field(default=None, kw_only=True)  # (features,) bool, if not all
    own_sides: np.ndarray | None = field(default=None, kw_only=True)  # a split that it came with
    files: Sequence[Path] = field(default=(), kw_only=True)  # the pictures behind the inputs
    picture_names: Sequence[str] = field(default=(), kw_only=True)  # their paths in their folder
    _of_inputs: dict[str, Any] = field(default_factory=dict, kw_only=True, repr=False)

    @classmethod
    def from_meanings(cls, meanings: pd.DataFrame, inputs: np.ndarray | None = None) -> "Dataset":
        """From a table with a row for each item and a column for each attribute.

        `inputs` has a vector for each item, or a uint8 image (channels, height, width). Without it,
        agents see each attribute as a one-hot vector.
        """
        meanings = meanings.reset_index(drop=True)
        if taken := {"message", "split"} & {str(name).lower() for name in meanings}:
            raise GamebiasError(
                f"An attribute cannot be called '{min(taken)}', which is a column of "
                "language.csv. Rename that column, or leave it out."
            )
        columns = {c: pd.factorize(meanings[c], sort=True, use_na_sentinel=False) for c in meanings}
        codes = np.stack([codes for codes, _ in columns.values()], axis=1).astype(np.int64)
        if inputs is None:
            sizes = codes.max(axis=0) + 1
            check_size(len(codes), 4 * int(sizes.sum()), "The one-hot encoding")
            inputs = np.zeros((len(codes), sizes.sum()), dtype=np.float32)
            np.put_along_axis(inputs, codes + np.cumsum(sizes) - sizes, 1, axis=1)
        elif inputs.ndim == 2:
            inputs = inputs.astype(np.float32, copy=False)
        elif inputs.ndim != 4 or inputs.dtype != np.uint8:
            raise GamebiasError(
                "Inputs must be (items, features), or uint8 images (items, channels, height, "
                f"width), not {inputs.dtype} of shape {inputs.shape}."
            )
        if len(inputs) != len(codes):
            raise GamebiasError(f"There are {len(codes)} meanings but {len(inputs)} inputs.")
        inputs = np.ascontiguousarray(inputs)
        digest = hashlib.sha256(str((codes.shape, inputs.shape)).encode())
        digest.update(np.ascontiguousarray(codes).data)
        digest.update(inputs.data)
        fingerprint = digest.hexdigest()[:16]
        names = [[str(name), *map(str, values)] for name, (_, values) in columns.items()]
        digest.update(json.dumps(names).encode())
        nothing = np.zeros(len(codes), bool)
        return cls(meanings, codes, inputs, nothing, fingerprint, digest.hexdigest()[:16])

    def split(self, held_out: np.ndarray | Sides) -> "Dataset":
        """A copy that holds out the items for which `held_out` is true."""
        if isinstance(held_out, Sides):
            test, validation = (self.split(side).held_out for side in held_out)
            return replace(self, held_out=test | validation, for_validation=validation & ~test)
        held_out = np.asarray(held_out)
        if held_out.dtype != bool or held_out.shape != (len(self),):
            raise GamebiasError(
                f"A split must give one bool for each of the {len(self)} items, true where it is "
                f"held out, not {held_out.dtype} of shape {held_out.shape}."
            )
        return replace(self, held_out=held_out, for_validation=None)

    def noting(self, *facts: Any) -> "Dataset":
        """A copy whose `content`, and so the id of its runs, also covers these facts."""
        digest = hashlib.sha256(json.dumps([self.content, *facts]).encode())
        return replace(self, content=digest.hexdigest()[:16])

    def bringing(self, sides: np.ndarray | None) -> "Dataset":
        """A copy with a split of its own: (items,) of "train", "test" or "validation"."""
        return self if sides is None else replace(self, own_sides=sides).noting(sides.tolist())

    def __len__(self) -> int:
        return len(self.codes)

    @property
    def is_images(self) -> bool:
        return self.inputs.ndim == 4

    @cached_property
    def is_one_hot(self) -> bool:
        """Whether the inputs are the attributes' one-hot vectors, side by side."""
        if self.inputs.shape[1:] != (sum(self.sizes),):
            return False
        ones = self.codes + np.cumsum(self.sizes) - self.sizes
        marked = np.take_along_axis(self.inputs, ones, axis=1) == 1
        return bool(marked.all()) and np.count_nonzero(self.inputs) == ones.size

    @cached_property
    def sizes(self) -> list[int]:
        """The number of values of each attribute."""
        return (self.codes.max(axis=0) + 1).tolist()

    @cached_property
    def meaning_ids(self) -> np.ndarray:
        """(items,), numbered from 0 in sorted order and equal for items with the same meaning."""
        return pd.DataFrame(self.codes).groupby(list(range(len(self.sizes)))).ngroup().to_numpy()

    @cached_property
    def input_ids(self) -> np.ndarray:
        """(items,), numbered from 0 and equal for copies, which are items with the same input."""
        if self.is_one_hot:
            return self.meaning_ids
        if self._of_inputs.get("inputs") is not self.inputs:  # all of its splits share this work
            self._of_inputs.update(inputs=self.inputs, ids=row_ids(self.inputs))
        return self._of_inputs["ids"]

    @property
    def referent_ids(self) -> np.ndarray:
        """(items,), equal for items that a listener is never asked to tell apart."""
        return self.input_ids if self.individuals else self.meaning_ids

    @cached_property
    def vectors(self) -> Vectors | None:
        return Vectors(self.inputs, self.distance) if self.distance else None

    @cached_property
    def scaling(self) -> Scaling | None:
        """What a `Batch` applies to `inputs`, which stay as they were read."""
        if self.scale in (None, "none"):
            return None
        return fit(self.inputs, self.train, self.scale, self.scaled)

    @cached_property
    def is_bounded(self) -> bool:
        """Whether agents see only values from 0 to 1."""
        if self.is_images or self.scale:
            return self.is_images
        return bool(self.inputs.min() >= 0 and self.inputs.max() <= 1)

    @cached_property
    def train(self) -> np.ndarray:
        """The row numbers of the training items."""
        return np.flatnonzero(~self.held_out)

    @cached_property
    def test(self) -> np.ndarray:
        """The row numbers of the test items."""
        return np.flatnonzero(self.sides == "test")

    @cached_property
    def validation(self) -> np.ndarray:
        """The row numbers of the validation items."""
        return np.flatnonzero(self.sides == "validation")

    @property
    def sides(self) -> np.ndarray:
        return side_names(self.held_out, self.for_validation)

    @cached_property
    def splits(self) -> dict[str, np.ndarray]:
        """The items of each split that has any."""
        splits = {"train": self.train, "test": self.test, "validation": self.validation}
        return {name: items for name, items in splits.items() if len(items)}
