"""Studies with a known truth, written through Run's own methods and with no training."""

import hashlib
import itertools
import json
from functools import cache

import numpy as np
import pandas as pd
import yaml

from gamebias.files import write_text
from gamebias.language import Language
from gamebias.store import FORMAT_VERSION, Data, Record, Run, Score, Training, TransferRecord
from gamebias.store.language_text import language_text
from gamebias.store.tables import digest_of

DEFAULTS = {
    "referential": {"candidates": 2},
    "reconstruction": {},
    "symbolic": {"attributes": 3, "values": 6},
    "table": {"path": None},
    "random": {"test_fraction": 0.2},
    "lstm": {"hidden_size": 256},
    "gru": {"hidden_size": 256},
    "gumbel": {"length": 3, "vocab_size": 7, "temperature": 1.0, "decay": 1.0},
}
LISTENER = {"epochs": 100, "batch_size": 64, "lr": 0.001, "eval_every": 10, "hidden_size": 256}
MEANINGS = pd.DataFrame(itertools.product(range(6), repeat=3), columns=["shape", "colour", "size"])


def digest(value):
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()[:8]


def score_of(game, candidates=2):
    if game == "reconstruction":
        return Score("1−MSE", 0.005, None, 31 / 36, 0.95)
    return Score("accuracy", 0.02, candidates, 1 / candidates, 0.99)


def curve(epochs, every, **columns):
    """A number rises to its value by half-way and stays there; a function is given the epochs."""
    at = np.array(sorted({*range(every, epochs, every), epochs}))
    rise = np.minimum(1, 0.8 + 0.4 * at / epochs) if epochs else 1
    values = {name: v(at) if callable(v) else v * rise for name, v in columns.items()}
    return pd.DataFrame({"epoch": at, **values})


def add_transfer(run, target, value, requested="2025-01-01", **listener):
    """A value of None leaves the transfer requested but unfinished."""
    record, (game, _, candidates) = run.record(), target.partition("-")
    options = DEFAULTS[game] | ({"candidates": int(candidates)} if candidates else {})
    settings = LISTENER | listener | {"game": {"name": game, **options}}
    key = f"{target}-{digest(settings)}"
    record.transfers[key] = TransferRecord(target, settings, requested)
    if value is not None:
        record.transfers[key].score = score_of(game, int(candidates or 2))
        rows = curve(settings["epochs"], settings["eval_every"], train_score=0.99, test_score=value)
        record.transfers[key].digest = run.save_curve(rows, key)
    run.save_record(record)


def write_run(
    study,
    seed,
    settings=None,
    *,
    transfers=None,
    data="symbolic",
    split=None,
    status="done",
    condition=None,
    headline="topsim",
    **measures,
):
    """`settings` are dotted keys. With a `language` among them, the run is a given language."""
    settings = settings or {}
    is_given = "language" in settings
    parts = {"game": "referential", "dataset": "symbolic", "split": "random"}
    parts |= {"agent": "lstm", "channel": "gumbel"}
    if is_given:
        parts = {"language": "", "dataset": "symbolic", "split": "random"}
    parts = {group: settings.get(group, name) for group, name in parts.items()}
    config = {group: {"name": name, **DEFAULTS.get(name, {})} for group, name in parts.items()}
    if not is_given:
        config["train"] = {"epochs": 100, "batch_size": 64, "lr": 0.001, "eval_every": 10}
    changed = {} if is_given else {"train.epochs": 100}
    for key, value in settings.items():
        group, _, option = key.partition(".")
        if option and config[group].get(option) != value:
            config[group][option] = changed[key] = value
    config |= {"transfer": LISTENER | {"games": list(transfers or {})}, "seed": seed}
    config |= {"condition": condition, "headline": headline, "study": study.name}
    free = ("train.epochs", "train.eval_every", "dataset.path")
    name = digest([parts, {k: v for k, v in changed.items() if k not in free}, data])
    run = Run(study / f"{next(iter(parts.values()))}-{name}" / f"seed-{seed}")
    overrides = [f"{key}={value}" for key, value in (parts | changed).items()]
    held = Data(data, split or f"split-{seed}", 173, 43, False, copies=0)
    record = Record(FORMAT_VERSION, status, name, seed, overrides, held)
    record.versions = {"gamebias": "0.1.0", "torch": "2.13.0"}
    write_text(
        run.path / "config.yaml", yaml.dump(config, Dumper=yaml.CSafeDumper, sort_keys=False)
    )
    if status == "failed":
        record.error = "The loss is NaN at epoch 30."
    if status == "done":
        _train(run, record, config, measures)
    run.save_record(record)
    for target, value in (transfers or {}).items():
        add_transfer(run, target, value)
    return run


def _train(run, record, config, measures):
    train = config.get("train", {"epochs": 0, "eval_every": 1})
    values = {"topsim": 0.4, "topsim_spearman": 0.38, "posdis": 0.2, "distinct_messages": 40}
    score = None
    if "game" in config:
        score = score_of(config["game"]["name"], config["game"].get("candidates"))
        values = {"train_loss": 0.1, "train_score": 0.98, "test_score": 0.92} | values
    metrics = run.save_curve(curve(train["epochs"], train["eval_every"], **(values | measures)))
    undefined = {k: "the language has one message" for k, v in measures.items() if v != v}
    record.training = Training(train["epochs"], 1.0, list("0123456"), score, undefined)
    write_text(run.path / "language.csv", _language())
    record.training.digests = {"metrics.csv": metrics, "language.csv": digest_of(_language())}


@cache
def _language():
    """The first symbol names the size, the second says half of the shape, the third nothing."""
    messages = [[str(size), str(shape % 2), "6"] for shape, _, size in MEANINGS.to_numpy()]
    return language_text(Language.from_messages(MEANINGS, messages, np.arange(216) % 5 == 4))


def without_digests(run):
    """As release 1 stored it, so that a test can put other numbers in its files."""
    record = run.record()
    record.training.digests = {}
    for transfer in record.transfers.values():
        transfer.digest = None
    run.save_record(record)
    return run


def write_condition(study, settings, seeds=range(8), means=(0.4, 0.95, 0.9), sd=0.002, **options):
    """Runs whose topsim and two transfer scores are normal around `means`."""
    runs = []
    for seed in seeds:
        rng = np.random.default_rng([seed, int(digest(settings), 16)])
        topsim, referential, reconstruction = rng.normal(means, sd)
        transfers = {"referential": referential, "reconstruction": reconstruction}
        measures = {"topsim": topsim, "topsim_spearman": topsim - 0.02, "test_score": referential}
        runs.append(write_run(study, seed, settings, transfers=transfers, **measures | options))
    return runs


def write_paper(study, seeds=range(8), **options):
    """The paper's three claims, all true."""
    write_condition(study, {"game": "referential"}, seeds, (0.45, 0.95, 0.89), **options)
    write_condition(study, {"game": "reconstruction"}, seeds, (0.35, 0.95, 0.92), **options)
    return study
