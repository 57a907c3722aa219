"""How a measure says that it has no value."""


class Undefined(Exception):
    """The text completes "undefined, because ..."."""
