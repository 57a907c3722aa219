"""Our composition, against `hydra.compose` on the same overrides."""

import random

import pytest
from hydra import compose, initialize_config_dir
from hydra.errors import HydraException
from omegaconf import OmegaConf
from omegaconf.errors import OmegaConfBaseException

from gamebias.defaults import CONF
from gamebias.errors import GamebiasError
from gamebias.sweep.composing.compose import composer

FILES = {
    "experiment/nested.yaml": "# @package _global_\n"
    "defaults: [{/train: slow}, {override /game: contrastive}, {override /channel: reinforce}]\n"
    "train: {lr: 0.25}\ntransfer: {lr: '${train.lr}'}\ngame: {layers: 2}",
    "train/slow.yaml": "eval_every: 3",
    "train/fast.yaml": "eval_every: 4\nbatch_size: 8",
}
GROUPS = [
    ["experiment=nested", "experiment=nested", "+train=fast", "seeds=paper"],
    ["game=reconstruction", "agent=gru", "+channel@transfer.channel=gumbel", "+agent@game=rnn"],
]
VALUES = {
    "train.epochs": ["7", "${transfer.epochs}", "${.batch_size}"],
    "train.lr": ["0.5", "1e-2", "null", "???"],
    "train": ["{epochs:9}", "{lr:0.125,batch_size:4}", "{lr:???}", "${transfer}", "[1]"],
    "transfer": ["{games:[contrastive]}", "{epochs:${train.epochs}}", "{}"],
    "transfer.games": ["[classification]", "[{game:referential,candidates:4},reconstruction]"],
    "transfer.games.0": ["contrastive", "{game:referential}"],
    "transfer.games.5": ["contrastive"],
    "game": ["{layers:1}"],
    "game.layers": ["4", "${agent.layers}"],
    "agent.embedding_size": ["8", "{a:1}"],
    "checkpoint": ["{keep:false}", "null"],
    "checkpoint.keep": ["false", "true"],
    "dataset.new.deep": ["1"],
    "study": ["a_${game.layers}", "'x,y'", r"a\ b"],
    "seed": ["3", "${threads}"],
}


def generated(rng):
    words = [rng.choice(choices) for choices in GROUPS if rng.random() < 0.6]
    for key in rng.sample(sorted(VALUES), rng.randint(2, 4)):
        if key in {word.lstrip("+").partition("=")[0] for word in words}:
            continue
        prefix = rng.choice(["", "", "++", "++", "++", "++", "+", "~"])
        is_bare = prefix == "~" and key not in ("train", "game") and rng.random() < 0.8
        words.append(f"~{key}" if is_bare else f"{prefix}{key}={rng.choice(VALUES[key])}")
    rng.shuffle(words)
    return words


def by_hydra(words, folder):
    with initialize_config_dir(str(CONF), version_base="1.3"):
        try:
            config = compose("config", [*words, f"hydra.searchpath=['file://{folder}']"])
            data = OmegaConf.to_container(config, resolve=True)
        except (HydraException, OmegaConfBaseException, TypeError, ValueError):
            return None
    del data["conditions"]
    return data


def by_us(words, folder):
    """The config before its typed checks, and the overrides that we take these to mean."""
    try:
        with composer(words, folder) as composed:
            settings = [values[0] for values in composed.resolver.axes.values()]
            return composed.resolver.config(settings), composed.resolver.words(settings)
    except GamebiasError:
        return None, None


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("conf")
    for name, text in FILES.items():
        (folder / name).parent.mkdir(exist_ok=True)
        (folder / name).write_text(text)
    return folder


def check(words, folder):
    expected, (found, meant) = by_hydra(words, folder), by_us(words, folder)
    if expected is None and found is not None:
        # We do not insist on the right number of + signs, and a key that is null can be deleted.
        deleted = [word[1:] for word in meant if word == "~agent.embedding_size"]
        expected = by_hydra([*(f"++{key}=1" for key in deleted), *meant], folder)
    assert found == expected, words
    return found is not None


def test_generated_overrides_compose_as_in_hydra_or_are_refused_by_both(folder):
    rng = random.Random(0)
    obeyed = [check(generated(rng), folder) for _ in range(12)]
    assert sum(obeyed) >= 6


def test_a_dict_is_merged_into_what_the_experiment_set(folder):
    with composer(["experiment=nested", "train={epochs:7}"], folder) as composed:
        [config] = composed.configs(multirun=False)
    assert (config.train.epochs, config.train.lr, config.transfer.lr) == (7, 0.25, 0.25)
    assert (config.game.name, config.train.eval_every) == ("contrastive", 3)
