"""Rebuilds the built-in model `base`: python -m experiments.base"""
