"""The rule for a network that can only draw straight lines, among points that need a curve."""

import numpy as np

from ...nn.dense import Dense
from ...nn.features import Features
from ...nn.layer import Context
from ...training.point_recipe import FOR_ANY_PATTERN, inputs_of, with_inputs
from .evidence import Evidence
from .finding import Finding


def only_a_line(case: Evidence) -> Finding | None:
    linear = all(type(layer) in (Dense, Features) for layer in case.config.hidden_layers())
    if not (case.run.record.dataset.points and linear and case.poor) or case.diverged:
        return None
    dataset, inputs = case.run.dataset(), inputs_of(case.config)
    points, labels = dataset.images[dataset.train], dataset.labels[dataset.train]
    F, _ = Features("+".join(inputs)).forward(points, Context())
    X = np.column_stack([F, np.ones(len(F))])
    W = np.linalg.lstsq(X, np.eye(len(dataset.info.classes))[labels], rcond=None)[0]
    fitted = float(((X @ W).argmax(axis=1) == labels).mean())
    if fitted >= case.beyond_chance(0.75):
        return None
    evidence = (
        "With no activation, a network only takes weighted sums of its inputs. It gets "
        f"{case.accuracy:.0%} of its training points right, and a least-squares fit {fitted:.0%}."
    )
    layers = with_inputs(case.config.replace(layers=FOR_ANY_PATTERN), inputs).layers
    return case.finding("Too simple", "layers", evidence, "Add hidden layers", layers=layers)
