"""All that travels with a checkpoint. The files stay flat and import each other as `from .sibling import X`,
the only form that `save_pretrained` follows."""
