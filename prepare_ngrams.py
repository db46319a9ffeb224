"""Clusters a training split's n-grams into centroids. The same program as `cisan ngrams`."""

import sys

from cisan.cli import main

if __name__ == "__main__":
    sys.exit(main(["ngrams", *sys.argv[1:]]))
