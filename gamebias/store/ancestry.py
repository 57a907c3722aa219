"""Where a warm start comes from, and what stands for that source in its id."""

import hashlib
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

from gamebias.config import RunConfig
from gamebias.errors import GamebiasError
from gamebias.store.folder import Folder
from gamebias.store.record import Record, Start, Training
from gamebias.store.versions import are_same, stored_code


class WarmSource(NamedTuple):
    run: Folder
    is_own_seed: bool  # whether a condition was named, so that each seed has a source of its own

    def start(self) -> Start:
        """What stands for this source in the id, and the digest of its weights.

        Where each seed has its own source, all seeds must still share an id. So the id holds what
        decides the weights (the source's id, epochs and own code), and not their digest.
        """
        record, weights = self._finished(), _digest_of_weights(self.run)
        if not self.is_own_seed:
            return Start([record.id, record.seed, weights], weights)
        code = self._code(record)
        return Start([record.id, self._epochs(record), "own seed", *code], weights)

    def origins_in_format_2(self) -> list[list[Any]]:
        """What format 2 may have put in the id: the source's epochs as asked, and no code."""
        record = self._finished()
        assert record.training is not None
        seed = "own seed" if self.is_own_seed else record.seed
        return [[record.id, n, seed] for n in (record.training.epochs, _asked(record.training))]

    def _finished(self) -> Record:
        if (record := self.run.record()).training is None:
            raise GamebiasError(f"train.warm_start: {self.run.path} has not finished training.")
        return record

    def _seeds(self) -> list[tuple[Folder, Record]]:
        """The finished runs of its condition, by seed."""
        runs = [
            (run, run.sound_record()) for run in map(Folder, self.run.path.parent.glob("seed-*"))
        ]
        return sorted(((run, r) for run, r in runs if r and r.training), key=lambda r: r[1].seed)

    def _epochs(self, record: Record) -> int:
        """For a run that a rule stopped, the fewest that give its whole condition as it is."""
        assert record.training is not None
        if not record.training.stopped:
            return record.training.epochs
        trainings = [other.training for _, other in self._seeds() if other.training]
        longest = max(training.last_epoch for training in trainings)
        return min(asked for asked in map(_asked, trainings) if asked >= longest)

    def _code(self, record: Record) -> list[str]:
        """The version of each own part, as the first seed with the same code calls it."""
        own = {use: c for use, c in stored_code(self.run, record).items() if "/" not in use}
        seeds = [stored_code(*seed) for seed in self._seeds()] if own else []
        return [
            next(s[use].version for s in (*seeds, own) if use in s and are_same(s[use], code))
            for use, code in sorted(own.items())
        ]


def source_of(config: RunConfig) -> WarmSource | None:
    """The run to start from: the one named, or in a condition's folder that of the same seed."""
    if not config.trains or config.train.warm_start is None:
        return None
    named = Path(config.train.warm_start).expanduser()
    if source := _source_at(named, config.seed):
        return source
    raise GamebiasError(
        f"train.warm_start={named} is neither a run's folder nor a condition's that has "
        f"seed-{config.seed}."
    )


def named_source(run: Folder) -> Path | None:
    """The `train.warm_start` of a stored run."""
    named = run.config().get("train", {}).get("warm_start")
    return Path(named) if named else None


def stored_source(run: Folder) -> WarmSource | None:
    """A stored run's source, if it is where it was, or has moved along with the run's study."""
    if (named := named_source(run)) is None:
        return None
    study, seed = run.path.resolve().parents[1], run.record().seed
    within = named.parts[-2:] if named.name.startswith("seed-") else named.parts[-1:]
    beside = named.parts[-len(within) - 1 :]
    with suppress(RuntimeError):  # it names a home folder that this machine lacks
        named = named.expanduser()
    for place in (named, study.parent.joinpath(*beside), study.joinpath(*within)):
        with suppress(OSError):
            if source := _source_at(place, seed):
                return source
    return None


def _source_at(named: Path, seed: int) -> WarmSource | None:
    for path in (named, named / f"seed-{seed}"):
        if (run := Folder(path)).exists:
            return WarmSource(run, path != named)
    return None


def _asked(training: Training) -> int:
    """The epochs that were asked for when it ended."""
    return (training.stopped and training.stopped.asked) or training.epochs


def _digest_of_weights(run: Folder) -> str:
    digest = hashlib.sha256()
    for name, array in sorted(run.weights().items()):
        if array.dtype.kind == "f" and name != "seconds" and "optimiser" not in name:
            digest.update(array.tobytes())
    return digest.hexdigest()[:16]
