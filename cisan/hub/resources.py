"""Files that lie beside the package in a checkout, and under `cisan_resources` once a wheel is installed."""

from pathlib import Path

ROOT = Path(__file__).parents[2]


def resource(path: str) -> Path:
    """`path` is that in the checkout."""
    installed = ROOT / "cisan_resources"
    return (installed if installed.exists() else ROOT) / path
