"""The loading script. `python datasets/cisan_corpora.py NAME DIR` writes a corpus for `load_dataset(DIR)`."""

from argparse import ArgumentParser
from pathlib import Path

from cisan.corpora.builder import CisanCorpora, load_corpus
from cisan.corpora.catalogue import CORPORA
from cisan.model.errors import CisanError

__all__ = ["CisanCorpora", "load_corpus"]

if __name__ == "__main__":
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("name", choices=CORPORA)
    parser.add_argument("folder", type=Path)
    arguments = parser.parse_args()
    try:
        for split, rows in load_corpus(arguments.name).items():
            rows.to_parquet(arguments.folder / f"{split}.parquet")
    except CisanError as error:
        parser.exit(1, f"{error}\n")
