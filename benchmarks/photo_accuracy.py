"""How well the default recipe learns from a few photos of each class. See docs/presets.md.

python -m benchmarks.photo_accuracy FOLDER [--unseen FOLDER] [--photos 10 50] [--draws 5]

Both folders have a subfolder for each class. Each draw imports that many photos a class, trains
with nothing set, and is scored on the unseen photos, or else on those that were not drawn.
"""

import argparse
import os
import tempfile
from pathlib import Path
from random import Random

import numpy as np

from benchmarks.report import heading, row
from engine import create_run, import_dataset, open_picture, prepare, train
from engine.pictures import PHOTO_SHAPE
from engine.runs.run import Run
from engine.runs.unfreezing import keep_if_better, unfreeze
from engine.training.recipes import recipe


def accuracy(run: Run, paths: list[Path]) -> float:
    model = run.model()
    images = [prepare(open_picture(path), "none", PHOTO_SHAPE).pixels for path in paths]
    answers = np.array(model.classes)[model.logits(images).argmax(axis=1)]
    return float(np.mean(answers == [path.parent.name for path in paths]))


def draw(asked: argparse.Namespace, count: int, seed: int) -> list[float]:
    """The accuracy as trained, and if asked for, after fine-tuning."""
    chance, folders = Random(seed), sorted(asked.folder.glob("*/"))
    drawn = [path for each in folders for path in chance.sample(sorted(each.iterdir()), count)]
    files = [(f"{path.parent.name}/{path.name}", path.read_bytes()) for path in drawn]
    unseen = sorted(set((asked.unseen or asked.folder).glob("*/*")) - set(drawn))
    runs = [create_run(recipe(import_dataset(files, f"draw {count} {seed}").info))]
    train(runs[0])
    if asked.fine_tune:
        train(copy := unfreeze(runs[0]))
        runs.append(keep_if_better(copy).run)
    return [accuracy(run, unseen) for run in runs]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--unseen", type=Path)
    parser.add_argument("--photos", type=int, nargs="+", default=[10, 50])
    parser.add_argument("--draws", type=int, default=5)
    parser.add_argument("--fine-tune", action="store_true")
    asked = parser.parse_args()
    heading("Photos a class", "Mean (worst to best)", *["Fine-tuned"] * asked.fine_tune)
    with tempfile.TemporaryDirectory() as os.environ["GLASSNET_HOME"]:
        for count in asked.photos:
            scores = np.array([draw(asked, count, seed) for seed in range(asked.draws)]).T
            row(count, *(f"{s.mean():.1%} ({s.min():.1%} to {s.max():.1%})" for s in scores))


if __name__ == "__main__":
    main()
