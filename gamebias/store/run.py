"""A run: what a config still needs of it, and how new results take the place of old ones."""

import json
import shutil
import zipfile
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import asdict
from itertools import count
from pathlib import Path

import pandas as pd

from gamebias.config import RunConfig
from gamebias.dataset import Dataset
from gamebias.errors import GamebiasError
from gamebias.files import atomic, csv_text, write_text
from gamebias.language import Language
from gamebias.measures import Measure
from gamebias.store import checkpoint, identity, tables, trained_items
from gamebias.store.ancestry import source_of
from gamebias.store.damage import DamagedError
from gamebias.store.folder import (
    CROSS_PLAY,
    LANGUAGE,
    METRICS,
    SETTINGS,
    TRANSCRIPTS,
    Folder,
    curve_name,
    epochs_among,
    language_name,
    samples_name,
)
from gamebias.store.language_text import language_text
from gamebias.store.older_formats.languages import language_text_2
from gamebias.store.older_formats.settings import completed_settings
from gamebias.store.record import (
    FORMAT_VERSION,
    RECORD,
    Code,
    Record,
    Training,
    TransferRecord,
    now,
)
from gamebias.store.settings import named, settings_of, write_settings

PUBLISHED_MARKER = ".published"
SET_ASIDE = "replaced"


def find_runs(folder: Path) -> list["Run"]:
    """The runs of a study, or of one condition's or one run's folder, damaged ones too."""
    if not folder.is_dir():
        raise GamebiasError(f"{folder} is not a folder. Give a study, such as outputs/default.")
    for paths in (folder.glob("*/seed-*"), folder.glob("seed-*"), [folder]):
        if found := [Run(path) for path in paths if _is_run(path)]:
            return sorted(found, key=lambda r: (r.path.parent, len(r.path.name), r.path.name))
    inside = sorted({str(p.parents[2]) for p in folder.glob(f"*/*/seed-*/{RECORD}")})
    hint = f"Give one of its studies: {', '.join(inside)}." if inside else "Launch some first."
    raise GamebiasError(f"{folder} holds no runs. {hint}")


def lacking_measures(config: RunConfig, training: Training) -> list[Measure]:
    return [measure for measure in config.further_measures if measure.name not in training.measures]


def _is_run(path: Path) -> bool:
    others = (SETTINGS, METRICS, LANGUAGE) if path.name.startswith("seed-") else ()
    return any((path / name).exists() for name in (RECORD, *others))


class Run(Folder):
    """A run's folder."""

    @classmethod
    def of(cls, config: RunConfig, dataset: Dataset) -> "Run":
        """Refuses a folder whose results are of other items."""
        study = config.study_dir
        if any((up / PUBLISHED_MARKER).exists() for up in (study, *study.resolve().parents)):
            raise GamebiasError(
                f"{study} is reserved for published results. Choose another study or output_dir."
            )
        run = cls(identity.condition_folder(config, dataset) / f"seed-{config.seed}")
        if (record := run.sound_record()) and record.started:
            identity.check_data(record, dataset, run.path)
            identity.check_start(record, config, run.path)
        return run

    def missing(self, config: RunConfig) -> list[str | None]:
        """The stages that `config` still needs. Refuses a config that contradicts stored work."""
        keys, record = list(config.transfer_keys()), self.sound_record()
        if record is None or record.started:
            with suppress(DamagedError):
                identity.check_settings(self.config(), config, self.path)
        if (trained := self._epochs_trained(record)) > config.epochs:
            raise GamebiasError(
                f"train.epochs={config.epochs}, but {self.path} has already trained for {trained}. "
                f"Ask for at least that many, or {identity.NEW_STUDY}."
            )
        if record and record.started:
            identity.check_transfers(record, config, self.path)
        training = record.training if record else None
        if not record or not training or (trained < config.epochs and not training.stopped):
            return [None, *keys]
        done = [key for key in keys if key in record.transfers and record.transfers[key].score]
        sound = [key for key in done if not self._curve_fault(record, key)]
        is_trained, lacking = self.is_trained(config, record), lacking_measures(config, training)
        if is_trained and training.epochs and any(each.takes == "agents" for each in lacking):
            self.weights()  # refuses now, before a finished run could be marked as failed
        is_whole = is_trained and not lacking
        return [*([] if is_whole else [None]), *(key for key in keys if key not in sound)]

    def is_trained(self, config: RunConfig, record: Record) -> bool:
        """Whether it has trained for long enough, and has all the languages to show for it."""
        training = record.training
        if training is None or (training.epochs < config.epochs and not training.stopped):
            return False
        kept = set(epochs_among(training.digests))
        return kept >= config.kept_epochs(training.last_epoch) and not self._training_faults(record)

    def request(
        self, config: RunConfig, dataset: Dataset, code: Mapping[str, Code] | None = None
    ) -> Record:
        """Store what is asked of this run, keeping all that it has finished.

        The config must have been checked, and `code` is what that found of its own parts.
        """
        missing, stored = self.missing(config), self.sound_record()
        record = stored or self._new_record(config, dataset)
        before, keys = asdict(record), config.transfers()
        if record.training and record.training.stopped:  # more epochs would change nothing
            stop = record.training.stopped
            if record.training.epochs != config.epochs:
                stop.asked = stop.asked or record.training.epochs
            record.training.epochs = config.epochs
        record.transfers = {k: t for k, t in record.transfers.items() if t.score or k in keys}
        for key, (label, at) in keys.items():
            settings = config.transfer.to_dict() | {"at": at, "game": named(config.targets[label])}
            transfer = record.transfers.setdefault(key, TransferRecord(label, settings, now()))
            rivals = [
                t.requested for t in record.transfers.values() if (t.target, t.at) == (label, at)
            ]
            if transfer.requested < max(rivals):
                transfer.requested = now()
            if not record.started:
                transfer.settings = settings
        if not record.started or dataset.meanings.duplicated().any():
            record.data = identity.data_of(dataset)
        record.code |= code or {}
        record.start = source.start() if (source := source_of(config)) else None
        trained_items.keep(self, record, config, dataset)
        record.status = "pending" if missing else "done"
        record.overrides, record.error = config.overrides(), None
        identity.mark_other_reading(self.path.parent, config, dataset)
        self._save_settings(config)
        if asdict(record) != before or stored is None:
            self.save_record(record)
        for partial in self.path.rglob(".*.partial"):
            partial.unlink()
        return record

    def checkpoints(self, key: str | None) -> Iterator[checkpoint.State | DamagedError]:
        """What a stage might continue from, the latest first."""
        for name in (checkpoint.FURTHER, checkpoint.OWN) if key is None else [checkpoint.TRANSFER]:
            try:
                if (state := checkpoint.read_checkpoint(self.path / name, key)) is not None:
                    yield state
            except DamagedError as error:
                yield error

    def finish_training(
        self,
        config: RunConfig,
        record: Record,
        training: Training,
        rows: tables.Rows,
        languages: Mapping[int, Language],
        cross_play: tables.Rows = (),
        transcripts: pd.DataFrame | None = None,
    ) -> None:
        """Store a training's results. The transfers stay if the language is the one they learned.

        `languages` are by sender, and `training.digests` has those of the history already.
        The steps are in such an order that a kill between any two leaves the run true.
        """
        files = {LANGUAGE: next(iter(languages.values()))}
        files |= {language_name(None, n): languages[n] for n in list(languages)[1:]}
        texts = {METRICS: tables.curve_text(rows)}
        texts |= {name: language_text(language) for name, language in files.items()}
        texts |= {CROSS_PLAY: tables.curve_text(cross_play)} if cross_play else {}
        texts |= {} if transcripts is None else {TRANSCRIPTS: csv_text(transcripts)}
        training.digests |= {name: tables.digest_of(text) for name, text in texts.items()}
        if self.has_results:
            changed = [name for name in texts if self._differs(name, training.digests[name])]
            if self._has_language(record, training, rows, files):
                self.set_aside(changed)
            else:
                self._set_transfers_aside(config, record, training, changed)
        for transfer in record.transfers.values():
            transfer.language = training.digests[LANGUAGE] if transfer.score else None
        record.training = None
        self.save_record(record)
        if (further := self.path / checkpoint.FURTHER).exists():
            further.replace(self.path / checkpoint.OWN)
        for name, text in texts.items():
            write_text(self.path / name, text)
        record.training = training
        self.save_record(record)

    def add_to_last_row(self, record: Record, values: Mapping[str, float]) -> None:
        assert record.training is not None
        curve = self._curve(record, None)
        curve.loc[curve.index[-1], list(values)] = list(values.values())
        digest = self.save_curve(curve)
        if record.training.digests:  # format 1 has none
            record.training.digests[METRICS] = digest
        self.save_record(record)

    def finished_curve(self, record: Record, key: str) -> pd.DataFrame | None:
        """A transfer's whole curve, which run.json may have lost. A damaged one is set aside."""
        try:
            return self._curve(record, key)
        except DamagedError:
            self.set_aside([curve_name(key)])
            return None

    def set_aside(self, names: Sequence[str]) -> str | None:
        """Keep a copy of files that are about to be replaced. Returns where."""
        if not (present := [name for name in names if (self.path / name).is_file()]):
            return None
        free = (f"{SET_ASIDE}/{n}.zip" for n in count(1))
        name = next(name for name in free if not (self.path / name).exists())
        with (
            atomic(self.path / name) as file,
            zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED, strict_timestamps=False) as archive,
        ):
            for each in present:
                archive.write(self.path / each, each)
        self.log(f"{', '.join(present)} as they were: {name}")
        return name

    def drop_transfers(self) -> None:
        with suppress(FileNotFoundError):
            shutil.rmtree(self.path / "transfer")

    def _set_transfers_aside(
        self, config: RunConfig, record: Record, training: Training, also: list[str]
    ) -> None:
        keys = [path.stem for path in sorted(self.path.glob("transfer/*.csv"))]
        names = [name(key) for key in keys for name in (curve_name, samples_name)]
        archive = self.set_aside([RECORD, *also, *names])
        if record.training and record.training.last_epoch == training.last_epoch:
            record.note(
                "Training again did not give the language that was stored, as can happen on "
                f"another machine. The earlier results are in the run's {archive}."
            )
        record.transfers = {
            key: TransferRecord(transfer.target, transfer.settings, transfer.requested)
            for key, transfer in record.transfers.items()
            if key in config.transfer_keys()
        }
        self.drop_transfers()

    def _has_language(
        self, record: Record, training: Training, rows: tables.Rows, files: Mapping[str, Language]
    ) -> bool:
        """Whether the stored results are of this language, by the best evidence that is left."""
        stored = record.training.digests if record.training else {}
        language = files[LANGUAGE]
        digests = {
            name: {training.digests[name], tables.digest_of(language_text_2(each))}
            for name, each in files.items()
        }
        others = [name for name in stored if name.startswith("senders/")]
        if any(stored[name] not in digests.get(name, ()) for name in others):
            return False
        recorded = [transfer.language for transfer in record.transfers.values()]
        recorded.append(stored.get(LANGUAGE))
        if known := set(filter(None, recorded)):
            return known <= digests[LANGUAGE]
        if not training.epochs:  # a given language follows from the run's id
            return True
        with suppress(DamagedError):
            texts = (csv_text(each.to_frame()) for each in (self.language(), language))
            if len(set(map(tables.digest_of, texts))) == 1:
                return True
        if self._epochs_trained(record) not in (-1, training.last_epoch):
            return False
        # The same loss to nine digits, after the same epochs, is the same training.
        ends = []
        with suppress(DamagedError):
            ends.append(self._curve(record, None).iloc[-1])
        if not ends or record.training:
            with suppress(DamagedError, KeyError, IndexError):
                ends.append(json.loads((self.checkpoint() or {})["rows"].item())[-1])
        marks = [(end["epoch"], f"{end.get('train_loss', 0):.9g}") for end in (rows[-1], *ends)]
        return marks[0] in marks[1:]

    def _differs(self, name: str, digest: str) -> bool:
        with suppress(OSError, ValueError):
            return not tables.is_as_written(self.path / name, digest)
        return True

    def _epochs_trained(self, record: Record | None) -> int:
        if record is None and (self.path / LANGUAGE).exists():
            with suppress(OSError, ValueError, KeyError):
                return int(tables.read_curve(self.path / METRICS, None)["epoch"].max())
        return record.training.last_epoch if record and record.training else -1

    def _new_record(self, config: RunConfig, dataset: Dataset) -> Record:
        condition = self.path.parent.name.rpartition("-")[2]
        record = Record(
            FORMAT_VERSION, "pending", condition, config.seed, [], identity.data_of(dataset)
        )
        self.set_aside([RECORD])
        if self.has_results:
            record.note(
                f"{RECORD} was lost and has been made again, so its versions and times are not "
                "those of the first training."
            )
        return record

    def _save_settings(self, config: RunConfig) -> None:
        asked = settings_of(config)
        try:
            if self.config() == completed_settings(asked):
                return
        except DamagedError:
            self.set_aside([SETTINGS])
        write_settings(self.path / SETTINGS, asked)
