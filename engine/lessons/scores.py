"""From three scores to probabilities, and on to JCE."""

import numpy as np

from ..nn.layer import Array
from ..nn.loss import jce, softmax, targets
from .worked import Worked, fill

ANIMALS = ("cat", "dog", "fox")
"""The picture is of the first."""


def chances(scores: list[float]) -> Array:
    return np.asarray(softmax(np.array([scores]))[0])


def worked_scores(scores: list[float]) -> list[Worked]:
    total, A = np.exp(scores).sum(), chances(scores)
    loss = jce(np.array([scores]), targets(np.array([0]), len(scores)))
    return [
        Worked("total", fill("e^{} + e^{} + e^{}", *scores), total),
        *(
            Worked(f"A[{animal}]", fill("e^{} / {}", score, total), chance)
            for animal, score, chance in zip(ANIMALS, scores, A, strict=True)
        ),
        Worked("JCE", fill("−ln({})", A[0]), loss),
    ]
