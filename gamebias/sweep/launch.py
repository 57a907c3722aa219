"""`gamebias.launch`: a whole sweep from Python."""

import signal
import sys
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from joblib.externals.loky import get_reusable_executor

from gamebias.config import RunConfig
from gamebias.errors import GamebiasError
from gamebias.report import Study, load_study
from gamebias.sweep.composing.compose import composer
from gamebias.sweep.launching import worker
from gamebias.sweep.launching.study import complete_study

OWN_FILE = "Keep your own parts in a file that launches nothing"
_launching = threading.Lock()  # Hydra's state is global, so a process has one launch at a time.


def launch(
    *overrides: str,
    config_dir: str | Path | None = None,
    config_name: str | None = None,
    report: bool = True,
) -> Study:
    """Do what `gamebias launch -m` does with these overrides, and return the whole study.

    `config_dir` and `config_name` are the command's `--config-dir` and `--config-name`. With
    `report`, the report is written into the study's folder. A GamebiasError is raised if the launch
    is refused, or after the other runs and the report if a run fails.
    """
    _check_overrides(overrides)
    folder = None if config_dir is None else Path(config_dir).expanduser()
    with _only_launch(), composer(overrides, folder, config_name) as composed:
        configs = composed.configs(multirun=True)
        _check_importable(configs)
        end = complete_study(configs, composed)
    if end.stopped_by:
        signal.raise_signal(end.stopped_by)  # for the caller's handler: Ctrl-C ends their loop too
        raise GamebiasError(f"The launch was stopped by {signal.Signals(end.stopped_by).name}.")
    errors = [*end.causes, end.failure] if end.failure else []
    try:
        study = load_study(configs[0].study_dir)
        if report:
            print(f"Report: {study.write_report(configs[0].study_dir / 'report')}")
    except GamebiasError as error:
        errors.append(f"No report: {error}")
    if errors:
        raise GamebiasError("\n".join(errors))
    return study


def _check_overrides(overrides: Sequence[object]) -> None:
    for word in overrides:
        if not isinstance(word, str):
            raise GamebiasError(
                f"launch takes each override as a string, not as a {type(word).__name__}: "
                'launch("game=referential,reconstruction", "seed=range(5)").'
            )
        if word.startswith("-"):
            raise GamebiasError(
                f"launch takes overrides, and no flag such as {word}. It always sweeps, as -m "
                "does, and has the keywords config_dir, config_name and report."
            )


def _check_importable(configs: Sequence[RunConfig]) -> None:
    """Workers import a user's code by its name, and their __main__ is not the caller's."""
    for config in configs:
        parts = [*config.parts.values(), *config.targets.values(), config.fresh_listener]
        parts += [config.logger] if config.logger else []
        own = [factory for part in parts for factory in part.own_factories]
        own += [measure.function for measure in config.further_measures]
        for code in own:
            if getattr(code, "__module__", None) == "__main__":
                raise GamebiasError(
                    f"{getattr(code, '__name__', code)} is defined in the script or notebook "
                    f"itself, where a launch's workers cannot import it. {OWN_FILE}, or use "
                    "gamebias.train."
                )


@contextmanager
def _only_launch() -> Iterator[None]:
    """Refuse a launch within a launch, as when a `_target_` imports the script that launches."""
    main = getattr(sys.modules["__main__"], "__spec__", None)
    is_worker = main is not None and main.name == worker.MODULE
    if is_worker or not _launching.acquire(blocking=False):
        raise GamebiasError(
            f"gamebias.launch was called during another launch. {OWN_FILE}, and launch one sweep "
            "after another."
        )
    try:
        yield
    finally:
        # joblib would keep its processes for the next launch, with stale environment variables.
        get_reusable_executor(reuse=True).shutdown()
        _launching.release()
