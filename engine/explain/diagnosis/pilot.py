"""Pilot runs: a few dozen steps of a run's network, trained afresh in memory with other settings.

No table of rates can serve every network: plain gradient descent wants 0.1 for one and 10 for
the next. So the rate that suits is measured, on training images alone.
"""

from dataclasses import dataclass, replace
from functools import lru_cache
from math import ceil

import numpy as np

from ...data.catalog import load_dataset
from ...data.dataset import TEST, TRAIN, DatasetInfo
from ...fast.parallel.plan import training_bytes
from ...runs.run import Run
from ...training.config import RunConfig
from ...training.trainer import DivergedError, Trainer
from ..budget import TRAINING, OnProgress, affordable
from ..snapshot import SCORED_IMAGES, training_sample, training_score

RATES = [float(f"{digit}e{power}") for power in range(-6, 3) for digit in (1, 3)]
USUAL_RATES, USUAL_ADAPTIVE_RATE = {"sgd": 0.1, "momentum": 0.03}, 0.003
MOST_STEPS, FEWEST_STEPS, BATCH = 64, 20, 32
SECONDS, MOST_BYTES = 2, 200e6
TIE, CLIFF = 0.025, 0.15
"""Accuracies this close count as equal, and a fall this large as a collapse."""


def usual_rate(optimizer: str) -> float:
    return USUAL_RATES.get(optimizer, USUAL_ADAPTIVE_RATE)


@dataclass(frozen=True)
class Pilot:
    """Runs that differ only in rate, L2, length, seed or augmentation share one."""

    config: RunConfig
    info: DatasetInfo
    steps: int
    start: Run | None
    """The run whose given starting weights it uses, in place of random ones."""

    def best_rate(self, progress: OnProgress) -> float:
        """Climbs from the usual rate, for as long as a neighbouring one learns more.

        Plain steps shrink as gradients do, so a whole run wants larger ones than a pilot: of equal
        rates this takes the highest, unless the next one up collapses. Adaptive steps keep their
        size, and for them it takes the lowest.
        """
        tried: set[float] = set()

        def accuracy(rung: int) -> float:
            if not 0 <= rung < len(RATES):
                return -1
            tried.add(rate := RATES[rung])
            progress(len(tried) / (len(tried) + 2))
            return self.accuracy(rate)

        rung = RATES.index(usual_rate(self.config.optimizer))
        while (best := max((rung, rung - 1, rung + 1), key=accuracy)) != rung:
            rung = best
        top = accuracy(rung)
        equals = [each for each in (rung + 1, rung, rung - 1) if accuracy(each) > top - TIE]
        if self.config.optimizer not in USUAL_RATES:
            return RATES[equals[-1]]
        return RATES[next((e for e in equals if accuracy(e + 1) > top - CLIFF), equals[-1])]

    def for_batch(self, rate: float, batch_size: int) -> float:
        """Far larger batches than the pilot's are steadier: they get the next rate, if it works."""
        higher = min((each for each in RATES if each > rate), default=rate)
        large = batch_size >= 10 * self.config.batch_size
        return higher if large and self.accuracy(higher) > self.accuracy(rate) - CLIFF else rate

    def accuracy(self, rate: float, l2: float = 0) -> float:
        """On the sample of training images that the run is judged on; 0 if it diverges."""
        return _accuracy(self, rate, l2)


def pilot_for(run: Run, steps: int) -> Pilot | None:
    """One of at most that many steps. None if the network is too costly to try out."""
    config, network = run.config, run.network
    batch = min(config.batch_size, BATCH)
    images = affordable(network, MOST_STEPS * batch, SECONDS, TRAINING)
    if images < FEWEST_STEPS * batch or training_bytes(network, batch, cores=1) > MOST_BYTES:
        return None
    shared = {"dataset", "layers", "initialisation", "inputs", "train_images", "label_smoothing"}
    shared |= {"optimizer", "beta1", "beta2", "weight_decay"}
    # Warming up lets a network bear higher rates. Every pilot ends slowly, for a steady score.
    schedule = "one-cycle" if config.schedule == "one-cycle" else "step"
    own = RunConfig(**config.model_dump(include=shared), batch_size=batch, schedule=schedule)
    start = None if run.start_weights() is None else run
    return Pilot(own, run.record.dataset, min(steps, images // batch), start)


@lru_cache(1000)
def _accuracy(pilot: Pilot, rate: float, l2: float) -> float:
    dataset, images = load_dataset(pilot.info.name), pilot.steps * pilot.config.batch_size
    # The far end of the sample, so that it is scored on images that it has not seen, if any.
    rows = training_sample(pilot.config, dataset, SCORED_IMAGES + images)[-images:]
    parts = np.full_like(dataset.parts, TEST)
    parts[rows] = TRAIN
    info = pilot.info.model_copy(update={"sizes": (len(rows), 0, len(parts) - len(rows))})
    epochs = ceil(pilot.steps / ceil(len(rows) / pilot.config.batch_size))
    config = pilot.config.replace(learning_rate=rate, l2=l2, epochs=epochs)
    weights = pilot.start.start_weights() if pilot.start else None
    with Trainer(config, replace(dataset, info=info, parts=parts), cores=1, weights=weights) as fit:
        try:
            while not fit.finished:
                fit.train_epoch()
        except DivergedError:
            return 0
        return training_score(fit.model(), dataset).accuracy
