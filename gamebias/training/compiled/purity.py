"""Which parts can be compiled. A graph would silently freeze any state that is kept in Python."""

from torch import nn

from gamebias.games import Game


def obstacle(player: nn.Module) -> str | None:
    """Why a player's modules have to run eagerly, if they do."""
    for module in player.modules():
        kind = type(module)
        is_known = kind.__module__.startswith(("gamebias.", "torch.nn."))
        if not vars(kind).get("pure", is_known):
            return f"{kind.__name__} does not say that it is pure"
        if module._forward_hooks or module._forward_pre_hooks or module._backward_hooks:
            return f"{kind.__name__} has hooks"
        if isinstance(module, Game) and not issubclass(
            _owner(kind, "deal_cards"), _owner(kind, "deal")
        ):
            return f"{kind.__name__} has its own `deal`, but not `deal_cards`"
    return None


def _owner(kind: type, method: str) -> type:
    return next(base for base in kind.__mro__ if method in vars(base))
