"""Charts, images and the network diagram."""
