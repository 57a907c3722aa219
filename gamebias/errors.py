"""The errors that are reported to the user in a line or two, with no traceback."""


class GamebiasError(Exception):
    """Something the user can mend. The message says what was wrong, where, and what to do."""


class GamebiasWarning(UserWarning):
    """The input is usable, but probably not what was meant."""


def describe(error: BaseException) -> str:
    """The cause of a failure, in one line."""
    text = " ".join(str(error).split())
    return text if isinstance(error, GamebiasError) else f"{type(error).__name__}: {text}"
