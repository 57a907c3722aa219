"""Agents: a sender and a listener, the same for every game."""

from gamebias.agents.base import Agent, Listener

__all__ = ["Agent", "Listener"]
