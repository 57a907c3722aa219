"""Channels: how symbols are drawn, and how the gradient gets through them."""

from gamebias.channels.base import Channel, Message

__all__ = ["Channel", "Message"]
