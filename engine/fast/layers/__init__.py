"""Fast twins of the layers in `nn/`."""
