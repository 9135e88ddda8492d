"""Datasets, importers, augmentation and the preparation of pictures."""
