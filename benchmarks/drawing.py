"""How well a drawn dataset is learnt from ten drawings a class. See docs/datasets.md.

python -m benchmarks.drawing [--shapes circle square triangle] [--trials 10]

The drawings are generated: wobbly, stretched, tilted, and not quite closed.
"""

import argparse
import os
import tempfile
from time import perf_counter

import numpy as np

from benchmarks.reading import draw_strokes
from engine.data.drawn import start_drawn_dataset
from engine.predict.answers import classify
from engine.runs.store import create_run
from engine.runs.worker import train
from engine.training.recipes import recipe


def _ring(corners: int, turn: float = 0.0, step: int = 1) -> list[list[float]]:
    angles = 2 * np.pi * (step * np.arange(corners + 1) / corners + turn)
    return [[np.sin(angle), -np.cos(angle)] for angle in angles]


SHAPES: dict[str, list[list[list[float]]]] = {
    "circle": [_ring(40)],
    "square": [_ring(4, 1 / 8)],
    "triangle": [_ring(3)],
    "star": [_ring(5, step=2)],
    "cross": [[[-1, -1], [1, 1]], [[1, -1], [-1, 1]]],
    "arrow": [[[-1, 0], [1, 0]], [[0.4, -0.5], [1, 0], [0.4, 0.5]]],
}


def sketch(shape: str, rng: np.random.Generator) -> list[list[list[float]]]:
    """Strokes of (x, y) in 0..1."""
    angle, along = rng.normal(0, np.radians(8)), np.linspace(0, 1, 40)
    turn = np.array([[np.cos(angle), np.sin(angle)], [-np.sin(angle), np.cos(angle)]])
    strokes = []
    for corners in map(np.array, SHAPES[shape]):
        corners = corners + rng.normal(0, 0.08 if len(corners) < 10 else 0, corners.shape)
        at = np.linspace(0, (len(corners) - 1) * rng.uniform(0.94, 1), len(along))
        points = np.column_stack([np.interp(at, range(len(corners)), axis) for axis in corners.T])
        for waves in (1, 2, 4):
            phase = 2 * np.pi * (waves * along[:, None] + rng.random(2))
            points += rng.normal(0, 0.06 / waves**0.5, 2) * np.sin(phase)
        strokes.append(points)
    stretch = rng.uniform(0.7, 1, 2)
    strokes = [points * stretch @ turn for points in strokes]
    low, extent = np.vstack(strokes).min(axis=0), np.ptp(np.vstack(strokes), axis=0).max()
    return [((points - low) / extent).tolist() for points in strokes]


def trial(shapes: list[str], seed: int, new: int = 50) -> tuple[float, float]:
    """The accuracy on `new` new drawings of each shape, and the seconds that training took."""
    rng = np.random.default_rng(seed)
    book = start_drawn_dataset(f"shapes {seed}", shapes)
    for label, shape in enumerate(shapes):
        for _ in range(10):
            book.add(label, draw_strokes(sketch(shape, rng), rng), pad=True)
    start = perf_counter()
    train(run := create_run(recipe(book.dataset().info)))
    seconds, model = perf_counter() - start, run.model()
    pictures = [(shape, draw_strokes(sketch(shape, rng), rng)) for shape in shapes * new]
    right = [classify(model, picture, pad=True).label == shape for shape, picture in pictures]
    return float(np.mean(right)), seconds


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--shapes", nargs="+", choices=SHAPES, default=list(SHAPES)[:3])
    parser.add_argument("--trials", type=int, default=10)
    parser.add_argument("--seed", type=int, default=1000)
    asked = parser.parse_args()
    with tempfile.TemporaryDirectory() as os.environ["GLASSNET_HOME"]:
        results = [trial(asked.shapes, asked.seed + n) for n in range(asked.trials)]
    accuracy, seconds = np.array(results).T
    print(f"Right on new drawings: median {np.median(accuracy):.1%}, worst {accuracy.min():.1%}")
    print(f"Training: median {np.median(seconds):.1f} s")


if __name__ == "__main__":
    main()
