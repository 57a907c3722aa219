import pytest

from gamebias.cli import main
from gamebias.defaults import CONF
from tests.studies import configs_of

BAD = {
    "game=referental": "Did you mean referential?",
    "gaem=referential": "Unknown key gaem. Did you mean game?",
    "experiment=quik": "Did you mean quick?",
    "train.epoch=5": "Did you mean train.epochs?",
    "+train.epoch=5": "Did you mean train.epochs?",
    "++agent.hiden_size=5": "Did you mean agent.hidden_size?",
    "+seed.x=5": "seed has no keys",
    "train=5": "train=5: set one of its keys",
    "train.epochs=0": "train.epochs=0: it should be greater than or equal to 1",
    "train.epochs=true": "train.epochs=True: it should be a valid integer",
    "train.lr=nan": "train.lr=nan",
    "train.lr=fast": "train.lr=fast",
    "seed=-1": "seed=-1",
    "seed=0 seed=1": "seed is given more than once",
    "seed=0,1": "Add -m",
    "-m seed=1,1": "asked for twice",
    "-m seed=range(0)": "gives no values",
    "-m seed=range(1000000000)": "The limit is 100,000",
    "-m train.lr=interval(0,1)": "plans every run before any starts",
    "-m hydra/sweeper=optuna train.lr=interval(0.001,0.1)": "docs/how-to/sweeps.md#searching",
    "-m hydra/sweeper=optuna train.lr=0.001,0.1": "docs/how-to/sweeps.md#searching",
    "-m channel.temperature=1,1.0": "asked for twice",
    "-m train.epochs=5,6": "differ only in train.epochs",
    "-m study=a,b": "one study",
    "-m game=referential,reconstruction game.candidates=4": "for game=reconstruction",
    "-m game.candidates=2,200": "game.candidates=200, but the training split has 173 items",
    "game.score_candidates=44": "offers only 43",
    "game=contrastive game.candidates=65": "a batch has only 64",
    "game=classification game.attributes=[atribute_1]": "Did you mean attribute_1?",
    "transfer.games=[referential-200]": "In transfer.games, referential-200",
    "transfer.games=[reconstrution]": "Did you mean reconstruction?",
    "transfer.games=[referential,referential-2]": "lists a game twice",
    "dataset.attributes=30": "too big for memory",
    "dataset.attributes=1 dataset.values=2": "test split of these 2 items is empty",
    "dataset=table": "dataset.path is required",
    "dataset=table dataset.path=absent.csv": "no such file",
    "agent=transformer agent.heads=5": "multiple of agent.heads",
    "agent.hidden_size=8192": "parameters, which is the limit",
    "channel=reinforce channel.temperature=2": "for channel=reinforce",
    "channel.length_cost=0.1": "Add channel.eos=true",
    "channel.decay=0.9 channel.anneal_epochs=5": "not both",
    "device=gpu": "device=gpu",
    "device=cuda:99": "torch sees",
    "study=../up": "names a file",
    "references=[holstic]": "Did you mean holistic?",
    "experiment=paper game=contrastive": "No condition of this experiment has game=contrastive",
    "experiment=paper condition=nope": "There is no condition=nope",
    "hydra.launcher.n_job=2": "n_job",
    "hydra.launcher.n_jobs=0": "n_jobs",
    "hydra.sweep.dir=x": "Runs go to <output_dir>",
    "train.epochs=${nothing}": "nothing",
    "epochs": "Write KEY=VALUE",
    "epochs=5": "Did you mean train.epochs or transfer.epochs?",
    "reference=[constant]": "Did you mean references?",
    "transfer.references=[constant]": "Did you mean references?",
    "transfer.game=[referential]": "Did you mean transfer.games?",
    "+hydra.job.env_set.A=${nothing}": "nothing",
    "experimnet=quick": "Did you mean experiment?",
    "launcher=slurm": "Did you mean hydra/launcher?",
    "+channel@transfer.channel=reinforce": "Unknown key transfer.channel",
    "train@x=5": "only a group's option takes an @package",
    "agent=[lstm,gru]": "takes one option a run",
    "~nonsense": "there is no such key to delete",
    "~train.lr=0.5": "its value is 0.001",
    "~game": "Every run has a game",
    "transfer.games.7=contrastive": "Cannot apply transfer.games.7",
    "train=[1]": "Cannot apply train=[1]",
    "study=${hydra:job.num}": "not known when the runs are planned",
    "+conditions.x=[game=contrastive]": "Quote each of its overrides",
    "+conditions.x=['seed=3']": "cannot set seed",
    "+conditions.x=['hydra.launcher.n_jobs=1']": "holds for a whole launch",
    "-m +hydra.sweeper.params={hydra.verbose:true}": "holds for a whole launch",
    "hydra.sweeper.params.seed=3": "Add -m",
    "-m hydra.launcher.n_jobs=1,2": "one value a launch",
    "hydra.sweeper._target_=hydra_plugins.other.Sweeper": "plans every run before any starts",
    "hydra.sweeper.max_batch_size=0": "at least 1",
    "hydra.launcher=slurm": "hydra/launcher=slurm",
    "hydra.launcher.backend=threading": "has no effect",
    "hydra.launcher.n_jobs=many": "many",
    "hydra.job.chdir=true": "Runs stay in the folder",
    "hydra.job.num=3": "has no effect",
    "hydra.runtime.cwd=x": "Hydra fills it in",
    "hydra.job.env_copy=[NOT_A_VARIABLE]": "NOT_A_VARIABLE",
    "hydra.searchpath=[file://absent]": "absent is not available",
    "+hydra.callbacks.x._target_=absent.Callback": "absent.Callback",
    "experiment=picky": "add --config-dir",
    "--resolve": "Add --cfg",
    "--cfg --package trian": "Did you mean train?",
    "--config-path conf": "--config-dir",
    "--config-name absent": "absent",
    "-cd . -cd ..": "cannot both hold",
}


@pytest.mark.parametrize("command", BAD)
def test_bad_input_gets_one_line_and_writes_nothing(command, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    assert main(["launch", *command.split()]) == 2
    [line] = capsys.readouterr().err.splitlines()
    assert BAD[command] in line
    assert not any(tmp_path.iterdir())


def test_an_experiment_without_its_first_line_is_told_so(tmp_path, capsys):
    (tmp_path / "experiment").mkdir()
    (tmp_path / "experiment/bare.yaml").write_text("study: bare")
    assert main(["launch", "-cd", str(tmp_path), "experiment=bare", "--dry-run"]) == 2
    assert "must begin with the line '# @package _global_'" in capsys.readouterr().err


def test_a_launch_never_writes_into_a_published_study(monkeypatch, capsys):
    monkeypatch.chdir(CONF.parent)
    for word in ("study=published", "output_dir=outputs/published"):
        assert main(["launch", word, "--dry-run"]) == 2
        assert "reserved for published results" in capsys.readouterr().err


def test_the_papers_command_is_twenty_runs_seed_by_seed():
    configs = configs_of("game=referential,reconstruction", "seed=range(10)", multirun=True)
    games = ["referential", "reconstruction"]
    assert [(c.seed, c.game.name) for c in configs] == [(s, g) for s in range(10) for g in games]
    assert configs_of("game=referential,reconstruction", multirun=True) == configs


def test_as_released_has_the_codes_schedule_headline_and_seeds():
    configs = configs_of("experiment=as_released", multirun=True)
    decays = {(config.game.name, config.channel.options["decay"]) for config in configs}
    assert decays == {("referential", 1), ("reconstruction", 0.9)}
    assert [c.seed for c in configs[::2]] == [
        1234,
        2233,
        3344,
        12345,
        828,
        1123,
        1991,
        1992,
        2018,
        2020,
    ]
    assert {(c.headline, c.study) for c in configs} == {("topsim_spearman", "as_released")}
    chosen = configs_of("experiment=as_released", "game=reconstruction", multirun=True)
    assert chosen == configs[1::2]


@pytest.mark.parametrize(
    "experiment",
    [
        pytest.param(path.stem, marks=[pytest.mark.slow] * (path.stem == "complexity"))
        for path in sorted((CONF / "experiment").iterdir())
    ],
)
def test_every_experiment_passes_its_checks_under_its_own_name(experiment, tmp_path, capsys):
    words = ["-m", f"experiment={experiment}", "seed=0", f"output_dir={tmp_path}", "--dry-run"]
    assert main(["launch", *words]) == 0
    assert capsys.readouterr().out.startswith(f"{tmp_path / experiment}: ")


def test_an_experiments_seeds_can_be_replaced():
    assert len(configs_of("experiment=quick", multirun=True)) == 20
    assert len(configs_of("experiment=quick", "seeds=four", multirun=True)) == 8


def test_a_group_picks_among_conditions_that_name_it_and_applies_to_the_others():
    def conditions(*words):
        configs = configs_of(*words, "seed=0", multirun=True)
        return {(c.game.name, c.agent.name, c.channel.name) for c in configs}

    assert conditions("experiment=options", "agent=gru") == conditions(
        "experiment=paper", "agent=gru"
    )
    assert {agent for _, agent, _ in conditions("experiment=options", "agent=lstm")} == {"lstm"}


def test_a_config_dir_adds_options_but_never_hides_behind_a_built_in_one(tmp_path, capsys):
    (tmp_path / "experiment").mkdir()
    (tmp_path / "experiment/mine.yaml").write_text("# @package _global_\nstudy: contexts")
    command = ["launch", "--config-dir", str(tmp_path), "experiment=mine", "--cfg"]
    assert main(command) == 0
    assert "study: contexts" in capsys.readouterr().out
    (tmp_path / "experiment/paper.yaml").touch()
    assert main(command) == 2
    assert "paper.yaml has the name of a built-in option" in capsys.readouterr().err


def test_the_follow_up_varies_the_candidates_and_not_the_updates_or_the_scoring():
    configs = configs_of("experiment=complexity", "seed=0", multirun=True)
    assert len({config.game.options["candidates"] for config in configs}) == 8
    assert len({(c.train, c.game.options["score_candidates"]) for c in configs}) == 1


def test_sweeping_the_training_leaves_the_transfer_alone():
    words = ["agent=lstm,gru", "game.candidates=2,8", "train.lr=0.1", "agent.hidden_size=8"]
    keys = {tuple(config.transfer_keys()) for config in configs_of(*words, multirun=True)}
    assert keys == {tuple(configs_of()[0].transfer_keys())}


def test_transfer_targets_take_a_count_or_any_options():
    games = "transfer.games=[referential-8,{game:referential,distractors:hard,redraw:false}]"
    targets = {label: game.changed() for label, game in configs_of(games)[0].targets.items()}
    assert targets == {
        "referential-8": {"candidates": 8},
        "referential-hard-redraw_false": {"distractors": "hard", "redraw": False},
    }


def test_a_reference_language_joins_once_for_each_seed_and_dataset():
    words = ["game=referential,reconstruction", "dataset.values=4,5", "seed=0,1"]
    configs = configs_of(*words, "references=[constant]", multirun=True)
    given = [(c.seed, c.dataset.options["values"]) for c in configs if c.language]
    assert (len(configs), given) == (12, [(0, 4), (0, 5), (1, 4), (1, 5)])


def test_a_key_can_follow_another():
    assert configs_of("train.epochs=7", "transfer.epochs=${train.epochs}")[0].transfer.epochs == 7
