"""Tables of features against pandas and scikit-learn. See docs/datasets.md.

python -m benchmarks.tables [accuracy] [speed] [--rows 1000000]

No table here was used to choose the recipe. Each import and each `read_csv` is a fresh process.
"""

import argparse
import os
import tempfile
import warnings
from pathlib import Path
from time import perf_counter

import numpy as np
import pandas as pd
import pyarrow as pa
from pyarrow import csv
from sklearn import datasets
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import LogisticRegression
from sklearn.neural_network import MLPClassifier

from engine.data.catalog import load_dataset
from engine.data.dataset import Dataset
from engine.data.importers import Options, draft_dataset
from engine.nn.layer import Array
from engine.training.model import Model, input_scaling
from engine.training.recipes import recipe
from engine.training.trainer import Trainer

from .importing import against_pandas
from .report import heading, row

SEEDS = 3


def small_tables() -> dict[str, tuple[Array, Array]]:
    diabetes, progress = datasets.load_diabetes(return_X_y=True)
    friedman, height = datasets.make_friedman1(900, random_state=0)
    return {
        "iris": datasets.load_iris(return_X_y=True),
        "wine": datasets.load_wine(return_X_y=True),
        "breast cancer": datasets.load_breast_cancer(return_X_y=True),
        "digits, as features": datasets.load_digits(return_X_y=True),
        "diabetes, above the median": (diabetes, progress > np.median(progress)),
        "Friedman 1, above the median (curved)": (friedman, height > np.median(height)),
        "Hastie 10.2 (curved)": datasets.make_hastie_10_2(900, random_state=0),
        "Gaussian quantiles (curved)": datasets.make_gaussian_quantiles(
            n_samples=600, n_features=4, random_state=0
        ),
    }


def trained(dataset: Dataset, seed: int = 0) -> Model:
    with Trainer(recipe(dataset.info).replace(seed=seed), dataset) as trainer:
        while not trainer.finished:
            trainer.train_epoch()
        return trainer.model()


def scaled(dataset: Dataset, rows: Array) -> tuple[Array, Array]:
    scaling = input_scaling(recipe(dataset.info), dataset.info)
    return scaling(dataset.images[rows]), dataset.labels[rows]


def accuracy() -> None:
    heading("Table", "Test rows", "Logistic regression", f"Glassnet, {SEEDS} seeds")
    for name, (features, labels) in small_tables().items():
        text = pd.DataFrame(features).add_prefix("feature ").assign(label=labels).to_csv()
        dataset = draft_dataset([("table.csv", text.encode())], Options()).dataset
        peer = LogisticRegression(max_iter=1000).fit(*scaled(dataset, dataset.train))
        ours = [trained(dataset, seed).accuracy(dataset, dataset.test) for seed in range(SEEDS)]
        theirs = peer.score(*scaled(dataset, dataset.test))
        row(name, len(dataset.test), f"{theirs:.1%}", ", ".join(f"{each:.1%}" for each in ours))


def speed(folder: Path, count: int) -> None:
    features = np.random.default_rng(0).normal(size=(count, 50)).round(4)
    labels = (features[:, :5].prod(axis=1) > 0) * (features[:, 5] > 1) + 2 * (features[:, 6] > 0)
    columns = {f"feature {n}": column for n, column in enumerate(features.T)} | {"label": labels}
    csv.write_csv(pa.table(columns), path := folder / "large.csv")
    del features, columns
    heading(f"{count:,} rows of 50 columns", "Seconds", "")
    for name, (seconds, megabytes) in against_pandas(path, "large").items():
        row(name, f"{seconds:.2f}", f"{megabytes:,.0f} MB at most")
    dataset, start = load_dataset("large"), perf_counter()
    model = trained(dataset)
    seconds, epochs = perf_counter() - start, model.config.epochs
    row(
        f"Glassnet, {epochs} epochs",
        f"{seconds:.1f}",
        f"{model.accuracy(dataset, dataset.test):.1%}",
    )
    examples, start = scaled(dataset, dataset.train), perf_counter()
    with warnings.catch_warnings(category=ConvergenceWarning, action="ignore"):
        peer = MLPClassifier(max_iter=epochs, random_state=0).fit(*examples)
    seconds, score = perf_counter() - start, peer.score(*scaled(dataset, dataset.test))
    row("MLPClassifier, stopped after as many", f"{seconds:.1f}", f"{score:.1%}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("what", nargs="*", default=["accuracy", "speed"])
    parser.add_argument("--rows", type=int, default=1_000_000)
    asked = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        os.environ["GLASSNET_HOME"] = folder
        if "accuracy" in asked.what:
            accuracy()
        if "speed" in asked.what:
            speed(Path(folder), asked.rows)


if __name__ == "__main__":
    main()
