"""Softmax and JCE, the mean cross-entropy. Z holds the logits, (n, classes)."""

import numpy as np

from .layer import Array

NO_CLASS = -1
"""The label of a picture that belongs to no class. Its target is an even spread."""


def _shifted(Z: Array) -> Array:
    """Z minus each row's maximum: softmax stays the same, and e^Z cannot overflow."""
    shifted = Z.copy(order="F")  # column by column, NumPy reduces short rows far faster
    shifted -= shifted.max(axis=1, keepdims=True)
    return shifted


def softmax(Z: Array) -> Array:
    """A_k = e^Z_k / Σ_j e^Z_j"""
    A: Array = np.exp(_shifted(Z))
    A /= A.sum(axis=1, keepdims=True)
    return A


def log_softmax(Z: Array) -> Array:
    """log A = Z − log Σ_j e^Z_j, which stays finite where A itself rounds to 0."""
    log_A = _shifted(Z)
    log_A -= np.log(np.exp(log_A).sum(axis=1, keepdims=True))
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


def jce_gradient(Z: Array, y: Array, n: int) -> Array:
    """dZ = (A − y)/n, where n counts the whole batch even if Z is a part of it."""
    dZ: Array = np.subtract(softmax(Z), y, order="C")
    dZ /= n
    return dZ


def score(Z: Array, labels: Array) -> tuple[float, float]:
    """JCE against plain one-hot labels, and accuracy, over the pictures that have a class."""
    rows = np.flatnonzero(labels != NO_CLASS)
    if not len(rows):
        return float("nan"), float("nan")
    surprise = -log_softmax(Z)[rows, labels[rows]]
    return float(surprise.mean()), float((Z.argmax(axis=1) == labels)[rows].mean())
