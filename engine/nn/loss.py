"""Softmax and JCE, the mean cross-entropy. Z holds the logits, (n, classes)."""

import numpy as np

from .layer import Array

NO_CLASS = -1
"""The label of an example that belongs to no class. Its target is an even spread."""


def softmax(Z: Array) -> Array:
    """A_k = e^Z_k / Σ_j e^Z_j"""
    E = np.exp(Z - Z.max(axis=1, keepdims=True))  # the same A, and e^Z cannot overflow
    A: Array = E / E.sum(axis=1, keepdims=True)
    return A


def log_softmax(Z: Array) -> Array:
    """log A = Z − log Σ_j e^Z_j, which stays finite where A itself rounds to 0."""
    Z = Z - Z.max(axis=1, keepdims=True)
    log_A: Array = Z - np.log(np.exp(Z).sum(axis=1, keepdims=True))
    return log_A


def targets(labels: Array, classes: int, smoothing: float = 0.0, dtype: type = np.float32) -> Array:
    """y: one-hot rows, with the share `smoothing` of each spread evenly over all classes."""
    y: Array = np.full((len(labels), classes), smoothing / classes, dtype)
    y[np.arange(len(labels)), labels] += 1 - smoothing
    y[labels == NO_CLASS] = 1 / classes
    return y


def jce(Z: Array, y: Array) -> float:
    """JCE = −(1/n) Σ_i Σ_k y_ik · log A_ik"""
    return float(-(y * log_softmax(Z)).sum() / len(Z))


def jce_gradient(Z: Array, y: Array) -> Array:
    """dZ = (A − y)/n"""
    dZ: Array = (softmax(Z) - y) / len(Z)
    return dZ


def score(Z: Array, labels: Array) -> tuple[float, float]:
    """JCE against plain one-hot labels, and accuracy, over the examples that have a class."""
    rows = np.flatnonzero(labels != NO_CLASS)
    if not len(rows):
        return float("nan"), float("nan")
    surprise = -log_softmax(Z)[rows, labels[rows]]
    return float(surprise.mean()), float((Z.argmax(axis=1) == labels)[rows].mean())
