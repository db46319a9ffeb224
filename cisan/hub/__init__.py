"""Takes a model out of cisan: to a folder, to the Hub, or to a page."""
