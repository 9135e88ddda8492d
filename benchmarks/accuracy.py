"""The presets' accuracy, as the median of runs with fresh seeds. See docs/presets.md.

python -m benchmarks.accuracy [PRESET[:DATASET] ...] [--seeds N ...]
"""

import argparse
import secrets
import sys
from statistics import median

from engine.errors import GlassnetError
from engine.nn.loss import score
from engine.training.config import RunConfig
from engine.training.presets import PRESETS, preset
from engine.training.trainer import Trainer

EVERYTHING = (
    *(p for p in reversed(PRESETS) if p != "photos"),
    "mlp:fashion-mnist",
    "classic-mlp:mnist",
)


def accuracies(config: RunConfig) -> tuple[float, float]:
    """Trains in memory, and scores the best epoch on the validation and the test images."""
    with Trainer(config) as trainer:
        while not trainer.finished:
            trainer.train_epoch()
        data, model = trainer.dataset, trainer.model()
    validation, test = (
        score(model.logits(data.images[rows]), data.labels[rows])[1]
        for rows in (data.validation, data.test)
    )
    return validation, test


def measure(case: str, seeds: list[int]) -> str:
    name, _, dataset = case.partition(":")
    config = preset(name, dataset=dataset or preset(name).dataset)
    validation, test = zip(*(accuracies(config.replace(seed=seed)) for seed in seeds), strict=True)
    return (
        f"{name:14} {config.dataset:14} validation {median(validation):.2%}  "
        f"test {median(test):.2%}  ({', '.join(f'{each:.2%}' for each in test)})"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cases", nargs="*", default=EVERYTHING, metavar="PRESET[:DATASET]")
    fresh = [secrets.randbelow(1_000_000) for _ in range(3)]
    parser.add_argument("--seeds", nargs="+", type=int, default=fresh, help="to repeat a result")
    arguments = parser.parse_args()
    print("Medians over the seeds", *arguments.seeds, flush=True)
    try:
        for case in arguments.cases:
            print(measure(case, arguments.seeds), flush=True)
    except GlassnetError as error:
        sys.exit(str(error))


if __name__ == "__main__":
    main()
