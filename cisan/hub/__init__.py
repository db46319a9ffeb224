"""Takes a model out of cisan, for code that has only transformers."""
