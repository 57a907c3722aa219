"""Tell the user what has happened to a study's files since it was last launched."""

import warnings
from collections.abc import Iterable

from gamebias.config import RunConfig
from gamebias.errors import GamebiasWarning
from gamebias.store import Run
from gamebias.store.identity import earlier_data

SHOWN = 10


def warn_of_changes(runs: Iterable[tuple[RunConfig, Run]]) -> None:
    configs = {run: config for config, run in runs}
    conditions = {run.path.parent: config for run, config in configs.items()}
    texts = [
        f"{fault} It will be restored, as far as this launch asks for it."
        for run in configs
        if run.exists or run.has_results
        for fault in run.damage()
    ]
    if len(texts) > SHOWN:
        texts[SHOWN:] = [f"{len(texts) - SHOWN:,} more files are damaged or missing."]
    for folder, config in conditions.items():
        if earlier := earlier_data(config, folder):
            files = [str(path) for part in config.parts.values() for path in part.paths.values()]
            texts.append(
                f"{' or '.join(files)} has changed since the runs in {earlier} were made, or is "
                "now read in another way. They are kept, and runs on the new data are a condition "
                "of their own."
            )
    for text in texts:
        warnings.warn(text, GamebiasWarning, stacklevel=3)
