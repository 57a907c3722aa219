"""From a config to a trainer."""

import torch

from gamebias.agents.recurrent import LSTM
from gamebias.config import RunConfig
from gamebias.dataset import Dataset
from gamebias.language import Language
from gamebias.seeds import derive
from gamebias.training.loop import Trainer
from gamebias.training.speakers import Frozen, Learner


def training_for(config: RunConfig, dataset: Dataset, device: torch.device) -> Trainer:
    """The game's head is drawn last, so a seed gives every game the same first agents."""
    torch.default_generator.manual_seed(derive(config.seed, "weights"))
    agent, channel = config.agent.build(), config.channel.build()
    speaker = Learner(agent.sender(dataset, channel), channel, dataset)
    listener = agent.listener(speaker.vocab_size, speaker.steps)
    game = config.game.build(dataset, agent.hidden_size)
    return Trainer(speaker, listener, game, dataset, config.train, config.seed, device)


def transfer_for(
    config: RunConfig, target: str, language: Language, dataset: Dataset, device: torch.device
) -> Trainer:
    """A fresh listener of the paper's kind, whatever agent made the language."""
    seed = derive(config.seed, "transfer", target)
    torch.default_generator.manual_seed(derive(seed, "weights"))
    agent, speaker = LSTM(hidden_size=config.transfer.hidden_size), Frozen(language)
    game = config.targets[target].build(dataset, agent.hidden_size)
    listener = agent.listener(speaker.vocab_size, speaker.steps)
    return Trainer(speaker, listener, game, dataset, config.transfer, seed, device)
