"""The command line of a built-in model's recipe."""

import logging
from argparse import ArgumentParser, Namespace
from pathlib import Path

from cisan.runtime.builtin import BUILT_IN


def start_recipe(name: str, description: str | None) -> Namespace:
    """Its flags, with cisan's messages switched on."""
    parser = ArgumentParser(description=description)
    parser.add_argument("--output_dir", type=Path, default=Path("out", name), help="for checkpoints, to resume from")
    parser.add_argument("--weights", type=Path, default=BUILT_IN[name], help="the file to write")
    logging.basicConfig(format="%(message)s")
    logging.getLogger("cisan").setLevel(logging.INFO)
    return parser.parse_args()
