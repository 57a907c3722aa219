"""Checkpoints of format 1."""

import json
from collections.abc import Mapping, Sequence

import numpy as np

Arrays = Mapping[str, np.ndarray]

ADAM_ALIGNMENT = 16  # Format 1 padded each weight's moments to a multiple of this many floats.


def current_checkpoint(saved: Arrays) -> Arrays:
    """Format 1 had one pair, named no players, and was saved only between two epochs."""
    if "place" in saved:
        return saved
    owners = {"speaker": "sender-0/", "listener": "listener-0/", "game": "listener-0/"}
    arrays = {owners.get(name.partition(".")[0], "") + name: saved[name] for name in saved}
    epoch = int(saved["epoch"])
    texts = {
        "place": {"epoch": epoch, "passes": epoch},
        "players": [["sender", 0], ["listener", 0]],
        "optimisers": {},
    }
    return arrays | {name: np.array(json.dumps(text)) for name, text in texts.items()}


def is_format_1(saved: Arrays) -> bool:
    return "adam.mean" in saved


def adam_states(saved: Arrays, shapes: Sequence[tuple[int, ...]]) -> list[dict[str, np.ndarray]]:
    """Each weight's state, from format 1's one Adam over the weights of both players."""
    sizes = [int(np.prod(shape)) for shape in shapes]
    starts = np.cumsum([0, *(-(-size // ADAM_ALIGNMENT) * ADAM_ALIGNMENT for size in sizes)])
    if saved["adam.mean"].shape != (starts[-1],):
        raise ValueError(f"it has no adam.mean of shape ({starts[-1]},)")
    return [
        {
            "step": np.array(saved["adam.steps"], np.float32),
            "exp_avg": saved["adam.mean"][start : start + size].reshape(shape),
            "exp_avg_sq": saved["adam.square"][start : start + size].reshape(shape),
        }
        for start, size, shape in zip(starts[:-1], sizes, shapes, strict=True)
    ]
