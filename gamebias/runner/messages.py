"""Refuse a run whose messages would be scored as something that they are not."""

from collections.abc import Hashable, Iterator

import numpy as np
import torch
from torch import Tensor

from gamebias.agents.mixed import members_of
from gamebias.channels import Channel
from gamebias.channels.symbols import one_hot
from gamebias.channels.vectors import VectorChannel
from gamebias.config import RunConfig
from gamebias.dataset import Dataset
from gamebias.errors import GamebiasError
from gamebias.games import Batch
from gamebias.metrics.vector_messages import OF_VECTORS
from gamebias.part import Part
from gamebias.protocols.course import Course
from gamebias.training.build import is_conversation
from gamebias.training.noise import Noise

OF_ANY_MESSAGES = ("shuffled_score", "positive_listening")
TRIED = 16  # items
TOLERANCE = 1e-3

_sound: set[Hashable] = set()


def check_messages(config: RunConfig, dataset: Dataset, channel: Channel, course: Course) -> None:
    """`channel` is the sender's, or that of the fixed language."""
    conflicts = _of_vectors(config, course) if channel.sends_vectors else _of_symbols(config)
    for reason in conflicts:
        raise GamebiasError(reason)
    for agent in members_of(config.agent) if config.language is None else ():
        key = (config.channel, agent, dataset.fingerprint)
        if not (config.channel.is_builtin and agent.is_builtin) and key not in _sound:
            _try_out(config, agent, dataset)
            _sound.add(key)


def _of_symbols(config: RunConfig) -> Iterator[str]:
    if config.transfer.sigma:
        yield (
            f"transfer.sigma is noise on vectors, and {_source(config)} has symbols. Use "
            "transfer.noise or transfer.erasure, or give it only to the conditions with vectors."
        )
    if config.language and config.teach and config.channel.options.get("sigma"):
        yield (
            f"channel.sigma is noise on vectors, and {_source(config)} has symbols. Use "
            "channel.noise or channel.erasure, with the default channel."
        )


def _of_vectors(config: RunConfig, course: Course) -> Iterator[str]:
    needing_symbols = {
        f"The lessons of protocol={config.protocol.name} need": course.transmissions,
        f"game={config.game.name} needs": config.trains and is_conversation(config.game),
    }
    for measure in config.further_measures:
        is_of_symbols = measure.is_builtin and measure.name not in (*OF_VECTORS, *OF_ANY_MESSAGES)
        needing_symbols[f"The measure {measure.name} needs"] = is_of_symbols
    for subject, is_there in needing_symbols.items():
        if is_there:
            yield f"{subject} symbols, and {_source(config)} has vectors. Change one of the two."
    for key in ("noise", "erasure"):
        if getattr(config.transfer, key):
            yield f"transfer.{key} needs symbols, and {_source(config)} has vectors. {_USE_SIGMA}"
        if config.teach and config.channel.options.get(key):
            yield (
                f"channel.{key} needs symbols, and {_source(config)} has vectors. "
                "Use channel=continuous with channel.sigma."
            )


_USE_SIGMA = "Use transfer.sigma, or give it only to the conditions with symbols."


def _source(config: RunConfig) -> str:
    if config.language:
        return f"language={config.language.name}"
    return f"channel={config.channel.name}"


def _try_out(config: RunConfig, agent: Part, dataset: Dataset) -> None:
    """Let a new sender speak, and look at what it sends."""
    inputs = Batch.whole(dataset).of(np.arange(TRIED) % len(dataset)).inputs
    with Noise(0), torch.no_grad():
        channel = config.channel.build()
        channel.prepare(len(dataset))
        channel.start_epoch(1)
        sender = agent.build().sender(dataset, channel)

        def said(is_training: bool) -> Tensor:
            message = sender.train(is_training)(inputs, channel.train(is_training))
            return torch.cat(list(message.symbols)).float()

        trained, scored, again = said(True), said(False), said(False)
    own = f"agent={agent.name} with channel={config.channel.name}"
    if channel.sends_vectors:
        if not torch.allclose(scored, again):
            raise GamebiasError(
                f"{own} sends random vectors in evaluation, so it has no language to store. "
                "Draw any noise in the channel's `sample` or `deliver`, and none in `send`."
            )
        return
    are_shares = trained.min() > -TOLERANCE and (trained.sum(1) - 1).abs().max() < TOLERANCE
    are_hard = (scored - one_hot(scored.argmax(1), scored)).abs().max() < TOLERANCE
    # An agent of one's own may leave the argmax to the evaluation, which takes it anyway.
    if not are_shares or not (are_hard or type(channel).draw is Channel.draw):
        fault = "that are not one-hot in evaluation" if are_shares else "that are not probabilities"
        raise GamebiasError(
            f"{own} sends rows {fault}, and would be scored on their argmax. To send vectors, use "
            f"channel=continuous or a subclass of gamebias.{VectorChannel.__name__}. Noise on "
            "symbols belongs in the channel's `deliver`."
        )
