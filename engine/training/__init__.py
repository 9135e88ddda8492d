"""Training in memory: settings, batches, the loop, and the model that comes out."""
