"""The language that each name in `references` stands for."""

from gamebias import codes
from gamebias.config import RunConfig
from gamebias.errors import GamebiasError
from gamebias.options import suggest
from gamebias.part import Part

BY_RULE = ("compositional", "holistic", "constant", "identity", "permuted", "rotated")
BY_FREQUENCY = ("optimal", "random_typing")
REFERENCES = (*BY_RULE, *BY_FREQUENCY)


def reference_for(name: str, config: RunConfig) -> Part:
    if name not in REFERENCES:
        raise GamebiasError(f"references has no '{name}'. {suggest(str(name), REFERENCES)}")
    if name in BY_RULE:
        return Part(f"gamebias.references.{name}")
    if config.language and config.language.name in BY_FREQUENCY:
        options = config.language.options
        return code_within(name, options["vocab_size"] - 1, options.get("length", 30))
    options = config.channel.options
    if not {"vocab_size", "length"} <= options.keys():
        raise GamebiasError(
            f"references has {name}, which takes the channel's vocab_size and length, but "
            f"channel={config.channel.name} has none. Launch language={name} teach=false apart."
        )
    return code_within(name, options["vocab_size"] - bool(options.get("eos")), options["length"])


def code_within(name: str, symbols: int, length: int) -> Part:
    """With so many symbols beside the end symbol."""
    if symbols < 2:
        raise GamebiasError(
            f"references has {name}, which needs two symbols beside the end symbol, but these "
            f"languages have {symbols}. Leave it out."
        )
    if name == "optimal":
        return Part(codes.optimal, vocab_size=symbols + 1)
    return Part(codes.random_typing, vocab_size=symbols + 1, length=length)
