"""Measure how the game that agents play shapes the language they invent."""
