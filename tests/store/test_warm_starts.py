"""A warm start holds out nothing that an ancestor trained on, and its id covers its source."""

import json
import shutil
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from gamebias import GamebiasError, Part, load_study, train
from gamebias.cli import main
from gamebias.datasets import load_dataset
from gamebias.games.reconstruction import Reconstruction
from gamebias.runner import checks
from gamebias.store import Run, checkpoint
from gamebias.store.ancestry import WarmSource
from gamebias.sweep.launching.plan import plan
from tests.studies import tiny_config

SHORT = ["dataset.values=4", "train.epochs=2", "transfer.epochs=1", "transfer.games=[]"]
LESSONS = ["protocol=iterated", "protocol.every=1", "protocol.imitation_steps=1"]
LESSONS += ["protocol.warm_up_steps=1", "protocol.held_out=true"]


def config_of(folder, *words, source=None, **changes):
    given = {word.partition("=")[0] for word in words}
    given |= {"dataset.values"} if "dataset" in given else set()
    config = tiny_config(folder, *(w for w in SHORT if w.partition("=")[0] not in given), *words)
    return replace(config, train=replace(config.train, warm_start=source), **changes)


def folder_of(config):
    return Run.of(config, load_dataset(config)).path.parent


def on_vectors(path, rows, sides=None):
    vectors = pd.DataFrame(np.random.default_rng(0).normal(size=(99, 3)), columns=list("abc"))
    table = vectors.assign(label=np.array(["ant", "bee", "cat"])[np.arange(99) % 3]).iloc[rows]
    (table if sides is None else table.assign(split=sides)).to_csv(path, index=False)
    return ["dataset=features", f"dataset.path={path}", *([] if sides is None else ["split=file"])]


def test_other_data_is_refused_exactly_where_a_trained_item_is_held_out(tmp_path):
    sides = ["train"] * 15 + ["test"] * 15
    first = train(config_of(tmp_path, *on_vectors(tmp_path / "a.csv", range(30), sides)))
    words = on_vectors(tmp_path / "b.csv", range(30, 60), sides)
    second = train(config_of(tmp_path, *words, source=first.path))
    trained, rng, counts = {*range(15), *range(30, 45)}, np.random.default_rng(1), set()
    for case in range(6):
        known = rng.choice(60, case, replace=False)
        rows = np.r_[rng.choice(np.arange(60, 99), 30 - case, replace=False), known]
        words = on_vectors(tmp_path / f"{case}.csv", rows, ["train"] * 21 + ["test"] * 9)
        config = config_of(tmp_path, *words, source=second.path)
        counts.add(leaked := len(trained & set(rows[21:].tolist())))
        if leaked:
            with pytest.raises(GamebiasError, match=f"trained on {leaked} of the 9 items"):
                plan([config])
        else:
            plan([config])
    assert 0 in counts and len(counts) > 1


def test_a_file_that_has_gained_an_item_or_other_digits_is_refused(tmp_path):
    path = tmp_path / "vectors.csv"
    source = train(config_of(tmp_path, *on_vectors(path, range(60)))).path.parent
    config = config_of(tmp_path, *on_vectors(path, [60, *range(60)]), source=source)
    with pytest.raises(GamebiasError, match="or an ancestor trained on"):
        train(config)
    pd.read_csv(path).round(3).to_csv(path, index=False)
    with pytest.raises(GamebiasError, match="in another way"):
        train(config)


def test_another_seeds_split_and_lessons_of_held_out_items_are_refused_through_ancestors(tmp_path):
    plain, taught = train(config_of(tmp_path)), train(config_of(tmp_path, *LESSONS))
    plan([config_of(tmp_path, source=plain.path)])
    on_all = train(config_of(tmp_path, "split=none", source=plain.path))
    for source, seed in ((plain, 1), (taught, 0), (on_all, 0)):
        with pytest.raises(GamebiasError, match="or an ancestor trained on"):
            plan([config_of(tmp_path, source=source.path, seed=seed)])
    with pytest.raises(GamebiasError, match="or an ancestor trained on"):
        plan([config_of(tmp_path, "split.validation_fraction=0.1", source=plain.path)])


def scaled_by(factor):
    class Scaled(Reconstruction):
        def loss(self, heard, batch):
            return super().loss(heard, batch) ** factor

    return Part(Scaled)


def test_the_id_covers_the_sources_weights(tmp_path):
    v1, v2 = (
        [train(config_of(tmp_path, game=scaled_by(n), study=f"v{n}", seed=s)) for s in (0, 1)]
        for n in (1, 2)
    )
    assert v1[0].record().id == v2[0].record().id
    train(config_of(tmp_path, source=v1[0].path.parent))
    sources = [v1[0].path.parent, v2[0].path.parent, v1[0].path, v2[0].path]
    assert len({folder_of(config_of(tmp_path, source=source)) for source in sources}) == 4
    both = {folder_of(config_of(tmp_path, source=sources[0], seed=seed)) for seed in (0, 1)}
    assert len(both) == 1

    state = v1[0].weights()
    name = next(name for name in state if name.endswith(".weight"))
    checkpoint.write_checkpoint(v1[0].path / checkpoint.OWN, state | {name: -state[name]}, None)
    with pytest.raises(GamebiasError, match="has other weights"):
        train(config_of(tmp_path, source=sources[0]))


def test_more_epochs_for_a_source_that_had_stopped_change_no_id(tmp_path):
    def source(epochs, seed=0):
        words = ["train.stop_at=0.0", "train.eval_every=1", f"train.epochs={epochs}"]
        return train(config_of(tmp_path, *words, seed=seed)).path

    def folders():
        return [folder_of(config_of(tmp_path, source=path)) for path in (run, run.parent)]

    run = source(3)
    before = folders()
    assert source(5) == source(8) == run and folders() == before
    source(8, seed=1)
    assert folder_of(config_of(tmp_path, source=run.parent, seed=1)) == before[1]


def stored_by_release_2(config, monkeypatch):
    """With that release's id, without its check, and without what format 3 records."""
    start = WarmSource.start
    with monkeypatch.context() as patch:
        patch.setattr(checks, "refuse_leak", lambda config, dataset: None)
        patch.setattr(
            WarmSource, "start", lambda s: replace(start(s), origin=s.origins_in_format_2()[0])
        )
        run = train(config)
    record = json.loads((run.path / "run.json").read_text())
    del record["start"]
    (run.path / "run.json").write_text(json.dumps(record | {"format_version": 2}))
    (run.path / "trained_items.npz").unlink(missing_ok=True)
    return run


def test_a_stored_warm_start_reports_held_out_scores_only_where_they_are(tmp_path, monkeypatch):
    def stored(*words, **changes):
        config = config_of(tmp_path, "transfer.games=[reconstruction]", *words, **changes)
        return stored_by_release_2(config, monkeypatch)

    plain, taught = stored(study="sources"), stored(*LESSONS, study="sources")
    clean, leaked = (stored(source=plain.path, seed=seed) for seed in (0, 1))
    grandchild = stored(source=leaked.path.parent, seed=1)
    pupils = [stored(source=taught.path.parent, study=study) for study in ("default", "pupils")]
    assert main(["report", str(tmp_path / "default")]) == 0
    assert "has no held-out or validation" in (tmp_path / "default/report/index.html").read_text()

    def with_scores(study):
        runs = load_study(study).runs.set_index("run")
        assert runs["train_score"].notna().all()
        assert runs["test_score"].isna().equals(runs["transfer_reconstruction"].isna())
        return list(runs["test_score"].dropna().index)

    assert with_scores(tmp_path / "default") == [str(clean)]
    assert (
        train(
            config_of(tmp_path, source=plain.path),
            should_stop=lambda: pytest.fail("It trained again."),
        )
        == clean
    )
    with pytest.raises(GamebiasError, match="no record of what it and its ancestors"):
        plan([config_of(tmp_path, source=grandchild.path, seed=1)])
    shutil.rmtree(tmp_path / "sources")
    assert with_scores(tmp_path / "default") == [str(clean)]  # that launch has checked it
    assert with_scores(pupils[1].path.parents[1]) == []


def test_a_stored_source_on_other_data_can_be_used_once_it_is_launched_again(tmp_path, monkeypatch):
    first = config_of(tmp_path, *on_vectors(tmp_path / "a.csv", range(30)))
    source = stored_by_release_2(first, monkeypatch)
    second = config_of(tmp_path, *on_vectors(tmp_path / "b.csv", range(30, 60)), source=source.path)
    run = stored_by_release_2(second, monkeypatch)
    assert load_study(run.path).runs["test_score"].isna().all()
    with pytest.raises(GamebiasError, match="Launch those again"):
        train(second)
    assert [
        train(c, should_stop=lambda: pytest.fail("It trained again.")) for c in (first, second)
    ] == [source, run]
    assert load_study(run.path).runs["test_score"].notna().all()
