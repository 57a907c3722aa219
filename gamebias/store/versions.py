"""Which version of a user's own code made each part of a stored run.

A `use` is a group such as "game", or "transfer/KEY/game", "transfer/KEY/listener" or
"measure/NAME". Format 3 records the code of each. Earlier formats have digests among `versions`.
"""

from contextlib import suppress

from gamebias.store import checkpoint
from gamebias.store.damage import DamagedError
from gamebias.store.folder import Folder
from gamebias.store.older_formats.code_versions import EarlierCode, has_digests, read_digests
from gamebias.store.record import Code, Record

StoredCode = Code | EarlierCode


def stored_code(run: Folder, record: Record | None) -> dict[str, StoredCode]:
    """By use, for the uses that have left a result or a checkpoint."""
    if record is None or not record.started:
        return {}
    found: dict[str, StoredCode] = {**earlier_code(run, record), **record.code}
    return {use: code for use, code in found.items() if _has_work(run, record, use)}


def labels(code: StoredCode) -> set[str]:
    return {code.version, *code.same_as}


def are_same(a: StoredCode, b: StoredCode) -> bool:
    if a.name != b.name:
        return False
    if labels(a) & labels(b):
        return True
    return isinstance(a, EarlierCode) and isinstance(b, EarlierCode) and a.agrees_with(b)


def _has_work(run: Folder, record: Record, use: str) -> bool:
    kind, _, rest = use.partition("/")
    if kind == "transfer":
        key = rest.partition("/")[0]
        if key in record.transfers and record.transfers[key].score:
            return True
        with suppress(DamagedError):
            return (run.path / f"transfer/{key}.csv").exists() or run.checkpoint(key) is not None
        return False
    if kind == "measure" and record.training and rest not in record.training.measures:
        return (run.path / checkpoint.FURTHER).exists()
    return bool(record.training) or run.has_results or (run.path / checkpoint.OWN).exists()


def earlier_code(run: Folder, record: Record) -> dict[str, EarlierCode]:
    """By use, as far as launches of formats 1 and 2 have left digests."""
    stages = [*(dict(stage.get("versions", {})) for stage in record.earlier), record.versions]
    if not has_digests(stages):
        return {}
    settings = {}
    with suppress(DamagedError):
        settings = run.config()
    transfers = {key: transfer.settings for key, transfer in record.transfers.items()}
    return read_digests(stages, settings, transfers, run.path / "run.log")
