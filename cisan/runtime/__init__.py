"""Finds a model by its name, and runs it."""
