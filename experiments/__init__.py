"""Programs that produce the built-in weights and the figures in the docs."""
