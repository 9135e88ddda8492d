"""The last hidden layer, flattened to a map with a point for each image."""

from functools import lru_cache

import numpy as np

from ..errors import GlassnetError
from ..nn.layer import Array
from .budget import TRACING, affordable, batches
from .snapshot import Snapshot, default_part, sample
from .units import features

METHODS = ("PCA", "t-SNE")
MOST_POINTS, FEWEST_POINTS, MOST_NUMBERS = 1000, 24, 4_000_000


def project(values: Array, method: str) -> Array:
    """(n, features) → (n, 2). PCA keeps the widest directions; t-SNE keeps neighbours together."""
    from sklearn.decomposition import PCA

    if len(values) < 5:
        raise GlassnetError(f"A map needs 5 examples or more, and there are {len(values)}.")
    if (values == values[0]).all():
        raise GlassnetError("This layer puts out the same for every example, so there is no map.")
    count = min(2 if method == "PCA" else 30, *values.shape)
    points = PCA(count, svd_solver="randomized", random_state=0).fit_transform(values)
    points = np.pad(points, ((0, 0), (0, int(count == 1))))
    if method == "t-SNE":
        from sklearn.manifold import TSNE

        perplexity = min(30, (len(values) - 1) / 3)
        points = TSNE(perplexity=perplexity, max_iter=500, random_state=0).fit_transform(points)
    return np.asarray(points)


@lru_cache(32)
def embedding(snapshot: Snapshot, method: str) -> tuple[Array, Array, Array]:
    """Rows of the dataset, their places on the map, and the network's answers for them."""
    model, dataset = snapshot.run.model(snapshot.step), snapshot.run.dataset()
    network = model.network
    most = min(MOST_POINTS, max(FEWEST_POINTS, MOST_NUMBERS // network.shapes[-2][0]))
    rows = sample(default_part(dataset)[1], affordable(network, most, 0.1, fewest=FEWEST_POINTS))
    values, answers, output = [], [], network.contexts(model.weights)[-1]
    for some in batches(network, rows, TRACING):
        values.append(features(model, dataset.images[some]))
        answers.append(network.layers[-1].forward(values[-1], output)[0].argmax(axis=1))
    return rows, project(np.concatenate(values), method), np.concatenate(answers)
