"""Rebuilds the built-in model `small`: python -m experiments.small"""
