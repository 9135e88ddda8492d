"""The arithmetic of each stage of a training step.

A small array is worked in full, and a large one at its largest number. Places count from 1, and
an array with a row for each example is shown for the first.
"""

import numpy as np

from ..nn.layer import Array
from .step import Step
from .worked import MOST_TERMS, Worked, fill, products, weighted_sum

Lines = list[Worked]


def inputs(step: Step) -> Lines:
    x, given, info = step.arrays["x"][0], step.images[0].ravel(), step.model.info
    mean, deviation = info.mean[0], info.deviation[0]
    return [
        Worked(_name("x", at), fill("({} − {}) / {}", given[at], mean, deviation), x[at])
        for at in _places(x)
    ]


def hidden_sums(step: Step) -> Lines:
    return _sums(step, "x", "1", _places(step.arrays["Z1"][0]))


def squashed(step: Step) -> Lines:
    Z, A = step.arrays["Z1"][0], step.arrays["A1"][0]
    return [Worked(_name("A1", at), fill("1 / (1 + e^{})", -Z[at]), A[at]) for at in _places(Z)]


def guesses(step: Step) -> Lines:
    Z, A, places = step.arrays["Z2"][0], step.arrays["A2"][0], _classes(step)
    total = np.exp(Z).sum()
    return [
        *_sums(step, "A1", "2", places),
        Worked("total", " + ".join(fill("e^{}", z) for z in Z), total),
        *(Worked(_name("A2", at), fill("e^{} / {}", Z[at], total), A[at]) for at in places),
    ]


def loss(step: Step) -> Lines:
    first, *others = step.surprises
    lines = [Worked("surprise", fill("−ln({})", step.arrays["A2"][0, step.labels[0]]), first)]
    if not others:
        return [*lines, Worked("JCE", fill("{} / 1", first), step.jce)]
    shown = fill("({} + {}) / {}", first, sum(others), len(step.labels))
    return [*lines, Worked("JCE", shown, step.jce, f"This one, then the other {len(others)}")]


def chain_rule(step: Step) -> Lines:
    """Through the probability of the right class, to its own score and to one other."""
    A, right, n = step.arrays["A2"][0], int(step.labels[0]), len(step.labels)
    p, outer = _name("A2", (right,)), -1 / (n * A[right])
    wrong = (right + 1) % len(A)
    lines = [Worked(f"∂JCE/∂{p}", fill("−1 / ({} × {})", n, A[right]), outer)]
    for k, shown, inner in (
        (right, fill("{} × (1 − {})", A[right], A[right]), A[right] * (1 - A[right])),
        (wrong, fill("−{} × {}", A[right], A[wrong]), -A[right] * A[wrong]),
    ):
        z = _name("Z2", (k,))
        lines.append(Worked(f"∂{p}/∂{z}", shown, inner))
        lines.append(Worked(f"∂JCE/∂{z}", fill("{} × {}", outer, inner), step.arrays["δ2"][0, k]))
    return lines


def score_gradients(step: Step) -> Lines:
    A, y, delta = (step.arrays[name][0] for name in ("A2", "y", "δ2"))
    return [
        Worked(_name("δ2", at), fill("({} − {}) / {}", A[at], y[at], len(step.labels)), delta[at])
        for at in _classes(step)
    ]


def output_gradients(step: Step) -> Lines:
    return _gradients(step, "A1", "2")


def passed_back(step: Step) -> Lines:
    delta2, dA, A, delta = (step.arrays[name][0] for name in ("δ2", "dA1", "A1", "δ1"))
    lines = []
    for at in _places(delta):
        lines.append(weighted_sum(_name("dA1", at), delta2, step.arrays["W2"][at], dA[at]))
        shown = fill("{} × {} × (1 − {})", dA[at], A[at], A[at])
        lines.append(Worked(_name("δ1", at), shown, delta[at]))
    return lines


def hidden_gradients(step: Step) -> Lines:
    lines, a = _gradients(step, "x", "1"), step.arrays
    if len(step.labels) > 1:
        return lines
    x, A = a["x"][0, 0], a["A1"][0, 0]
    shown = fill("{} × {} × (1 − {})", x, A, A) + f" × ({products(a['W2'][0], a['δ2'][0])})"
    note = "The whole chain: input × sigmoid's slope × (W2 × δ2, for each score)"
    return [*lines, Worked("dW1[1,1]", shown, a["dW1"][0, 0], note)]


def updates(step: Step, alpha: float) -> Lines:
    lines = []
    for name, new in step.parameters_after(alpha).items():
        old, d = step.arrays[name], step.arrays[f"d{name}"]
        at = _largest(d)
        lines.append(Worked(_name(name, at), fill("{} − {} × {}", old[at], alpha, d[at]), new[at]))
    return lines


def change(step: Step, alpha: float) -> Lines:
    after = step.jce_after[alpha]
    return [Worked("change in JCE", fill("{} − {}", after, step.jce), after - step.jce)]


def _sums(step: Step, source: str, layer: str, places: list[tuple[int, ...]]) -> Lines:
    x, Z = step.arrays[source][0], step.arrays[f"Z{layer}"][0]
    W, b = step.arrays[f"W{layer}"], step.arrays[f"b{layer}"]
    return [weighted_sum(_name(f"Z{layer}", at), x, W.T[at], Z[at], b[at]) for at in places]


def _gradients(step: Step, source: str, layer: str) -> Lines:
    x, delta = step.arrays[source], step.arrays[f"δ{layer}"]
    dW, db = step.arrays[f"dW{layer}"], step.arrays[f"db{layer}"]
    return [
        weighted_sum(_name(f"dW{layer}", (i, j)), x[:, i], delta[:, j], dW[i, j])
        for i, j in _places(dW)
    ] + [
        weighted_sum(_name(f"db{layer}", (j,)), np.ones(len(x)), delta[:, j], db[j])
        for (j,) in _places(db)
    ]


def _classes(step: Step) -> list[tuple[int, ...]]:
    count = len(step.model.classes)
    return [(k,) for k in range(count) if count <= MOST_TERMS or k == step.labels[0]]


def _places(array: Array) -> list[tuple[int, ...]]:
    return list(np.ndindex(array.shape)) if array.size <= MOST_TERMS else [_largest(array)]


def _largest(array: Array) -> tuple[int, ...]:
    return tuple(map(int, np.unravel_index(abs(array).argmax(), array.shape)))


def _name(array: str, at: tuple[int, ...]) -> str:
    return f"{array}[{','.join(str(i + 1) for i in at)}]"
