"""The public corpora: source, checksum and reader of each, and the `datasets` builder over them."""
