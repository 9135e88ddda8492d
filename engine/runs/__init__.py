"""Runs: their settings, the training loop, the processes that do it, and the store."""
