"""Channels: how symbols are drawn, and how the gradient gets through them."""

from gamebias.channels.base import Channel
from gamebias.channels.symbols import Message
from gamebias.channels.vectors import VectorChannel

__all__ = ["Channel", "Message", "VectorChannel"]
