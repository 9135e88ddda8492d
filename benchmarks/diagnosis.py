"""How often diagnosis names the right cause and mends it. docs/inspect.md has the method.

python -m benchmarks.diagnosis [--sample N] [--twins N]

Runs are kept in GLASSNET_HOME and found again by their settings, so give it a home of its own.
"""

import argparse
import random
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cache
from itertools import islice, product

import numpy as np

from engine.data.catalog import dataset_names, load_dataset
from engine.data.dataset import TRAIN, VALIDATION, make_dataset, write_dataset
from engine.data.user_datasets import folder_of
from engine.explain.diagnosis import diagnose
from engine.nn.optimizers import OPTIMIZERS
from engine.nn.schedules import SCHEDULES
from engine.runs.run import Run
from engine.runs.store import create_run, list_runs
from engine.runs.worker import train
from engine.training.config import RunConfig
from engine.training.presets import preset

from .report import heading, row

TRAINING_IMAGES, VALIDATION_IMAGES, BATCH, EPOCHS = 3200, 1000, 32, 3
CHANGE_STEP = 60
BROKEN, HEALTHY = 0.10, 0.03
"""How far under its twin a run ends: at least, and at most."""

PRESETS = (
    *("linear", "mlp", "classic-mlp", "quick-cnn"),
    *("lenet", "handwriting", "keras-convnet", "fashion-cnn"),
)
NETWORKS = {name: preset(name) for name in PRESETS} | {
    "sigmoid": RunConfig(layers="dense 300, sigmoid", l2=1e-4),
    "tanh": RunConfig(layers="dense 64, tanh, dense 64, tanh", dataset="fashion-mnist"),
    "normalised": RunConfig(layers="conv 8, batchnorm, relu, maxpool 2, dense 32, leaky-relu"),
    "deep": RunConfig(layers="dense 48, relu, " * 4, inputs="z-score", dataset="fashion-mnist"),
}
FACTORS = (1e-4, 1e-3, 1e-2, 0.1, 1 / 3, 1, 3, 10, 100, 1e3, 1e4)
L2S = (None, None, None, None, 1e-3, 1e-2, 0.1, 1)
"""None leaves the network's own."""
SPANS = ("throughout", "throughout", "from mid-run", "until mid-run")
CELLS_TO_A_TWIN = 6
LADDER = [float(f"{digit}e{power}") for power in range(-5, 3) for digit in (1, 3)]
FIRST_GUESS = {"sgd": 0.1, "momentum": 0.03}


@dataclass(frozen=True)
class Cell:
    network: str
    optimizer: str
    schedule: str
    seed: int
    factor: float = 1
    span: str = "throughout"
    """When the healthy rate is multiplied by the factor."""
    l2: float | None = None

    @property
    def twin(self) -> "Cell":
        return replace(self, factor=1, l2=None)

    def config(self) -> RunConfig:
        healthy = healthy_rate(self.network, self.optimizer.replace("adamw", "adam"))
        wrong = min(float(f"{healthy * self.factor:.1g}"), 1000)
        first = healthy if self.span == "from mid-run" else wrong
        last = healthy if self.span == "until mid-run" else wrong
        config = shortened(self.network, self.optimizer, self.schedule, first, self.seed)
        changes = [(CHANGE_STEP, last)] if last != first else []
        return config.replace(rate_changes=changes, l2=self.l2 or config.l2)

    def causes(self) -> set[str]:
        """Of two faults, one that is harmless by itself is no cause, unless both are."""
        faults = {"too much L2": replace(self, factor=1)} if self.l2 else {}
        if self.factor != 1:
            faults["rate too high" if self.factor > 1 else "rate too low"] = replace(self, l2=None)
        harmful = {name for name, alone in faults.items() if self.gap(alone.config()) > HEALTHY}
        return harmful or set(faults)

    def gap(self, config: RunConfig) -> float:
        """How far under this cell's twin a run with those settings ends."""
        return round(final_accuracy(self.twin.config()) - final_accuracy(config), 6)


def shortened(network: str, optimizer: str, schedule: str, rate: float, seed: int) -> RunConfig:
    config = NETWORKS[network]
    return config.replace(
        preset="", dataset=excerpt(config.dataset), batch_size=BATCH, epochs=EPOCHS,
        optimizer=optimizer, schedule=schedule, learning_rate=rate, seed=seed,
    )  # fmt: skip


@cache
def excerpt(source: str) -> str:
    """The name of a small dataset, cut from the source's training and validation images."""
    name = f"{source}-excerpt"
    if name not in dataset_names():
        whole = load_dataset(source.replace("fashion-mnist", "fashion-mnist-sample"))
        rows = np.r_[whole.train[:TRAINING_IMAGES], whole.validation[:VALIDATION_IMAGES]]
        parts = np.repeat([TRAIN, VALIDATION], [TRAINING_IMAGES, VALIDATION_IMAGES])
        part = make_dataset(name, whole.images[rows], whole.labels[rows], parts, whole.info.classes)
        write_dataset(part, folder_of(name))
    return name


@cache
def healthy_rate(network: str, optimizer: str) -> float:
    """Climbs the ladder of rates to one that beats both its neighbours."""

    def accuracy(rung: int) -> float:
        return final_accuracy(shortened(network, optimizer, "cosine", LADDER[rung], seed=0))

    rung = LADDER.index(FIRST_GUESS.get(optimizer, 0.003))
    while (best := max((rung, rung - 1, rung + 1), key=accuracy)) != rung:
        rung = best
    return LADDER[rung]


@cache
def stored_runs() -> dict[RunConfig, Run]:
    return {r.config: r for r in list_runs() if r.state().status in ("finished", "diverged")}


def trained(config: RunConfig) -> Run:
    runs = stored_runs()
    if config not in runs:
        runs[config] = create_run(config, f"cell {len(runs)}")
        train(runs[config], cores=1, queue=False)
    return runs[config]


def final_accuracy(config: RunConfig) -> float:
    """On the validation images, after the last epoch. A run that diverged scores 0."""
    run = trained(config)
    return float(run.curve()["val_accuracy"][-1]) if run.state().status == "finished" else 0


def cells(sample: int, twins: int) -> Iterator[Cell]:
    """Healthy twins, each followed by its cells. The networks take turns."""
    rng = random.Random(sample)
    optimizers = {name: rng.sample(list(OPTIMIZERS), len(OPTIMIZERS)) for name in NETWORKS}
    for turn, name in islice(product(range(len(OPTIMIZERS)), NETWORKS), twins):
        twin = Cell(name, optimizers[name][turn], rng.choice(list(SCHEDULES)), seed=sample)
        yield twin
        for factor in rng.sample(FACTORS, CELLS_TO_A_TWIN):
            cell = replace(twin, factor=factor, span=rng.choice(SPANS), l2=rng.choice(L2S))
            yield replace(cell, l2=rng.choice(L2S[-4:])) if factor == 1 else cell


def verdict(cell: Cell) -> tuple[str, str]:
    """The kind of run, and how diagnosis did on it."""
    gap = cell.gap(cell.config())
    if HEALTHY < gap < BROKEN:
        return "in between", "not judged"
    finding = diagnose(trained(cell.config()))
    if gap <= HEALTHY:
        return "healthy", "warned" if finding else "left alone"
    if not finding:
        return "broken", "missed"
    if finding.cause not in cell.causes():
        return "broken", "wrong cause"
    mended = finding.fixed and cell.gap(finding.fixed) <= HEALTHY
    return "broken", "right cause, mended" if mended else "right cause, not mended"


def main(sample: int = 5, twins: int = 48) -> None:
    counts: Counter[tuple[str, str]] = Counter()
    for cell in cells(sample, twins):
        counts[result := verdict(cell)] += 1
        if result[1] not in ("not judged", "left alone", "right cause, mended"):
            print(f"{result[1]}: {cell}", flush=True)
    heading("Runs", "Diagnosis", "Count", "Share")
    for (kind, outcome), count in sorted(counts.items()):
        total = sum(n for (other, _), n in counts.items() if other == kind)
        row(kind, outcome, count, f"{count / total:.1%}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sample", type=int, default=5, help="seeds the cells and their runs")
    parser.add_argument("--twins", type=int, default=48, help="each brings six more cells")
    main(**vars(parser.parse_args()))
