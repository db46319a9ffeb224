"""Trains, evaluates and predicts. The same program as `cisan train`."""

import sys

from cisan.cli import main

if __name__ == "__main__":
    sys.exit(main(["train", *sys.argv[1:]]))
