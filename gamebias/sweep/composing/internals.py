"""All that is needed from Hydra and has no public form. Check this file when Hydra is upgraded."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from hydra._internal.callbacks import Callbacks
from hydra.core.global_hydra import GlobalHydra
from hydra.core.hydra_config import HydraConfig
from hydra.core.utils import JobReturn, JobStatus

__all__ = ["Callbacks", "error_of", "group_options", "hydra_set_aside"]


def group_options(group: str, config_name: str, overrides: Sequence[str]) -> list[str]:
    """The options of a group on the search path. A key that is not a group has none."""
    loader = GlobalHydra.instance().config_loader()
    return loader.get_group_options(group, config_name=config_name, overrides=list(overrides))


@contextmanager
def hydra_set_aside() -> Iterator[None]:
    """A process has one Hydra, which the program that calls us may have initialised for itself."""
    theirs = GlobalHydra.instance().hydra, HydraConfig.instance().cfg
    GlobalHydra.instance().clear()
    try:
        yield
    finally:
        GlobalHydra.instance().hydra, HydraConfig.instance().cfg = theirs


def error_of(result: JobReturn) -> BaseException | None:
    """The public `return_value` would also print a line for each failed job."""
    return result._return_value if result.status == JobStatus.FAILED else None
